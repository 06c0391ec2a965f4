"""Erasing a whole chat, group or server: on request, on its deletion, and some time after the bot has left it."""

from datetime import timedelta
from typing import NamedTuple

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.erase import selection
from remembot.erase.erase import erase

KEPT_AFTER_LEAVING = timedelta(days=30)

# An old server's first channel has the server's own key, so the caller says whether a server may be meant.
_IN_PLACE = "(key = %(place)s or parent = %(place)s or %(or_server)s and server = %(place)s)"


class Contents(NamedTuple):
    messages: int
    documents: int


async def contents(conn: Connection, place: str, *, or_server: bool) -> list[Contents]:
    """Of the chat with that key and each of its threads or topics, or of all a server's."""
    query = f"""
        select (select count(*) from messages where chat_id = c.id), (select count(*) from documents where chat_id = c.id)
        from chats c where {_IN_PLACE}
    """
    return [Contents(*row) for row in await fetch_rows(conn, query, {"place": place, "or_server": or_server})]


async def erase_place(conn: Connection, place: str, *, or_server: bool, retracted: bool = False) -> None:
    """A chat at a time, so that a large server holds no lock for long."""
    for id in await fetch_column(
        conn, f"select id from chats where {_IN_PLACE} order by id", {"place": place, "or_server": or_server}
    ):
        async with conn.transaction():
            await erase(conn, await selection.whole_chat(conn, id, retracted=retracted))
            for statement in (
                "update chats set open = false, left_at = null, erasures = erasures + 1 where id = %(chat)s",
                "update memories set learned_open = false where chat_id = %(chat)s and learned_open",
                "delete from requests where chat_id = %(chat)s and message_id is null",
                "delete from confirmations where chat_id = %(chat)s",
                "delete from failed_turns where chat_id = %(chat)s",
                "delete from digests where chat_id = %(chat)s",
                "delete from last_heard where chat_id = %(chat)s",
            ):
                await conn.execute(statement, {"chat": id})
    await conn.execute(
        f"""
        update chat_options set own_persona = null where key = %(place)s or key in (
            select key from chats where {_IN_PLACE} union select key from rooms where %(or_server)s and server = %(place)s
        )
        """,
        {"place": place, "or_server": or_server},
    )
    persona = "update chat_options set persona = null where key = %s and (%s or not exists (select from chats where server = chat_options.key))"
    await conn.execute(persona, [place, or_server])


async def set_present(conn: Connection, place: str, present: bool) -> None:
    change, where = (
        ("left_at = null", "is not null") if present else ("left_at = now(), open = false", "is null")
    )
    await conn.execute(
        f"update chats set {change} where {_IN_PLACE} and not private and left_at {where}",
        {"place": place, "or_server": True},
    )


async def servers(conn: Connection, lane: str) -> list[str]:
    query = "select distinct server from chats where server is not null and lane = %s and left_at is null"
    return await fetch_column(conn, query, [lane])


async def erase_long_left(conn: Connection) -> None:
    place = "coalesce(c.server, c.parent, c.key)"
    # The news of a return can be missed, but a later message proves it.
    returned = f"""
        select place from (select {place} as place, max(left_at) as since from chats c where left_at is not null group by 1) gone
        where exists (
            select from chats c join messages m on m.chat_id = c.id and m.sent_at > since
            where c.key = place or c.parent = place or c.server = place
        )
    """
    for key in await fetch_column(conn, returned):
        await set_present(conn, key, True)
    due = f"select distinct {place} from chats c where left_at < now() - %s"
    for key in await fetch_column(conn, due, [KEPT_AFTER_LEAVING]):
        await erase_place(conn, key, or_server=True)
