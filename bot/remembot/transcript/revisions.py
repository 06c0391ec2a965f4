"""Messages edited or deleted on their platform. The old text is erased as `/forget` would erase it."""

from collections.abc import Collection
from dataclasses import replace

from remembot import people
from remembot.contract import Command, Incoming, Text
from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.memory import records
from remembot.memory.explicit import explicit_request
from remembot.memory.keeping import keep
from remembot.memory.records import Origin
from remembot.people import Asker
from remembot.privacy import selection
from remembot.privacy.erase import erase
from remembot.privacy.guard import invalidate_people
from remembot.transcript import messages as transcript
from remembot.work import requests


async def edit(
    conn: Connection, incoming: Incoming, *, keep_new_text: bool
) -> tuple[Asker, int | None] | None:
    """Returns a request to enqueue if the new text is owed a reply. An erased message is not found, so stays erased."""
    if not any(await _stored(conn, incoming.chat.key, [incoming.id])):
        return None
    asker = await people.meet(conn, incoming.author, incoming.chat)
    message_ids, fact_ids = await _stored(conn, incoming.chat.key, [incoming.id])
    content = incoming.content
    for fact in await records.load(conn, fact_ids):
        if content == Command("remember", fact.text):
            return None
        await erase(conn, await selection.by_memories(conn, asker.accounts, [fact.id]))
        if keep_new_text and isinstance(content, Command) and content.name == "remember":
            await _unsee(conn, asker, incoming)
            return asker, await requests.add_command(conn, asker, incoming, content)
    for old in await transcript.load(conn, message_ids):
        if old.author_id != asker.person_id or (isinstance(content, Text) and content.text == old.text):
            return None
        addressed = await fetch_value(
            conn,
            "select waiting_since is not null or segment_id is not null from messages where id = %s",
            [old.id],
        )
        unanswered = await fetch_value(conn, "select true from requests where message_id = %s", [old.id])
        await erase(conn, await selection.by_messages(conn, asker.accounts, [old.id]))
        if not (keep_new_text and isinstance(content, Text) and content.text.strip()):
            return None
        await _unsee(conn, asker, incoming)
        asker = replace(asker, memory_on=asker.memory_on and not old.transient)
        content = replace(content, addressed=bool(addressed))
        incoming, asker = replace(incoming, time=old.sent_at), replace(asker, open=asker.open and old.open)
        if not (new_id := await transcript.add(conn, asker, incoming, content)):
            return None
        if unanswered:
            return asker, await requests.add_turn(conn, asker, incoming, new_id, content.attachments)
        if (
            addressed
            and asker.remembered
            and not content.forwarded
            and (note := explicit_request(content.text))
        ):
            await keep(conn, asker, note, Origin(old.sent_at, asker.open, [new_id]), None)
    return None


async def delete(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> None:
    message_ids, fact_ids = await _stored(conn, chat_key, platform_ids)
    if not (message_ids or fact_ids):
        return
    async with conn.transaction():
        authors = await fetch_column(
            conn,
            "select q.author_id from messages m join messages q on q.id = m.turn where m.id = any(%s)"
            " union select person_id from memories where id = any(%s)",
            [message_ids, fact_ids],
        )
        accounts = await invalidate_people(conn, authors)
        if message_ids:
            await erase(conn, await selection.by_messages(conn, accounts, message_ids))
        if fact_ids:
            await erase(conn, await selection.by_memories(conn, accounts, fact_ids))


async def _stored(
    conn: Connection, chat_key: str, platform_ids: Collection[str]
) -> tuple[list[int], list[int]]:
    """The messages under these ids, with their copies in threads, and the facts that commands under them made."""
    rows = await fetch_rows(
        conn,
        """
        select seen.message_id, fact.id from chats c join platform_ids seen on seen.chat_id = c.id
        left join memories fact on fact.chat_id = c.id and fact.command_id = seen.platform_id
        where %s in (c.key, c.parent) and seen.platform_id = any(%s)
        """,
        [chat_key, list(platform_ids)],
    )
    return [id for id, _ in rows if id], [id for _, id in rows if id]


async def _unsee(conn: Connection, asker: Asker, incoming: Incoming) -> None:
    await conn.execute(
        "delete from platform_ids where chat_id = %s and platform_id = %s", [asker.chat_id, incoming.id]
    )
