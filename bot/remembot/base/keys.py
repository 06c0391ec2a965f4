"""The keys of people, chats and servers, as someone typed or pasted them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

EVERYONE = "*"
NUMBER = "[1-9][0-9]{0,19}"
"""An id as platforms write it. With a zero in front it would match nobody."""


class IdPatterns(NamedTuple):
    """What may follow a platform's name and a colon."""

    person: str
    place: str


@dataclass(frozen=True)
class KeyGrammar:
    platforms: Mapping[str, IdPatterns]

    def person(self, text: str) -> str | None:
        return self._matching(text, lambda ids: ids.person)

    def any(self, text: str) -> str | None:
        return self._matching(text, "|".join)

    def _matching(self, text: str, pattern: Callable[[IdPatterns], str]) -> str | None:
        platform, _, id = (key := tidy_key(text)).partition(":")
        ids = self.platforms.get(platform)
        return key if ids and re.fullmatch(pattern(ids), id) else None


def tidy_key(text: str) -> str:
    platform, colon, id = text.strip("` ").partition(":")
    return platform.strip().lower() + colon + id.strip()
