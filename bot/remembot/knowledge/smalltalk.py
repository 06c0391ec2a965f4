"""Tells the words that say what a question is about from those that are only manners."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from remembot.search.terms import QueryTerm, query_terms


@cache
def _small_talk() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(files(__package__).joinpath("smalltalk.toml").read_text(encoding="utf-8"))
    return {
        kind: frozenset(
            term.word
            for word in words.split()
            for term in query_terms(word)
            if term.weight == 1 or len(word) == 1
        )
        for kind, words in lists.items()
    }


def topic_of(terms: Sequence[QueryTerm]) -> list[QueryTerm]:
    """The terms that say what a text is about."""
    idle = _small_talk()["pleasantries"] | _small_talk()["asking"]
    return [term for term in terms if term.word not in idle]


def is_pleasantry(terms: Sequence[QueryTerm]) -> bool:
    words = {term.word for term in terms if term.weight == 1} or {term.word for term in terms}
    return bool(words) and words <= _small_talk()["pleasantries"]
