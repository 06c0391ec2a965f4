"""Tells whether a reply repeats a text: the two share a word that does not turn up in every other reply."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib import resources

from remembot.privacy.phrase import Phrase
from remembot.search.terms import distinctive_words

# In this many replies that never saw the text, a word is the bot's own habit, in whatever language.
_HABIT = 3


@cache
def _common() -> frozenset[str]:
    """Conversational filler. It leaves out anything that could be the point of a secret, such as a food or a colour."""
    return frozenset(
        distinctive_words((resources.files(__package__) / "common_words.txt").read_text("utf-8"))
    )


def telling_words(text: str) -> set[str]:
    return distinctive_words(text) - _common()


class Echo:
    def __init__(self, texts: Iterable[str], phrase: Phrase | None = None, *, kept: str = "") -> None:
        """`kept` is what an edit leaves standing, whose words give nothing away."""
        self._phrase = phrase
        self._words: set[str] = set()
        self._plain_texts: set[frozenset[str]] = set()
        standing = distinctive_words(kept)
        for text in texts:
            words = distinctive_words(text)
            self._words |= words - _common() - standing
            if len(words) > 1 and words <= _common() and not words <= standing:
                self._plain_texts.add(frozenset(words))

    def add(self, text: str) -> None:
        self._words |= telling_words(text)

    def discount(self, unrelated_replies: Iterable[str]) -> None:
        uses = Counter(word for reply in unrelated_replies for word in distinctive_words(reply) & self._words)
        self._words -= {word for word, count in uses.items() if count >= _HABIT}

    def heard_in(self, reply: str) -> bool:
        words = distinctive_words(reply)
        return (
            not words.isdisjoint(self._words)
            or any(plain <= words for plain in self._plain_texts)
            or bool(self._phrase and self._phrase.occurs_in(reply))
        )
