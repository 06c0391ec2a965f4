"""What every parser yields, and the chunker takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Heading:
    """Starts a section. The heading's own words follow as `Text`, if they are part of the text."""

    level: int
    text: str


@dataclass(frozen=True)
class Page:
    number: int


@dataclass(frozen=True)
class Text:
    """Joined to the text before it as it is, so it may end anywhere. A blank line ends a paragraph."""

    text: str


@dataclass(frozen=True)
class Row:
    fields: list[tuple[str, str]]
    """Column names, which may be empty, and values."""
    number: int | None = None


Block = Title | Heading | Page | Text | Row


def one_line(text: str) -> str:
    return " ".join(text.split())


def paragraph(text: str) -> Text:
    return Text(text + "\n\n")
