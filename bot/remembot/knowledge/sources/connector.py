"""All that a kind of source has to do: list what is there, fetch one item, and keep a cursor."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from remembot.base.scratch import scratch_file
from remembot.knowledge.chunks import Chunk, DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.sources.file_names import FileNames
from remembot.knowledge.sources.logins import Login
from remembot.knowledge.sources.table import KnownSource
from remembot.knowledge.sources.web.fetcher import Network

Occasion = Literal["add", "sync", "schedule"]


class Unchanged(Exception):
    """From a fetch: the earlier document is still good. From a listing: so is the whole source."""


class LeftOut(Exception):
    """From a fetch: the item is no part of the source, and a document that was made from it goes."""

    def __init__(self, why: DocumentRefused) -> None:
        self.why = why


@dataclass(frozen=True)
class Content:
    body: Path | list[Chunk]
    """A file for the reader, or what needs no reading."""
    digest: str
    size: int
    read_as: str = ""
    """The file name or URL that hints at its format."""
    media_type: str = ""
    etag: str = ""
    """Stored with the document, like `modified`, so that the next fetch can tell whether it has changed."""
    modified: str = ""


Fetch = Callable[[Document | None], AbstractAsyncContextManager[Content]]
"""Takes the earlier document, if that may be kept. After a `DocumentRefused`, the old text stays."""


@dataclass(frozen=True)
class Item:
    origin: str
    """Identifies its document from one sync to the next."""
    name: str
    """Everyone sees it in citations, like `url`."""
    fetch: Fetch
    """Works until the next item is asked for."""
    url: str | None = None
    place: str = ""
    """How the operator finds it if it fails, where its name would not do."""


@dataclass(frozen=True)
class Visit:
    """What a connector is given for one sync."""

    source: KnownSource
    occasion: Occasion
    held: Mapping[str, Document]
    """The source's documents, by origin."""
    login: Login | None
    network: Network
    file_names: FileNames
    data_dir: Path


class Connector(ABC):
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.address = visit.source.address
        self.cursor = visit.source.cursor
        """Whatever it is set to is here again at the next sync, if this one has no failure."""

    @property
    def root(self) -> str:
        """What its documents are said to be found under."""
        return "" if self.visit.source.is_one_document else self.address

    @abstractmethod
    def items(self) -> AsyncGenerator[Item]:
        """What a listing leaves out is removed. So one that is in any doubt ends with `DocumentRefused`."""


def settled(result: Content | Exception) -> Fetch:
    """For an item whose listing has already shown what fetching it gives."""

    @asynccontextmanager
    async def fetch(_earlier: Document | None) -> AsyncIterator[Content]:
        if isinstance(result, Exception):
            raise result
        yield result

    return fetch


@contextmanager
def written(data: bytes, read_as: str, etag: str = "") -> Iterator[Content]:
    with scratch_file() as path:
        path.write_bytes(data)
        yield Content(path, hashlib.sha256(data).hexdigest(), len(data), read_as, etag=etag)
