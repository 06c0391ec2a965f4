"""How far an adapter has come in each chat, so that after downtime it can read on from there."""

from collections.abc import Mapping
from datetime import datetime

from remembot.base.contract import Chat, LastHeard
from remembot.db.pool import Connection, fetch_rows


async def mark(conn: Connection, latest: Mapping[str, tuple[str, datetime]]) -> None:
    ids, times = zip(*latest.values(), strict=True)
    await conn.execute(
        """
        insert into last_heard
        select chats.id, heard.id, heard.at from unnest(%s::text[], %s::text[], %s::timestamptz[]) heard (key, id, at)
        join chats using (key) order by chats.id
        on conflict (chat_id) do update set platform_id = excluded.platform_id, sent_at = excluded.sent_at
        where excluded.sent_at >= last_heard.sent_at
        """,
        [list(latest), list(ids), list(times)],
    )


async def recent_chats(conn: Connection, lane: str, most: int) -> list[LastHeard]:
    """Marks are written a moment late, so the transcript has its say too. It also knows what was imported.

    A chat known only from an import has no lane: the bot was never there, so has missed nothing.
    """
    rows = await fetch_rows(
        conn,
        """
        with recent as (
            (select chat_id as id from last_heard order by sent_at desc limit %(most)s)
            union (select id from chats order by id desc limit %(most)s)
        )
        select c.key, c.private, c.parent, c.server, c.open, greatest(heard.sent_at, said.at) as at,
            case when said.at is null or heard.sent_at >= said.at then heard.platform_id end
        from recent join chats c using (id) left join last_heard heard on heard.chat_id = c.id,
        lateral (select max(sent_at) as at from messages where chat_id = c.id and sent_at < now() + interval '1 minute') said
        where c.lane = %(lane)s and greatest(heard.sent_at, said.at) is not null order by at desc limit %(most)s
        """,
        {"lane": lane, "most": most},
    )
    return [LastHeard(Chat(*chat), time, id) for *chat, time, id in rows]
