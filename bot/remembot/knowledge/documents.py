"""Documents and their passages, as the database knows them."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from psycopg.rows import dict_row

from remembot.base.wording import Words
from remembot.db.pool import Connection, fetch, fetch_rows
from remembot.knowledge.chunks import ReadOptions, Unread
from remembot.knowledge.reading.tesseract import awaits_ocr, find_tesseract
from remembot.people.audience import Audience

# A version that is being written is touched with every batch.
_ABANDONED_AFTER = "30 minutes"
_PASSAGES_AT_A_TIME = 500


@dataclass(frozen=True)
class Home:
    """Where a document was added, and by whom. With no chat, it is the operator's global library."""

    chat_id: int | None = None
    person_id: int | None = None
    open: bool = False
    message_id: int | None = None
    """Set for a file attached to a question: it is read in that chat alone, until /new, and goes with the message."""
    request_id: int | None = field(default=None, compare=False)
    """The request that is adding it. What has been written goes with that, unless it has been published."""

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
    file_id: str = ""
    sent_as: str = ""
    """As in `Attachment`."""
    sender_id: int | None = None
    """Whose attachment it is: not the asker's, if it came with the message that they replied to."""
    source_id: int | None = None
    """The row in `sources` that keeps it up to date."""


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
    file_id: str
    sent_as: str
    sender_id: int | None
    source_id: int | None
    chat_id: int | None
    person_id: int | None
    open: bool
    message_id: int | None
    title: str
    passages: int
    added_at: datetime
    checked_at: datetime
    unread: list[Unread]
    outdated: bool
    """Read by an earlier release."""

    @property
    def would_read_better(self) -> bool:
        """And so is read again, even if it has not changed."""
        return self.outdated or (awaits_ocr(self.unread) and bool(find_tesseract()))

    def explain_unread(self, say: Words) -> str:
        """Plain text, which is empty if all of it was read."""
        return " ".join(part.explain(say) for part in self.unread)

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
    anchor: str = ""

    @property
    def link(self) -> str | None:
        """The address of its own place in the document."""
        return f"{self.url}#{self.anchor}" if self.url and self.anchor and "#" not in self.url else self.url


PASSAGES = (
    "passages p join document_versions v on v.id = p.version_id join documents d on d.id = v.document_id"
)
_PASSAGE_COLUMNS = 'p.id, d.id as document_id, d.name as source, d.url, d.title, p.section, p.page, p."row", p.text, p.anchor'
_DOCUMENT_COLUMNS = ", ".join(f"d.{each.name}" for each in fields(Document))


async def readable(conn: Connection, audience: Audience) -> list[Document]:
    return await _select(conn, audience.documents("d"), audience.params)


async def texts(conn: Connection, ids: Collection[int]) -> AsyncIterator[tuple[int, str]]:
    """Each one's id with its text, a stretch at a time. Applies no audience: it is for an erase."""
    query = f"""
        select max(id), string_agg(concat_ws(' ', section, text), ' ' order by id) from (
            select * from passages where version_id = (select id from document_versions where document_id = %s)
            and id > %s order by id limit {_PASSAGES_AT_A_TIME}
        ) stretch having count(*) > 0
    """
    for id in ids:
        after = 0
        while rows := await fetch_rows(conn, query, [id, after]):
            ((after, text),) = rows
            yield id, text


async def in_home(conn: Connection, home: Home, origin: str | None = None) -> list[Document]:
    """Whoever added them: a chat's documents are one set, and each question's attachments another."""
    condition = "d.chat_id is null" if home.chat_id is None else "d.chat_id = %(chat_id)s"
    if origin is not None:
        # No index serves the first form, so even a plan made for an empty library goes by the origin.
        condition = "coalesce(d.chat_id, 0) = 0" if home.chat_id is None else condition
        condition += " and d.origin = %(origin)s"
    condition += " and d.message_id is not distinct from %(message_id)s"
    return await _select(conn, condition, vars(home) | {"origin": origin})


async def from_source(conn: Connection, source_id: int) -> list[Document]:
    return await _select(conn, "d.source_id = %(id)s", {"id": source_id})


async def global_names(conn: Connection) -> dict[str, str]:
    """By origin."""
    return dict(await fetch_rows(conn, "select origin, name from documents where chat_id is null"))


async def owned_by(conn: Connection, accounts: list[int]) -> list[Document]:
    """Their attachments, and what they added in private. What they gave to a group is the group's."""
    condition = """d.sender_id = any(%(accounts)s)
        or d.person_id = any(%(accounts)s) and (select private from chats where id = d.chat_id)"""
    return await _select(conn, condition, {"accounts": accounts})


