"""Search terms for text in any script, as 32-bit hashes.

A text is stemmed for the language it seems to be in. A question is too short to tell, so each of its words
is stemmed by every stemmer of its script: a wrong guess about a text can cost stemming, never an exact match.
"""

import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import regex

from remembot.search.languages import Language, Script, script_of, stem
from remembot.search.spelling import fold, fold_lowered, lower

__all__ = [
    "MAX_WORD",
    "SPACELESS",
    "QueryTerm",
    "Word",
    "as_indexed",
    "distinctive_words",
    "fold",
    "index_terms",
    "language_of",
    "located_words",
    "query_terms",
]

Item = TypeVar("Item")

MAX_QUERY_TERMS = 64
MAX_QUERY_CHARACTERS = 4000
MAX_WORD = 64
SINGLE_CHARACTER_WEIGHT = 0.4

SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUN = regex.compile(rf"(?V1)[[{SPACELESS}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_SYLLABLE = regex.compile(r"\P{M}\p{M}*")
# A letter that only spells a sound says nothing by itself, unlike a Han character or a Hangul syllable.
_MERE_SOUND = regex.compile(r"[^\p{Han}\p{Hangul}]")
_JOINED = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:(?:[-_.@/:][a-z0-9]++)++|\+\+|#)")
_IDENTIFYING = re.compile(r"[0-9_@+#]")
_CONTRACTION = re.compile(r"\b[a-z]{2,6}n['’]t\b|(?<=\w)['’](?:s|d|m|ll|re|ve)\b")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_INVISIBLE = re.compile("[\u00ad\u200d\u2060\ufeff]|(?<![\u0600-\u06ff])\u200c")
_LOCATED = regex.compile(
    rf"""(?V1xi) \b[a-z]{{2,6}}n['’]t\b | (?<=\w)['’](?:s|d|m|ll|re|ve)\b
    | (?P<run>[[{SPACELESS}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]+)
    | (?P<word>[[\p{{L}}\p{{N}}]--[{SPACELESS}]] [[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--[{SPACELESS}]]* (?:(?<=\d),\d{{3}}\b)*)"""
)

_BY_SCRIPT = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}
_LETTERS_A_SIGN = 3  # so that the commands in a Chinese manual do not make it English

_STOP_CHARACTERS = frozenset("的了是在我你他她它们吗呢吧啊呀么什这那哪谁有和与也都很就个不은는이가을를에의")


@dataclass(frozen=True, slots=True)
class QueryTerm:
    """A text matches if its terms include any of the variants."""

    word: str
    variants: tuple[int, ...]
    weight: float


class Word(NamedTuple):
    start: int
    end: int
    form: str
    """Folded. Empty for a word that says nothing by itself, such as "the"."""
    stem: str


@dataclass(frozen=True, slots=True)
class _Tokens:
    words: list[tuple[str, Script, str]]  # folded, with the script and the stemmer that the text calls for
    identifiers: list[str]
    runs: list[list[str]]  # the characters of each stretch of a script without spaces


def index_terms(text: str) -> list[int]:
    """One term for each occurrence of a word, an identifier, or a character or pair in a spaceless script."""
    tokens = _tokenise(text)
    terms = [_stem_hash(word, stemmer) for word, _, stemmer in tokens.words]
    terms += map(_hash, tokens.identifiers)
    for run in tokens.runs:
        terms += map(_hash, _pairs(run))
        terms += map(_hash, _singles(run))
    return terms


def query_terms(text: str) -> list[QueryTerm]:
    """A long text gives the terms at its two ends, where the question beside a paste is."""
    if len(text) > MAX_QUERY_CHARACTERS:
        text = f"{text[: MAX_QUERY_CHARACTERS // 2]} {text[-MAX_QUERY_CHARACTERS // 2 :]}"
    tokens = _tokenise(text)
    # Forms of one word count once.
    words = {_stem_hash(word, stemmer): (word, script) for word, script, stemmer in tokens.words}
    pairs = [pair for run in tokens.runs for pair in _pairs(run)]
    singles = [single for run in tokens.runs for single in _singles(run)]

    terms = [QueryTerm(word, _variants(word, script), 1) for word, script in _ends(words.values())]
    terms += [QueryTerm(word, (_hash(word),), 1) for word in _ends(tokens.identifiers + pairs)]
    terms = _ends(terms)
    terms += [QueryTerm(single, (_hash(single),), SINGLE_CHARACTER_WEIGHT) for single in _ends(singles)]
    return terms[:MAX_QUERY_TERMS]


def as_indexed(words: Sequence[str], text: str) -> set[int]:
    """The terms that folded words of one script have in `text`'s language, or in the script's commonest."""
    script = script_of(words[0][0])
    spoken = _languages([_describe(word[:MAX_WORD]) for word in _WORD.findall(lower(text))])
    stemmers = {script.commonest.stemmer, spoken.get(script, script.commonest).stemmer}
    return {_stem_hash.__wrapped__(word, stemmer) for word in words for stemmer in stemmers}


def language_of(text: str) -> str:
    """Its name in English, as far as script and function words tell. Empty for a text without letters."""
    letters = [letter for letter in text if letter.isalpha()]
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
    if not scripts:
        return ""
    script = max(scripts, key=lambda name: scripts[name] * (_LETTERS_A_SIGN if name in _BY_SCRIPT else 1))
    if script in _BY_SCRIPT:
        return _BY_SCRIPT["HIRAGANA" if scripts["HIRAGANA"] else script]
    written = script_of(next(one for one in letters if unicodedata.name(one, "").startswith(script)))
    return (
        written.detect({written.spelling(word) for word in _WORD.findall(lower(text))}).name or script.title()
    )


