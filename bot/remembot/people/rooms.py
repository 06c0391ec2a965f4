"""A server's channels, and which of them an admin has shared with the rest."""

from collections.abc import Collection, Sequence
from datetime import datetime

from psycopg.types.json import Jsonb

from remembot.base.contract import Room
from remembot.base.text import clean
from remembot.db.pool import Connection, fetch, fetch_column

LAST_SHELF = 2**16 - 1
"""Counted from a server's first."""

_SHARED_NOW = "r.shared_since is not null and r.obstacle is null"

# The shared rooms that everyone who can see the chat `c` may read, now.
READABLE_FROM_CHAT = f"""case when c.server is null then '{{}}' else array(
    select r.id from rooms r where r.server = c.server and {_SHARED_NOW}
    and (r.open or r.viewers = (select viewers from rooms where key = coalesce(c.parent, c.key)))
) end"""


def stamp(key: str, time: str) -> str:
    """SQL: the id of the room with that key, if it was being shared at that time and still is."""
    return f"(select r.id from rooms r where r.key = {key} and {_SHARED_NOW} and r.shared_since <= {time})"


def shelf(room_id: str, time: str) -> str:
    """SQL: where the search keeps a shared message. Null for any other."""
    day = f"least(greatest(extract(epoch from {time})::bigint / 86400, 0), {LAST_SHELF})"
    return f"(select first_shelf from rooms where id = {room_id}) + {day}"


async def describe(conn: Connection, server: str, rooms: Sequence[Room]) -> None:
    """One that is not among them is gone, or hidden from the bot."""
    await conn.execute(
        """
        with told as (
            select * from jsonb_to_recordset(%(rooms)s)
            as r (key text, name text, forum boolean, open boolean, viewers text, obstacle text, route jsonb)
        ), unseen as (
            update rooms set open = false, viewers = null, obstacle = 'hidden', name = ''
            where server = %(server)s and key not in (select key from told) and viewers is not null
        )
        insert into rooms (server, key, name, forum, open, viewers, obstacle, route)
        select %(server)s, * from (
            table told except select key, name, forum, open, viewers, obstacle, route from rooms where server = %(server)s
        ) changed order by key
        on conflict (key) do update set (name, forum, open, viewers, obstacle, route)
            = (excluded.name, excluded.forum, excluded.open, excluded.viewers, excluded.obstacle, excluded.route)
        """,
        {"server": server, "rooms": Jsonb([vars(room) | {"name": clean(room.name)} for room in rooms])},
    )


async def of_server(conn: Connection, server: str | None) -> dict[str, Room]:
    query = "select key, name, forum, open, viewers, obstacle, route from rooms where server = %s order by id"
    return {room.key: room for room in await fetch(conn, Room, query, [server])}


async def shared_keys(conn: Connection, server: str | None) -> set[str]:
    query = "select key from rooms where server = %s and shared_since is not null"
    return set(await fetch_column(conn, query, [server]))


async def shared_among(conn: Connection, server: str | None, keys: Collection[str]) -> list[int]:
    query = f"select id from rooms r where server = %s and key = any(%s) and {_SHARED_NOW}"
    return await fetch_column(conn, query, [server, list(keys)])


async def begin_sharing(conn: Connection, key: str, since: datetime) -> None:
    await conn.execute("update rooms set shared_since = %s where key = %s", [since, key])


async def end_sharing(conn: Connection, keys: Collection[str]) -> None:
    await conn.execute("update rooms set shared_since = null where key = any(%s)", [list(keys)])


async def await_telling(conn: Connection, key: str, request_id: int) -> None:
    """The reply to that request is the room's announcement."""
    await conn.execute("update requests set announces = %s where id = %s", [key, request_id])


async def never_told(conn: Connection, request_id: int) -> None:
    """If this failed reply was an announcement, what it announced ends. A new id makes the stamps so far worthless."""
    await conn.execute("delete from backfills where announcement = %s", [request_id])
    await conn.execute(
        """
        with untold as (
            update rooms set shared_since = null, id = default
            where key = (select announces from requests where id = %s) returning key
        ) update chat_options set listening = null where key = (table untold)
        """,
        [request_id],
    )
