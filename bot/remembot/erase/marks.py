"""What an erase leaves behind so that nothing brings the text back: hashes of ids and times, never of words."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from remembot.base.contract import Attachment
from remembot.db.pool import Connection, fetch_value
from remembot.knowledge.documents import Document
from remembot.people.asker import Asker


@dataclass(frozen=True)
class Kind:
    """A row's mark is of its id and of a column that never changes, since another installation has the same ids."""

    name: str
    table: str
    stamp: str

    @property
    def mark(self) -> str:
        """SQL about the alias `it`."""
        return f"hashtextextended('{self.name} ' || {self.stamp}, it.id)"


MESSAGE = Kind("message", "messages", "extract(epoch from it.sent_at)")
MEMORY = Kind("memory", "memories", "extract(epoch from it.learned_at)")
DOCUMENT = Kind("document", "documents", "it.origin")
SUMMARY = Kind("summary", "segments", "extract(epoch from it.first_at)")
REWORDED_MESSAGE = Kind("reworded message", MESSAGE.table, MESSAGE.stamp)
REWORDED_FACT = Kind("reworded fact", MEMORY.table, MEMORY.stamp)


def heard(chat_id: str, platform_id: str) -> str:
    """SQL: the mark of a message or command by the platform's id."""
    return f"hashtextextended('heard ' || (select key from chats where id = {chat_id}) || ' ' || {platform_id}, 0)"


def said(person_id: str, time: str) -> str:
    """SQL: the mark of a message by its author and second, which is all that some exports know it by."""
    return f"hashtextextended('said ' || (select key from people where id = {person_id}) || ' ' || floor(extract(epoch from {time})), 0)"


async def leave(conn: Connection, kind: Kind, ids: Collection[int]) -> None:
    """Call while the rows are still there."""
    by_platform = (
        f"array(select {heard('it.chat_id', 'platform_id')} from platform_ids where message_id = it.id)"
    )
    others = {
        MESSAGE: f"{said('it.author_id', 'it.sent_at')} || {by_platform}",
        MEMORY: heard("it.chat_id", "it.command_id"),
    }
    if ids:
        await conn.execute(
            f"""
            insert into erased select mark from {kind.table} it, unnest(array[{kind.mark}] || ({others.get(kind, "null::bigint")})) mark
            where it.id = any(%s) and mark is not null on conflict do nothing
            """,
            [list(ids)],
        )


async def bar_files(conn: Connection, files: Collection[Document]) -> None:
    """A reply to the message that carried one would have it read again."""
    barred = [
        (d.chat_id, _file_key(d.sent_as, d.file_id or d.name)) for d in files if d.message_id and d.sent_as
    ]
    await conn.execute(
        """
        insert into erased select {} from unnest(%s::bigint[], %s::text[]) it (chat_id, key) on conflict do nothing
        """.format(heard("it.chat_id", "it.key")),
        [[chat_id for chat_id, _ in barred], [key for _, key in barred]],
    )


async def sender_unless_erased(conn: Connection, asker: Asker, file: Attachment) -> int | None:
    """The id of whoever sent a file that came with the asker's message, or with the one that it replies to."""
    params: dict[str, Any] = vars(asker) | {
        "sent_as": file.sent_as,
        "keys": [_file_key(file.sent_as, name) for name in (file.id, file.name)],
    }
    sender_id: int | None = await fetch_value(
        conn,
        f"""
        select coalesce(m.author_id, %(person_id)s) from (select) one
        left join platform_ids sent on sent.chat_id = %(chat_id)s and platform_id = %(sent_as)s
        left join messages m on m.id = sent.message_id
        where (m.id is not null or sent.chat_id is null) and not exists (
            select from chats place, unnest(%(keys)s::text[]) file (key), erased
            where place.key in (%(chat_key)s, %(parent)s) and mark = {heard("place.id", "file.key")}
        )
        """,
        params,
    )
    return sender_id


def _file_key(sent_as: str, file: str) -> str:
    return f"{sent_as}/{file}"
