"""The record of a room's past being read, which lets the reading go on where it stopped."""

from dataclasses import dataclass
from datetime import datetime

from remembot.db.pool import Connection, fetch, fetch_value


@dataclass
class Backfill:
    """The table `backfills` says what each is."""

    request_id: int
    room: str
    announcement: int
    shared_in: int | None
    since: datetime
    until: str
    chats: list[str] | None = None
    reached: str | None = None
    kept: int = 0
    skipped: int = 0
    refused: int = 0


async def begin(conn: Connection, backfill: Backfill) -> None:
    """It takes the place of any other in that room."""
    await stop(conn, backfill.room)
    await conn.execute(
        """
        insert into backfills (request_id, room, announcement, shared_in, since, until)
        values (%(request_id)s, %(room)s, %(announcement)s, %(shared_in)s, %(since)s, %(until)s)
        """,
        vars(backfill),
    )


async def load(conn: Connection, request_id: int) -> Backfill | None:
    found = await fetch(conn, Backfill, "select * from backfills where request_id = %s", [request_id])
    return found[0] if found else None


async def is_announced(conn: Connection, backfill: Backfill) -> bool:
    return not await fetch_value(conn, "select true from requests where id = %s", [backfill.announcement])


async def save(conn: Connection, backfill: Backfill) -> bool:
    """False if it has been stopped."""
    query = """
        update backfills set (chats, reached, kept, skipped, refused) = (%(chats)s, %(reached)s, %(kept)s, %(skipped)s, %(refused)s)
        where request_id = %(request_id)s returning true
    """
    return bool(await fetch_value(conn, query, vars(backfill)))


async def stop(conn: Connection, room: str) -> bool:
    return bool(await fetch_value(conn, "delete from backfills where room = %s returning true", [room]))
