"""Documents and their passages, as the database knows them."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from psycopg.rows import dict_row

from remembot.db.pool import Connection, fetch
from remembot.knowledge.chunks import ReadOptions
from remembot.privacy.audience import Audience

# A version that is being written is touched with every batch.
_ABANDONED_AFTER = "30 minutes"


@dataclass(frozen=True)
class Home:
    """Where a document was added, and by whom. With no chat, it is the operator's global library."""

    chat_id: int | None = None
    person_id: int | None = None
    open: bool = False
    message_id: int | None = None
    """Set for a file attached to a question: it is read in that chat alone, until /new, and goes with the message."""

    def __post_init__(self) -> None:
        if self.chat_id is None and (self.person_id or self.message_id):
            raise ValueError("Without a chat, a person's document would be everyone's")


@dataclass(frozen=True)
class Source:
    name: str
    origin: str
    """An absolute path, a URL or an upload's name, which identifies the document within its home."""
    digest: str
    size: int
    url: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    etag: str = ""
    modified: str = ""
    root: str = ""
    """The folder or site that it was found under."""


@dataclass(frozen=True)
class Document:
    id: int
    """Stays the same when the document is replaced."""
    name: str
    origin: str
    digest: str
    size: int
    url: str | None
    options: ReadOptions
    etag: str
    modified: str
    root: str
    chat_id: int | None
    person_id: int | None
    open: bool
    message_id: int | None
    title: str
    passages: int
    added_at: datetime
    checked_at: datetime

    @property
    def home(self) -> Home:
        return Home(self.chat_id, self.person_id, self.open, self.message_id)

    @property
    def source(self) -> Source:
        return Source(**{each.name: getattr(self, each.name) for each in fields(Source)})


@dataclass(frozen=True)
class Passage:
    id: int
    document_id: int
    source: str
    """The document's name."""
    url: str | None
    title: str
    section: str
    page: int | None
    row: int | None
    text: str


PASSAGES = (
    "passages p join document_versions v on v.id = p.version_id join documents d on d.id = v.document_id"
)
_PASSAGE_COLUMNS = (
    'p.id, d.id as document_id, d.name as source, d.url, d.title, p.section, p.page, p."row", p.text'
)
_DOCUMENT_COLUMNS = ", ".join(f"d.{each.name}" for each in fields(Document))


async def readable(conn: Connection, audience: Audience) -> list[Document]:
    return await _select(conn, audience.documents("d"), audience.params)


async def texts(conn: Connection, ids: Collection[int]) -> AsyncIterator[str]:
    """Applies no audience: it is for an erase."""
    async for (text,) in conn.cursor().stream(
        f"select p.text from {PASSAGES} where d.id = any(%s)", [list(ids)]
    ):
        yield text


async def in_home(conn: Connection, home: Home, origin: str | None = None) -> list[Document]:
    """Whoever added them: a chat's documents are one set, and each question's attachments another."""
    condition = "d.chat_id is null" if home.chat_id is None else "d.chat_id = %(chat_id)s"
    condition += " and d.message_id is not distinct from %(message_id)s"
    if origin is not None:
        condition += " and d.origin = %(origin)s"
    return await _select(conn, condition, vars(home) | {"origin": origin})


async def load(conn: Connection, ids: Collection[int]) -> list[Document]:
    return await _select(conn, "d.id = any(%(ids)s)", {"ids": list(ids)})


async def remove(conn: Connection, ids: Collection[int]) -> None:
    await conn.execute("delete from documents where id = any(%s)", [list(ids)])


async def mark_checked(conn: Connection, id: int) -> None:
    await conn.execute("update documents set checked_at = now() where id = %s", [id])


async def passages_of(conn: Connection, audience: Audience, document_id: int) -> list[Passage]:
    query = f"select {_PASSAGE_COLUMNS} from {PASSAGES} where d.id = %(id)s and {audience.documents('d')} order by p.id"
    return await fetch(conn, Passage, query, audience.params | {"id": document_id})


async def load_passages(conn: Connection, audience: Audience, ids: Sequence[int]) -> list[Passage]:
    """In the order asked for, without those that are gone or that the audience may not read."""
    query = f"""
        select {_PASSAGE_COLUMNS} from {PASSAGES} where p.id = any(%(ids)s::bigint[]) and {audience.documents("d")}
        order by array_position(%(ids)s::bigint[], p.id)
    """
    return await fetch(conn, Passage, query, audience.params | {"ids": list(ids)})


async def drop_abandoned(conn: Connection) -> None:
    """What nobody can read any more: versions left by a crash, and attachments from before a /new."""
    await conn.execute(
        f"delete from document_versions where document_id is null and written_at < now() - interval '{_ABANDONED_AFTER}'"
    )
    await conn.execute(
        "delete from documents d using chats c where c.id = d.chat_id and d.message_id <= c.fresh_after"
    )


async def _select(conn: Connection, condition: str, params: dict[str, Any]) -> list[Document]:
    cursor = conn.cursor(row_factory=dict_row, binary=True)
    await cursor.execute(
        f"select {_DOCUMENT_COLUMNS} from documents d where {condition} order by d.id", params
    )
    return [_document(row) for row in await cursor.fetchall()]


def _document(row: dict[str, Any]) -> Document:
    options = row["options"]
    if options.get("columns") is not None:
        options["columns"] = tuple(options["columns"])
    row["options"] = ReadOptions(**options)
    return Document(**row)
