"""What reading a document gives, and how it can be steered or refused."""

from dataclasses import dataclass, field

from remembot.base.wording import Words


@dataclass(frozen=True)
class Chunk:
    text: str
    title: str = ""
    """The document's own title, if it has one."""
    section: str = ""
    """The headings above it, or a sheet's name."""
    page: int | None = None
    row: int | None = None
    """The first table row or record that it holds, numbered as an editor would."""
    anchor: str = ""
    """The nearest place at or above it that a link can name."""


@dataclass(frozen=True)
class Unread:
    """A part of a file that gave no text, or none that is sure. `reason` is a whole key of the catalogues."""

    reason: str
    values: dict[str, str | int] = field(default_factory=dict)
    within: str = ""
    """The attachment that it is, or is in."""

    def explain(self, say: Words) -> str:
        return ": ".join(filter(None, [self.within, say(self.reason, **self.values)]))


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    delimiter: str | None = None
    columns: tuple[str, ...] | None = None
    jq: str | None = None
    chunk_size: int = 1000
    chunk_overlap: int = 200


class DocumentRefused(Exception):
    """A document that cannot be taken. `reason` is a key under `[refused]` in the catalogues."""

    def __init__(self, reason: str, **values: str | int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.values = values

    def explain(self, say: Words) -> str:
        """Plain text, without the document's name."""
        return say(f"refused.{self.reason}", **self.values)
