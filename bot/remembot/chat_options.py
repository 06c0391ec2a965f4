"""What admins choose for a shared chat. A thread or topic follows its channel unless told otherwise."""

from dataclasses import dataclass
from typing import Literal

from psycopg import sql

from remembot.db.pool import Connection, fetch

Mode = Literal["mention", "everything", "off"]
LONGEST_PERSONA = 2000

# The persona for `chats c`.
PERSONA = "(select persona from chat_options where key = coalesce(c.server, c.parent, c.key))"


@dataclass(frozen=True)
class Manners:
    mode: Mode = "mention"
    listening: bool = False
    """Messages that are not addressed to the bot are kept as context."""


async def manners_in(conn: Connection, key: str, parent: str | None) -> Manners:
    query = """
        select coalesce(own.mode, above.mode, 'mention') as mode, coalesce(own.listening, above.listening, false) as listening
        from (select) one left join chat_options own on own.key = %s left join chat_options above on above.key = %s
    """
    return (await fetch(conn, Manners, query, [key, parent]))[0]


async def choose(
    conn: Connection, key: str, option: Literal["mode", "listening", "persona"], value: object
) -> None:
    statement = "insert into chat_options (key, {0}) values (%s, %s) on conflict (key) do update set {0} = excluded.{0}"
    await conn.execute(sql.SQL(statement).format(sql.Identifier(option)), [key, value])
