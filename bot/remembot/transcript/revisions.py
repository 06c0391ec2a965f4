"""Messages edited or deleted on their platform. The old text is erased as `/forget` would erase it."""

from collections.abc import Collection
from dataclasses import replace

from remembot import people
from remembot.contract import Command, Incoming, Text
from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.memory import records
from remembot.memory.explicit import explicit_request, requested_note
from remembot.memory.records import LONGEST_FACT, Memory, Note, Origin
from remembot.people import Asker
from remembot.privacy import selection
from remembot.privacy.erase import erase
from remembot.privacy.guard import invalidate_people
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Message
from remembot.work import requests


async def is_held(conn: Connection, incoming: Incoming) -> bool:
    """An erased message is not, so no edit brings it back."""
    return any(await _stored(conn, incoming.chat.key, [incoming.id]))


async def edit(conn: Connection, incoming: Incoming, content: Text | Command | None) -> None:
    """With no `content`, the old text is only erased."""
    async with conn.transaction():
        asker = await people.meet(conn, incoming.author, incoming.chat)
        message_ids, fact_ids, request_ids = await _stored(conn, incoming.chat.key, [incoming.id])
        for fact in await records.load(conn, fact_ids):
            await _edit_fact(conn, asker, incoming, fact, content)
        for message in await transcript.load(conn, message_ids):
            if message.chat_id == asker.chat_id and message.author_id == asker.person_id:
                await _edit_message(conn, asker, incoming, message, content)
            elif message.transient:  # a thread's copy, which the next turn there quotes afresh
                await erase(conn, await selection.by_messages(conn, asker.accounts, [message.id]))
        if isinstance(content, Command):
            query = "update requests set argument = %s where id = any(%s) and command = %s and reply is null"
            await conn.execute(query, [content.argument, request_ids, content.name])


async def _edit_fact(
    conn: Connection, asker: Asker, incoming: Incoming, old: Memory, content: Text | Command | None
) -> None:
    text = content.argument if isinstance(content, Command) and content.name == "remember" else ""
    if text == old.text:
        return
    was_open = await fetch_value(conn, "select learned_open from memories where id = %s", [old.id])
    await erase(conn, replace(await selection.by_memories(conn, asker.accounts, [old.id]), new_text=text))
    if 0 < len(text) <= LONGEST_FACT:
        origin = Origin(old.learned_at, was_open and asker.open, command_id=incoming.id)
        await _keep_again(conn, asker, requested_note(text), origin, [old])


async def _edit_message(
    conn: Connection, asker: Asker, incoming: Incoming, old: Message, content: Text | Command | None
) -> None:
    """The new text takes the old one's id, and so its place in the chat and in the queue."""
    text = content.text if isinstance(content, Text) else ""
    if text == old.text:
        return
    query = "select waiting_since is not null or segment_id is not null from messages where id = %s"
    addressed = await fetch_value(conn, query, [old.id])
    request = await fetch_value(conn, "select to_jsonb(r) from requests r where message_id = %s", [old.id])
    chosen = replace(await selection.by_messages(conn, asker.accounts, [old.id]), new_text=text)
    await erase(conn, chosen)
    if not (isinstance(content, Text) and text.strip()):
        return
    await conn.execute(
        "delete from platform_ids where chat_id = %s and platform_id = %s", [old.chat_id, incoming.id]
    )
    asker = replace(asker, memory_on=asker.memory_on and not old.transient, open=asker.open and old.open)
    content = replace(content, addressed=addressed, forwarded=old.forwarded)
    if not await transcript.add(conn, asker, replace(incoming, time=old.sent_at), content, id=old.id):
        return
    if request:
        await requests.reinstate(conn, request)
    elif addressed and asker.remembered and not old.forwarded and (note := explicit_request(text)):
        await _keep_again(conn, asker, note, Origin(old.sent_at, asker.open, [old.id]), chosen.facts)


async def _keep_again(
    conn: Connection, asker: Asker, note: Note, origin: Origin, before: list[Memory]
) -> None:
    """Mending a typo must not undo the person's choice of where a fact is used."""
    reaches = {fact.reach for fact in before if fact.requested}
    reach = "private" if "private" in reaches else reaches.pop() if len(reaches) == 1 else "here"
    await records.add(conn, asker, note, origin, None, reach)


async def delete(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> None:
    message_ids, fact_ids, request_ids = await _stored(conn, chat_key, platform_ids)
    if request_ids:
        await conn.execute("delete from requests where id = any(%s) and command = 'remember'", [request_ids])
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
) -> tuple[list[int], list[int], list[int]]:
    """What these ids stand for: messages and their copies in threads, facts made by commands, and commands still waiting."""
    rows = await fetch_rows(
        conn,
        """
        select seen.message_id, fact.id, r.id from chats c join platform_ids seen on seen.chat_id = c.id
        left join memories fact on fact.chat_id = c.id and fact.command_id = seen.platform_id
        left join requests r on r.chat_id = c.id and r.platform_id = seen.platform_id and r.command is not null
        where %s in (c.key, c.parent) and seen.platform_id = any(%s)
        """,
        [chat_key, list(platform_ids)],
    )
    messages, facts, commands = ([row[column] for row in rows if row[column]] for column in range(3))
    return messages, facts, commands