async def in_chat(conn: Connection, chat_id: int) -> list[Document]:
    return await _select(conn, "d.chat_id = %(chat)s", {"chat": chat_id})


async def sent_as(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> list[Document]:
    """The files that these messages carried, whoever's question they were read for, in that chat or its threads."""
    condition = """d.sent_as = any(%(ids)s)
        and d.chat_id = any(array(select id from chats where key = %(chat)s or parent = %(chat)s))"""
    return await _select(conn, condition, {"chat": chat_key, "ids": list(platform_ids)})


async def attached_to(conn: Connection, message_ids: Collection[int]) -> list[Document]:
    """The files that these messages carried, also where they were read for a reply."""
    condition = """d.id in (
        select id from documents own where message_id = any(%(ids)s)
        and coalesce(sender_id = person_id, true)
        union select copy.id from platform_ids sent join documents copy using (chat_id)
        where sent.message_id = any(%(ids)s) and copy.sent_as = sent.platform_id and copy.message_id is not null
    )"""
    return await _select(conn, condition, {"ids": list(message_ids)})


async def hand_back(conn: Connection, message_ids: Collection[int]) -> None:
    """A file that was read for one of these but is another person's stays, with the message that carried it."""
    await conn.execute(
        """
        with moved as (
            update documents d set message_id = sent.message_id, person_id = d.sender_id from platform_ids sent
            where d.message_id = any(%s) and d.sender_id <> d.person_id
            and (sent.chat_id, sent.platform_id) = (d.chat_id, d.sent_as) and sent.message_id is not null
            returning d.id, d.message_id
        )
        update document_versions v set message_id = moved.message_id from moved where v.document_id = moved.id
        """,
        [list(message_ids)],
    )


async def load(conn: Connection, ids: Collection[int]) -> list[Document]:
    return await _select(conn, "d.id = any(%(ids)s)", {"ids": list(ids)})


async def remove(conn: Connection, ids: Collection[int]) -> None:
    await conn.execute("delete from documents where id = any(%s)", [list(ids)])


async def pass_over(conn: Connection, removed: Collection[Document]) -> None:
    """Keeps these out of later syncs of their folders and sites, for as long as any other document is from there."""
    rows = [(document.origin, document.root) for document in removed if document.root]
    await conn.cursor().executemany("insert into removed_origins values (%s, %s)", rows)
    await conn.execute(
        "delete from removed_origins where root not in (select root from documents where chat_id is null)"
    )


async def is_passed_over(conn: Connection, origin: str) -> bool:
    return bool(await fetch_rows(conn, "select from removed_origins where origin = %s", [origin]))


async def mark_checked(conn: Connection, ids: Collection[int]) -> None:
    """Does not wait for those that are being changed, and so cannot deadlock with an erase."""
    await conn.execute(
        """
        update documents set checked_at = now()
        where id = any(array(select id from documents where id = any(%s) for no key update skip locked))
        """,
        [list(ids)],
    )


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


async def carried_by(conn: Connection, message_ids: Collection[int]) -> list[Document]:
    """The files that go with these messages, and still have their text."""
    return await _select(conn, "d.message_id = any(%(ids)s) and d.passages > 0", {"ids": list(message_ids)})


async def carriers_before_new(conn: Connection) -> dict[int, list[int]]:
    """By chat: the messages with files that nobody can read since a /new."""
    query = """
        select c.id, array_agg(d.message_id) from documents d join chats c on c.id = d.chat_id
        where d.message_id <= c.fresh_after and d.passages > 0 group by c.id
    """
    return dict(await fetch_rows(conn, query))


async def drop_text(conn: Connection, id: int) -> None:
    await conn.execute("update documents set passages = 0, title = '', unread = '[]' where id = %s", [id])
    await conn.execute("delete from document_versions where document_id = %s", [id])


async def drop_abandoned(conn: Connection) -> None:
    """Versions left by a crash."""
    await conn.execute(
        f"delete from document_versions where document_id is null and written_at < now() - interval '{_ABANDONED_AFTER}'"
    )


async def _select(conn: Connection, condition: str, params: dict[str, Any]) -> list[Document]:
    cursor = conn.cursor(row_factory=dict_row, binary=True)
    await cursor.execute(
        f"select {_DOCUMENT_COLUMNS} from documents d where {condition} order by d.id", params
    )
    return [_document(row) for row in await cursor.fetchall()]


def _document(row: dict[str, Any]) -> Document:
    row["options"] = stored_options(row["options"])
    row["unread"] = [Unread(**part) for part in row["unread"]]
    return Document(**row)


def stored_options(options: dict[str, Any]) -> ReadOptions:
    if options.get("columns") is not None:
        options["columns"] = tuple(options["columns"])
    return ReadOptions(**options)