def distinctive_words(text: str) -> set[str]:
    """Unstemmed, so that two texts that use a word share it whatever language each seems to be in."""
    tokens = _tokenise(text)
    found = {word for word, _, _ in tokens.words if len(word) > 1 or word.isdigit()}
    found.update(tokens.identifiers)
    for run in tokens.runs:
        found.update(_pairs(run))
        # A word of one character shows only by standing between stop characters: 猫 in 我有猫.
        spaced = "".join(" " if character in _STOP_CHARACTERS else character for character in run)
        found.update(word for word in spaced.split() if len(word) == 1 and not _MERE_SOUND.match(word))
    return found


def located_words(text: str) -> list[Word]:
    """Every word with its place in the text. A script without spaces gives each pair of characters."""
    words, spans, spelled = list[Word](), [], []
    for found in _LOCATED.finditer(text, concurrent=False):  # or a thread waits for the GIL after every word
        if found.lastgroup == "word":
            spans.append(found.span())
            spelled.append(_describe_as_written(found[0][:MAX_WORD]))
        elif found.lastgroup == "run":
            words += _located_in_run(found[0], found.start())
    languages = _languages(spelled)
    for span, (folded, script, spelling) in zip(spans, spelled, strict=True):
        language = languages[script]
        if spelling in language.stop_words or not (len(folded) > 1 or folded.isdigit()):
            words.append(Word(*span, "", ""))
        else:
            words.append(Word(*span, folded, _stem(folded, language.stemmer)))
    return words


def _located_in_run(run: str, offset: int) -> Iterator[Word]:
    syllables = [(offset + s.start(), offset + s.end(), fold(s[0])) for s in _SYLLABLE.finditer(run)]
    stops = [True, *(one in _STOP_CHARACTERS for _, _, one in syllables), True]
    for n, (start, end, one) in enumerate(syllables):
        before, here, after = stops[n : n + 3]
        if before and after and not here and not _MERE_SOUND.match(one):
            yield Word(start, end, one, one)
        if n + 1 < len(syllables):
            pair = "" if here and after else one + syllables[n + 1][2]
            yield Word(start, syllables[n + 1][1], pair, pair)


def _tokenise(text: str) -> _Tokens:
    text = lower(text)
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    text = _THOUSANDS.sub("", text)
    runs = []
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        text = _INVISIBLE.sub("", text)
        if runs := [_SYLLABLE.findall(fold_lowered(run)) for run in _RUN.findall(text)]:
            text = _RUN.sub(" ", text)
        words = _WORD.findall(text)
    identifiers = [joined for joined in _JOINED.findall(text) if _IDENTIFYING.search(joined)]
    return _Tokens(list(_content_words(words)), identifiers, runs)


def _content_words(words: list[str]) -> Iterator[tuple[str, Script, str]]:
    described = [_describe(word[:MAX_WORD]) for word in words]
    languages = _languages(described)
    for folded, script, spelling in described:
        language = languages[script]
        if folded and spelling not in language.stop_words:
            yield folded, script, language.stemmer


def _languages(described: list[tuple[str, Script, str]]) -> dict[Script, Language]:
    spellings = defaultdict(set)
    for _, script, spelling in described:
        spellings[script].add(spelling)
    return {script: script.detect(seen) for script, seen in spellings.items()}


@lru_cache(1 << 15)
def _describe_as_written(word: str) -> tuple[str, Script, str]:
    return _describe.__wrapped__(lower(word).replace(",", ""))


_stem = lru_cache(1 << 15)(stem)


@lru_cache(1 << 13)
def _describe(word: str) -> tuple[str, Script, str]:
    folded = fold_lowered(word)
    script = script_of("0" if not folded or any(map(str.isdigit, folded)) else folded[0])
    return folded, script, script.spelling(word)


def _pairs(run: list[str]) -> list[str]:
    return [a + b for a, b in pairwise(run) if a not in _STOP_CHARACTERS or b not in _STOP_CHARACTERS]


def _singles(run: list[str]) -> list[str]:
    meaningful = (one for one in run if len(run) == 1 or not _MERE_SOUND.fullmatch(one))
    return [one for one in meaningful if one not in _STOP_CHARACTERS]


def _ends(items: Iterable[Item]) -> list[Item]:
    distinct = list(dict.fromkeys(items))
    half = MAX_QUERY_TERMS // 2
    return distinct if len(distinct) <= MAX_QUERY_TERMS else distinct[:half] + distinct[-half:]


@lru_cache(1 << 12)
def _variants(word: str, script: Script) -> tuple[int, ...]:
    return tuple(dict.fromkeys(_stem_hash.__wrapped__(word, stemmer) for stemmer in script.stemmers))


@lru_cache(1 << 13)
def _stem_hash(word: str, stemmer: str) -> int:
    # Languages share a hash where their stems agree, which keeps variants few. English stands apart, since
    # most text is English and others' stems are its words: Spanish makes "car" of "care".
    return _hash(("en:" if stemmer == "english" else "") + stem(word, stemmer))


def _hash(term: str) -> int:
    return zlib.crc32(term.encode()) - (1 << 31)
