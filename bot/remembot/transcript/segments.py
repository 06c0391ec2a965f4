"""Segments: runs of a chat's messages, each summarised once and redone on its own after an erase."""

from dataclasses import dataclass
from datetime import timedelta

from remembot.db.pool import Connection, fetch, fetch_column, fetch_rows
from remembot.people.audience import in_use
from remembot.transcript.messages import MESSAGE_COLUMNS, Message

# A busy chat is due after this many messages, replies included, without waiting for quiet.
MESSAGES_UNTIL_DUE = 16
# A segment must fit in a small model's prompt.
_MOST_MESSAGES = 40
_MOST_BYTES = 6000
# A long queue of background jobs would slow the taking of every job, replies included.
_CHATS_PER_TICK = 1000
_LONGEST_PAUSE = timedelta(hours=6)


@dataclass(frozen=True)
class Segment:
    id: int
    chat_id: int
    summary: str | None
    summarised: list[int]
    extracted: list[int]
    failures: int


async def due_chats(conn: Connection, idle_seconds: float) -> list[int]:
    """Those that have waited longest."""
    return await fetch_column(
        conn,
        f"""
        select chat_id from (
            select chat_id, min(waiting_since) as since from messages where waiting_since is not null group by chat_id
            having count(*) >= %s or max(waiting_since) <= now() - make_interval(secs => %s)
            union all select chat_id, due_at from segments where due_at <= now()
        ) due where {in_use("chat_id")} group by chat_id order by min(since) limit {_CHATS_PER_TICK}
        """,
        [MESSAGES_UNTIL_DUE, idle_seconds],
    )


async def cut(conn: Connection, chat_id: int, *, before: int | None = None) -> None:
    """Puts each waiting message into exactly one new segment. A turn still under way waits for the next cut."""
    async with conn.transaction():
        await conn.execute("select from chats where id = %s for no key update", [chat_id])
        waiting = await fetch_rows(
            conn,
            """
            select id, turn, sent_at, octet_length(text) from messages m
            where chat_id = %s and waiting_since is not null and turn < coalesce(%s::bigint, turn + 1)
            and not exists (select from requests where message_id = m.id and reply is null)
            order by sent_at, turn, id
            """,
            [chat_id, before],
        )
        runs: list[list[int]] = []
        size, previous = 0, None
        for id, turn, sent_at, length in waiting:
            if previous is None or (
                turn == id
                and (
                    len(runs[-1]) >= _MOST_MESSAGES
                    or size + length > _MOST_BYTES
                    or sent_at - previous > _LONGEST_PAUSE
                )
            ):
                runs.append([])
                size = 0
            runs[-1].append(id)
            size, previous = size + length, sent_at
        for run in runs:
            await conn.execute(
                """
                with segment as (
                    insert into segments (chat_id, first_id, first_at, last_at)
                    select %(chat)s, min(turn), min(sent_at), max(sent_at) from messages where id = any(%(ids)s)
                    returning id
                )
                update messages set segment_id = segment.id, waiting_since = null
                from segment where messages.id = any(%(ids)s)
                """,
                {"chat": chat_id, "ids": run},
            )


async def unfinished(conn: Connection, chat_id: int, *, only_due: bool) -> list[int]:
    """Oldest first, so that a correction is read after what it corrects."""
    return await fetch_column(
        conn,
        "select id from segments where chat_id = %s and (due_at <= now() or due_at is not null and not %s)"
        " order by first_at, id",
        [chat_id, only_due],
    )


async def load(conn: Connection, id: int, *, lock: bool = False) -> Segment | None:
    query = "select id, chat_id, summary, summarised, extracted, failures from segments where id = %s"
    return next(iter(await fetch(conn, Segment, query + (" for no key update" if lock else ""), [id])), None)


async def messages_of(conn: Connection, id: int) -> list[Message]:
    query = f"select {MESSAGE_COLUMNS} from messages m where segment_id = %s order by sent_at, turn, id"
    return await fetch(conn, Message, query, [id])


async def set_summary(conn: Connection, id: int, summary: str) -> None:
    await conn.execute("update segments set summary = %s where id = %s", [summary, id])


async def mark_person_done(conn: Connection, id: int, person_id: int) -> None:
    await conn.execute(
        """
        update segments set summarised = summarised || %(person)s::bigint,
            extracted = array_remove(extracted, %(person)s::bigint) || %(person)s::bigint
        where id = %(id)s
        """,
        {"id": id, "person": person_id},
    )


async def mark_finished(conn: Connection, id: int) -> None:
    """Does nothing if an erase has reopened it in the meantime."""
    await conn.execute(
        """
        update segments s set due_at = null, failures = 0 where id = %s and summary is not null
        and not exists (select from messages where segment_id = s.id and author_id <> all(s.summarised))
        """,
        [id],
    )


async def postpone(conn: Connection, id: int) -> None:
    """Five seconds after the first failure, doubling up to six hours. It is never given up."""
    await conn.execute(
        """
        update segments set failures = failures + 1,
            due_at = now() + least(interval '5 seconds' * 2 ^ least(failures, 20), interval '6 hours')
        where id = %s
        """,
        [id],
    )
