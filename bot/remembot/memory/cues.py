"""What can be read off a sentence without a model. The wording is in cues.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, get_args

import regex

from remembot.search.terms import fold

Topic = Literal[
    "personal", "people", "pets", "home", "work", "food", "interests", "travel", "answers", "health", "money", "other"
]  # fmt: skip
TOPICS: tuple[Topic, ...] = get_args(Topic)
SENSITIVE: tuple[Topic, ...] = ("health", "money")

_SLOT_TOPICS: dict[str, Topic] = {"name": "personal", "language": "answers", "home": "home", "job": "work"}
_LETTER = r"[\p{Latin}\p{Cyrillic}]"


@cache
def _patterns(table: str) -> dict[str, regex.Pattern[str]]:
    def bounded(entry: str) -> str:
        return entry if regex.match(r"\P{L}*\p{Han}", entry) else f"(?<!{_LETTER})(?:{entry})(?!{_LETTER})"

    tables = tomllib.loads(files(__package__).joinpath("cues.toml").read_text(encoding="utf-8"))
    return {name: regex.compile("|".join(map(bounded, entries))) for name, entries in tables[table].items()}


def cue(name: str) -> regex.Pattern[str]:
    """For folded text."""
    return _patterns("cues")[name]


def has(name: str, text: str) -> bool:
    return cue(name).search(fold(text)) is not None


def slots(text: str) -> set[str]:
    folded = fold(text)
    return {name for name, pattern in _patterns("slots").items() if pattern.search(folded)}


def topic_of(text: str) -> Topic | None:
    folded = fold(text)
    worded = [topic for topic in TOPICS if (p := _patterns("topics").get(topic)) and p.search(folded)]
    found = [topic for topic in worded if topic in SENSITIVE]
    found += [_SLOT_TOPICS[slot] for slot in sorted(slots(text))]
    if has("manner", text):
        found.append("answers")
    return next(iter(found + worded), None)


def wording(text: str) -> list[str]:
    """Its words, case and punctuation aside."""
    return regex.findall(r"[^\s\p{P}]+|(?<=\d)\p{P}(?=\d)|-(?=\d)|#", text.casefold())


def specifics(text: str) -> list[str]:
    """Its numbers and names, in order. A name is known by a capital where no sentence starts."""
    found = regex.findall(r"\d+(?:[.,:]\d+)*|(?<=[^\s.!?:\"“]\s+|\p{Han})\p{Lu}[\p{Ll}\p{Lu}]+", text)
    return [fold(word).replace(",", "") for word in found]
