"""Literal matching for /forget: case aside, and as whole words where the script has spaces."""

import unicodedata

import regex

# Korean has spaces, but its particles attach to the word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD_CHARACTER = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]", regex.V1)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Phones turn ' into ’, and the Turkish İ folds to an i with a second dot.
    return folded.replace("’", "'").replace("i̇", "i")


class Phrase:
    def __init__(self, text: str) -> None:
        self.text = text
        words = _plain(text).split()
        if not words:
            raise ValueError("an empty phrase would match everything")
        before = f"(?<!{_WORD_CHARACTER.pattern})" if _WORD_CHARACTER.match(words[0][0]) else ""
        after = f"(?!{_WORD_CHARACTER.pattern})" if _WORD_CHARACTER.match(words[-1][-1]) else ""
        self._pattern = regex.compile(before + r"\s+".join(map(regex.escape, words)) + after, regex.V1)

    def occurs_in(self, text: str) -> bool:
        return self._pattern.search(_plain(text)) is not None
