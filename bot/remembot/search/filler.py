"""Conversational filler. The list leaves out anything that could be the point of a secret, such as a food or a colour."""

from functools import cache
from importlib import resources

from remembot.search.terms import distinctive_words


@cache
def filler() -> frozenset[str]:
    return frozenset(distinctive_words((resources.files(__package__) / "filler.txt").read_text("utf-8")))


def telling_words(text: str) -> set[str]:
    return distinctive_words(text) - filler()
