"""What reading a document gives, and how it can be steered or refused."""

from dataclasses import dataclass

from remembot.wording import Words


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


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    delimiter: str | None = None
    columns: tuple[str, ...] | None = None
    jq: str | None = None
    chunk_size: int = 1000
    chunk_overlap: int = 200


class Refused(Exception):
    """A document that cannot be taken. `reason` is a key under `[refused]` in the catalogues."""

    def __init__(self, reason: str, **values: str | int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.values = values

    def explain(self, say: Words) -> str:
        """Plain text, without the document's name."""
        return say(f"refused.{self.reason}", **self.values)
