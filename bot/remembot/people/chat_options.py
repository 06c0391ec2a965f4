"""What admins choose for a shared chat. A thread or topic follows its channel unless told otherwise."""

from dataclasses import dataclass
from typing import Literal

from psycopg import sql

from remembot.db.pool import Connection, fetch, fetch_column

Mode = Literal["mention", "everything", "threads", "off"]
Option = Literal["mode", "listening", "persona", "own_persona"]
LONGEST_PERSONA = 2000

# For `chats c`: the persona of its server or group, and the one that holds there.
GENERAL_PERSONA = "(select persona from chat_options where key = coalesce(c.server, c.parent, c.key))"
PERSONA = f"""coalesce(
    (select own_persona from chat_options where key = c.key),
    (select own_persona from chat_options where key = c.parent),
    {GENERAL_PERSONA}
)"""


@dataclass(frozen=True)
class Manners:
    mode: Mode = "mention"
    listening: bool = False
    """Messages that are not addressed to the bot are kept as context."""
    inherited: bool = False
    """The mode is that of the channel above."""


async def manners_in(conn: Connection, key: str, parent: str | None) -> Manners:
    query = """
        select coalesce(own.mode, above.mode, 'mention') as mode, coalesce(own.listening, above.listening, false) as listening,
            own.mode is null and above.mode is not null as inherited
        from (select) one left join chat_options own on own.key = %s left join chat_options above on above.key = %s
    """
    return (await fetch(conn, Manners, query, [key, parent]))[0]


async def kept_out(conn: Connection, keys: list[str]) -> set[str]:
    """Those where an admin has told the bot to be off, or not to listen."""
    query = "select key from chat_options where key = any(%s) and (mode = 'off' or not listening)"
    return set(await fetch_column(conn, query, [keys]))


async def choose(conn: Connection, key: str, option: Option, value: object) -> None:
    statement = "insert into chat_options (key, {0}) values (%s, %s) on conflict (key) do update set {0} = excluded.{0}"
    await conn.execute(sql.SQL(statement).format(sql.Identifier(option)), [key, value])
