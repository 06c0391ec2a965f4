"""Deletes old transcripts, with all that retells them. Facts stay."""

from datetime import datetime

from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.memory import records
from remembot.memory.checkpoints import drop_checkpoints

_BATCH = 1000


async def expire_transcripts(conn: Connection, days: float) -> None:
    # By the hour, since each deletion costs a chat its checkpoint and restarts any turn under way.
    cutoff: datetime = await fetch_value(
        conn, "select date_trunc('hour', now() - %s * interval '1 day')", [days]
    )
    while chats := await fetch_rows(
        conn,
        """
        select chat_id, array_agg(id) from (
            select id, chat_id from messages m where sent_at < %s and answers is null
            and not exists (select from requests where message_id = m.id) order by sent_at limit %s
        ) old group by chat_id
        """,
        [cutoff, _BATCH],
    ):
        for chat_id, ids in chats:
            async with conn.transaction():
                await _expire(conn, chat_id, ids)


async def _expire(conn: Connection, chat_id: int, ids: list[int]) -> None:
    # As an erase does: no turn or summary that has read these messages can commit after this.
    await conn.execute("update chats set erasures = erasures + 1 where id = %s", [chat_id])
    segments = await fetch_column(
        conn,
        "select distinct segment_id from messages where (id = any(%(ids)s) or answers = any(%(ids)s)) and segment_id is not null",
        {"ids": ids},
    )
    # Replies, terms, vectors and source links go by cascade. The platform's ids stay, so no import restores them.
    await conn.execute("delete from messages where id = any(%s)", [ids])
    await records.remove(
        conn, await fetch_column(conn, "select id from memories where segment_id = any(%s)", [segments])
    )
    await conn.execute("update segments set summary = '' where id = any(%s) and summary <> ''", [segments])
    await conn.execute(
        "delete from segments s where id = any(%s) and not exists (select from messages where segment_id = s.id)",
        [segments],
    )
    await drop_checkpoints(conn, [chat_id])
