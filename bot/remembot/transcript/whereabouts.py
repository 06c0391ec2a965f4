"""Where messages are on their platform, and whether they are still what was read."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from remembot.base.contract import Chat, Sender
from remembot.base.text import OMISSION
from remembot.db.pool import Connection, fetch_rows
from remembot.people.guard import ErasedMeanwhile
from remembot.search.query import int_array
from remembot.transcript.messages import Message


class Whereabouts(NamedTuple):
    room: str
    link: str | None


async def whereabouts(conn: Connection, sender: Sender, ids: Sequence[int]) -> dict[int, Whereabouts]:
    rows = await fetch_rows(
        conn,
        """
        select m.id, coalesce(r.name, ''), (select min(platform_id) from platform_ids where message_id = m.id),
            c.key, c.private, c.parent, c.server
        from messages m join chats c on c.id = m.chat_id left join rooms r on r.key = coalesce(c.parent, c.key)
        where m.id = any(%s::bigint[])
        """,
        [int_array(list(ids))],
    )
    return {
        id: Whereabouts(room, platform_id and sender.link(Chat(*chat), platform_id))
        for id, room, platform_id, *chat in rows
    }


async def ensure_unchanged(conn: Connection, read: Collection[Message]) -> None:
    """Call inside the transaction that stores what was made of them. One that an erase has locked counts as gone.

    Their chats' erase counters would do too, but then every typo mended there would undo a model's work.
    """
    query = "select id, text from messages where id = any(%s::bigint[]) for key share skip locked"
    now: dict[int, str] = dict(await fetch_rows(conn, query, [int_array([message.id for message in read])]))
    if not all(m.id in now and all(part in now[m.id] for part in m.text.split(OMISSION)) for m in read):
        raise ErasedMeanwhile
