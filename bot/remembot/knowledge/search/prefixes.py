"""The beginnings of words, as extra terms beside their stems.

Outside English a stemmer misses much: inflected names, compounds, and whole languages.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from remembot.search.terms import QueryTerm, fold

_LETTERS = 5
_WEIGHT = 0.5
# Scripts without spaces are searched by pairs of characters instead.
_SPACELESS = regex.compile(r"[\u0e00-\u109f\u1780-\u17ff\u2e80-\U0010ffff]")
_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--{_SPACELESS.pattern}]{{4,}}")


@dataclass(frozen=True, slots=True)
class Beginning(QueryTerm):
    """Stands in for its word in a passage that has another form of it."""


def index_beginnings(text: str) -> list[int]:
    return [_hash(word[:_LETTERS]) for word in _WORD.findall(fold(text))]


def query_beginnings(terms: Sequence[QueryTerm]) -> list[QueryTerm]:
    starts = dict.fromkeys(term.word[:_LETTERS] for term in terms if _WORD.fullmatch(term.word))
    return [Beginning(start, (_hash(start),), _WEIGHT) for start in starts]


def words_of(terms: Sequence[QueryTerm]) -> list[int]:
    """For each term its own position, or for a beginning that of its word."""
    first = {term.word[:_LETTERS]: n for n, term in reversed(list(enumerate(terms)))}
    return [first[term.word] if isinstance(term, Beginning) else n for n, term in enumerate(terms)]


def is_spaceless(word: str) -> bool:
    return bool(_SPACELESS.match(word))


def _hash(start: str) -> int:
    return zlib.crc32(f"{start}-".encode()) - (1 << 31)
