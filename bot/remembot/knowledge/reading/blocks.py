"""What every parser yields, and the chunker takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from remembot.knowledge.chunks import Unread

_MOST_LISTED = 20


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Heading:
    """Starts a section. The heading's own words follow as `Text`, if they are part of the text."""

    level: int
    text: str


@dataclass(frozen=True)
class SectionEnd:
    """Ends the sections of this level and below, so that the one around them goes on."""

    level: int


@dataclass(frozen=True)
class PageStart:
    number: int | None


@dataclass(frozen=True)
class Anchor:
    """What follows can be linked to by this name."""

    name: str


@dataclass(frozen=True)
class Lead:
    """A line that means nothing without what follows it, such as a term before its definition."""

    text: str


@dataclass(frozen=True)
class Text:
    """Joined to the text before it as it is, so it may end anywhere. A blank line ends a paragraph."""

    text: str


@dataclass(frozen=True)
class Row:
    fields: list[tuple[str, str]]
    """Column names, which may be empty, and values."""
    number: int | None = None


Block = Title | Heading | SectionEnd | PageStart | Anchor | Lead | Text | Row | Unread


def one_line(text: str) -> str:
    return " ".join(text.split())


def paragraph(text: str) -> Text:
    return Text(text + "\n\n")


def listed(names: Sequence[str]) -> str:
    """For telling what was not read."""
    return ", ".join([name[:100] for name in names[:_MOST_LISTED]] + ["…"] * (len(names) > _MOST_LISTED))


def ranges(numbers: Sequence[int]) -> str:
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])
    )
    return listed([f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs])
