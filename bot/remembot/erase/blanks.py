"""Comparing texts word by word, and taking words out of one."""

import sys
from collections.abc import Collection, Iterable, Set
from itertools import chain

from remembot.search.filler import filler
from remembot.search.terms import Word, located_words

BLANK = "[…]"
_STEM = "~"

Vocabulary = tuple[str, ...]
"""A text's distinct words and their stems. An erase holds a whole chat's, and a tuple is a tenth of a set."""


def vocabulary(text: str, *, with_filler: bool = True) -> Vocabulary:
    skipped = frozenset() if with_filler else filler()
    return _vocabulary(word for word in _words(text) if word.form not in skipped)


def _words(text: str) -> list[Word]:
    """A number's last digits are its stem: a phone number ends alike however it is grouped or prefixed.

    Round ones all end alike, so they have none.
    """
    return [
        word._replace(stem=word.form[-4:]) if word.form.isdigit() and not word.form.endswith("00") else word
        for word in located_words(text)
    ]


def _vocabulary(words: Iterable[Word]) -> Vocabulary:
    said = [word for word in words if word.form]
    return tuple(map(sys.intern, {word.form for word in said} | {_STEM + word.stem for word in said}))


class Wording:
    """A text that may lose words."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = _words(text)
        self.vocabulary = frozenset(_vocabulary(self._words))

    def owed(self, lost: Iterable[Collection[str]], staying: Iterable[Collection[str]]) -> set[str]:
        """Its words that are in a lost vocabulary and in none that stays. The very word outweighs another form of it."""
        if not (taken := self.vocabulary.intersection(chain.from_iterable(lost))):
            return set()
        doubtful = {
            name
            for _, _, form, stem in self._words
            for name in (form, _STEM + stem)
            if form in taken or _STEM + stem in taken
        }
        for words in staying:
            if not doubtful:
                break
            doubtful.difference_update(words)
        return {
            form
            for _, _, form, stem in self._words
            if form in doubtful and (form in taken or _STEM + stem in doubtful)
        }

    def absent_from(self, other: Collection[str]) -> set[str]:
        """Its words of which that vocabulary has no form."""
        return {form for _, _, form, stem in self._words if form not in other and _STEM + stem not in other}

    def vocabulary_without(self, forms: Set[str]) -> Vocabulary:
        return _vocabulary(word for word in self._words if word.form not in forms)

    def would_lose_half(self, forms: Set[str]) -> bool:
        telling = forms - filler()
        return bool(telling) and 2 * sum(word.form in telling for word in self._words) >= len(self._words)

    def without(self, forms: Set[str]) -> str:
        """Neighbouring words become one blank."""
        pieces, done = list[str](), 0
        for word in sorted(word for word in self._words if word.form in forms):
            if (between := self._text[done : word.start]).strip(" ") or not pieces:
                pieces += [between, BLANK]
            done = max(done, word.end)
        return "".join(pieces) + self._text[done:]
