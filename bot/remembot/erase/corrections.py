"""How much of what a message said an edit takes back."""

import re
from difflib import get_close_matches

from remembot.erase.blanks import Wording, vocabulary
from remembot.search.filler import filler
from remembot.search.terms import MAX_WORD, fold, located_words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[。！？\n]")
# Beyond this many changed words it is no slip of the finger.
_MOST_TYPOS = 20
_ALIKE = 0.75


class Correction:
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        before, after = set(_spelt(old)), set(_spelt(new))
        self._removed, added = before - after, after - before
        few = len(self._removed) + len(added) <= _MOST_TYPOS
        self._respelt = {
            word: match
            for word in (self._removed if few else ())
            if word.isalpha() and len(word) <= MAX_WORD
            for match in get_close_matches(word, added, 1, _ALIKE) or added.intersection(_swaps(word))
        }

    @property
    def only_respells(self) -> bool:
        return [self._respelt.get(word, word) for word in _spelt(self._old)] == _spelt(self._new)

    @property
    def retracts(self) -> bool:
        """Half or more of what it said is gone, so the answer was to some other message."""
        said = {word.form for word in located_words(self._old) if word.form}
        said = said - filler() or said
        return bool(said) and 2 * len(said & (self._removed - self._respelt.keys())) >= len(said)

    def drops_any_of(self, text: str) -> bool:
        return not self._removed.isdisjoint(_spelt(text))

    def takes_from(self, text: str) -> bool:
        """Whether a word of that text is gone, typos aside."""
        return not (self._removed - self._respelt.keys()).isdisjoint(_spelt(text))

    def in_place_of(self, part: str) -> str:
        """What now stands where that part of the old text did. Empty if the edit changed anything around it."""
        found = re.search(re.escape(part), self._old, re.IGNORECASE)
        if not found:
            return ""
        before, after = self._old[: found.start()], self._old[found.end() :]
        if not (self._new.startswith(before) and (rest := self._new.removeprefix(before)).endswith(after)):
            return ""
        return rest.removesuffix(after).strip()

    def leaves_standing(self, fact: str) -> bool:
        """Whether the sentences that the fact can have come from are still there, typos aside."""
        if self.drops_any_of(fact):
            return False
        standing = {tuple(_spelt(sentence)) for sentence in _SENTENCE_END.split(self._new)}
        sentences, words = _SENTENCE_END.split(self._old), set(vocabulary(fact, with_filler=False))
        sources = [
            sentence for sentence in sentences if not words.isdisjoint(vocabulary(sentence))
        ] or sentences
        return all(tuple(self._respelt.get(w, w) for w in _spelt(source)) in standing for source in sources)


def without_additions(old: str, new: str) -> str:
    """The old text, less the words that the new one drops."""
    wording = Wording(old)
    return wording.without(wording.owed([wording.vocabulary], [vocabulary(new)]))


def _swaps(word: str) -> set[str]:
    """With two neighbouring letters changed round, which leaves a short word hardly like itself."""
    return {word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1)}


def _spelt(text: str) -> list[str]:
    """Every word, since a "not" changes everything."""
    return [word.form or fold(text[word.start : word.end]) for word in sorted(located_words(text))]
