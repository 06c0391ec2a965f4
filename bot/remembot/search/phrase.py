"""Literal matching for /forget: case aside, and as whole words where the script has spaces."""

import regex

from remembot.search.spelling import normalised

# Korean has spaces, but its particles attach to the word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
SPACED_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"({SPACED_LETTER}+)", regex.V1)


def _plain(text: str) -> str:
    folded = normalised(text).casefold()
    # Phones turn ' into ’, and the Turkish İ folds to an i with a second dot.
    return folded.replace("’", "'").replace("i̇", "i")


def _with_edges(plain: str) -> str:
    """Puts a tab at both ends of each word, so that a search for a substring finds only whole ones."""
    return "\t".join(_WORD.split(" ".join(plain.split()), concurrent=False))


class Phrase:
    """Not a regular expression: the `regex` module takes half a minute to prepare 4,000 repeated letters."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = _plain(text)
        if not plain.split():
            raise ValueError("an empty phrase would match everything")
        self._sought = _with_edges(plain)
        self._longest = max(plain.split(), key=len)

    def is_all_of(self, text: str) -> bool:
        """Punctuation aside."""
        before, found, after = _with_edges(_plain(text)).partition(self._sought)
        return bool(found and not regex.search(r"\w", before + after))

    def occurs_in(self, text: str) -> bool:
        plain = _plain(text)
        return self._longest in plain and self._sought in _with_edges(
            plain
        )  # Most texts fail the quick test.
