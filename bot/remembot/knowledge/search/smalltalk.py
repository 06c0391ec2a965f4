"""Tells the words that say what a question is about from those that are only manners."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from remembot.search.filler import telling_words
from remembot.search.terms import QueryTerm, query_terms

_LONGEST_CHATTER = 80
_EMOJI_NAME = re.compile(r":\w+:")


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


def is_chatter(text: str) -> bool:
    """Whether it has no subject at all: "lol", "thanks!", "how are you?", an emoji."""
    words = telling_words(_EMOJI_NAME.sub(" ", text[:_LONGEST_CHATTER]))
    return len(text) <= _LONGEST_CHATTER and not any(
        term.word in words for term in topic_of(query_terms(text))
    )
