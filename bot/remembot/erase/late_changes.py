"""A message edited or deleted on its platform after it has departed. Its echoes and copies follow."""

from collections.abc import Collection

from remembot.base.contract import Incoming, Text
from remembot.db.pool import Connection, fetch_column
from remembot.erase import marks
from remembot.erase.erase import erase
from remembot.erase.selection import Selection
from remembot.reminders import records as reminders
from remembot.transcript.recordings import is_recording

_DEPARTED = """
    from chats c join platform_ids seen on seen.chat_id = c.id
    where %s in (c.key, c.parent) and platform_id = any(%s) and departed_id is not null
"""


async def follow_deletion(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> None:
    """Its reminders go too."""
    params = [chat_key, list(platform_ids)]
    if not (ids := await fetch_column(conn, f"select departed_id {_DEPARTED}", params)):
        return
    async with conn.transaction():
        # An earlier backup still has the message.
        mark = marks.heard("c.id", "platform_id")
        await conn.execute(f"insert into erased select {mark} {_DEPARTED} on conflict do nothing", params)
        owed = await reminders.asked_in(conn, ids)
        owners = list({reminder.person_id for reminder in owed})
        await erase(conn, Selection(owners, reminders=owed, departed=dict.fromkeys(ids, "")))


async def follow_edit(conn: Connection, incoming: Incoming, content: Text) -> None:
    """With the old text gone, what the edit removed shows only if it reports the whole message."""
    if content.parts or not content.text or any(map(is_recording, content.attachments)):
        return
    query = f"""
        select departed_id {_DEPARTED} and not exists (
            select from platform_ids part where part.departed_id = seen.departed_id and part.platform_id <> seen.platform_id
        )
    """
    if ids := await fetch_column(conn, query, [incoming.chat.key, [incoming.id]]):
        async with conn.transaction():
            now = Selection([], departed=dict.fromkeys(ids, content.text), kept_text=incoming.author.name)
            await erase(conn, now)
