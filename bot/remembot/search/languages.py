"""Guesses a text's language from its function words, and stems words for it."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import Stemmer

from remembot.search.spelling import fold_lowered, lower

ENOUGH_EVIDENCE = 2  # one foreign stop word proves nothing: "war" is German, and "son" Spanish


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    stemmer: str
    stop_words: frozenset[str]
    letters: frozenset[str]


class Script:
    def __init__(self, name: str, languages: list[Language]) -> None:
        self._name = name
        self._languages = languages
        self.commonest = languages[0]
        self.stemmers = tuple(dict.fromkeys(language.stemmer for language in languages))
        spelt = (word for language in languages for word in language.stop_words)
        self.alphabet = sorted(set(fold_lowered("".join(spelt))))
        self._using: defaultdict[str, list[Language]] = defaultdict(list)
        for language in languages:
            for word in language.stop_words:
                self._using[word].append(language)

    def spelling(self, word: str) -> str:
        """How stop words are compared. In Latin an accent parts them from real words: "te" and "té"."""
        return _spelling(self._name, word)

    def detect(self, spellings: Collection[str]) -> Language:
        votes = Counter(language for word in self._using.keys() & spellings for language in self._using[word])
        if not (text := "".join(spellings)).isascii():
            letters = set(text)
            votes.update(language for language in self._languages if not letters.isdisjoint(language.letters))
        best = max(self._languages, key=lambda language: votes.get(language, 0))
        return best if votes[best] >= ENOUGH_EVIDENCE else self.commonest


def _spelling(script: str, word: str) -> str:
    return word if script in ("latin", "cyrillic") else fold_lowered(word)


@cache
def _scripts() -> dict[str, Script]:
    table = tomllib.loads(files(__package__).joinpath("languages.toml").read_text(encoding="utf-8"))
    scripts = {"": Script("", [Language("", "", frozenset(), frozenset())])}
    for script, entries in table.items():
        languages = [
            Language(
                name.title(),
                entry.get("stemmer", name),
                frozenset(_spelling(script, word) for word in lower(entry["stop"]).split()),
                frozenset(entry.get("letters", "")),
            )
            for name, entry in entries.items()
        ]
        scripts[script] = Script(script, languages)
    return scripts


@cache
def script_of(letter: str) -> Script:
    """Digits, and scripts that are not listed, get one with no stemmer and no stop words."""
    name = unicodedata.name(letter, "").partition(" ")[0].lower() if letter.isalpha() else ""
    return _scripts().get(name) or _scripts()[""]


def _turkish_harmony(word: str) -> str:
    back = word.rfind("a") > word.rfind("e")
    return (
        word.replace("i", "ı") if back else word.replace("u", "ü").replace("o", "ö") if "e" in word else word
    )


def _respell(pattern: str, endings: dict[str, str]) -> Callable[[str], str]:
    compiled = re.compile(pattern)
    return lambda word: compiled.sub(lambda match: endings[match[0]], word)


# Words are stemmed without their accents, so that typing them is optional. These put back the ones
# without which a stemmer misses its commonest endings.
_RESTORE: dict[str, Callable[[str], str]] = {
    "turkish": _turkish_harmony,
    "french": _respell(r"(?<=...)ee(?=s?$)", {"ee": "ée"}),
    "portuguese": _respell(r"(cao|coes)$", {"cao": "ção", "coes": "ções"}),
    "polish": _respell(r"(?<=...)ow$", {"ow": "ów"}),
}


@cache
def _snowball(name: str) -> Callable[[str], str]:
    stem_word: Callable[[str], str] = Stemmer.Stemmer(name, 0).stemWord  # with no cache, threads can share it
    return stem_word


def stem(folded: str, stemmer: str) -> str:
    if not stemmer:
        return folded
    if restore := _RESTORE.get(stemmer):
        folded = restore(folded)
    return fold_lowered(_snowball(stemmer)(folded) or folded)
