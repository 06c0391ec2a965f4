"""One-time links, and the sessions that they open. Both are in the database, so any process honours them."""

import hmac
import secrets
from datetime import timedelta

import psycopg

from remembot.base.text import clean
from remembot.db.pool import Connection, Pool, fetch_value
from remembot.people.access import digest

LINK_LIFE = timedelta(minutes=10)
SESSION_LIFE = timedelta(hours=12)
_REPEAT = timedelta(minutes=1)


class DatabaseUnavailable(Exception):
    """Nobody can be recognised just now."""


async def issue_link(conn: Connection) -> str:
    """Returns the link's token."""
    return await _issue(conn, "console_links", LINK_LIFE, secrets.token_hex(24))


async def sign_everyone_out(conn: Connection) -> None:
    await conn.execute("delete from console_links; delete from console_sessions")


async def drop_ended_sessions(conn: Connection) -> None:
    await conn.execute("delete from console_sessions where expires_at <= now()")


class Sessions:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def link_works(self, token: str) -> bool:
        """Does not spend it."""
        return await self._is_live("console_links", token)

    async def open(self, link_token: str, page: str) -> str | None:
        """Spends the link, and returns the session's token.

        `page` is a secret of the page whose button was pressed. A second press there gets the same session,
        because the browser has dropped the answer to the first.
        """
        token = hmac.new(
            clean(link_token).encode(), (page or secrets.token_hex()).encode(), "sha256"
        ).hexdigest()
        spend = "delete from console_links where digest = %s and expires_at > now() returning true"
        just_opened = "select true from console_sessions where digest = %s and opened_at > now() - %s"
        async with self._pool.connection() as conn, conn.transaction():
            if await fetch_value(conn, spend, [digest(clean(link_token))]):
                return await _issue(conn, "console_sessions", SESSION_LIFE, token)
            return token if await fetch_value(conn, just_opened, [digest(token), _REPEAT]) else None

    async def is_open(self, token: str) -> bool:
        return await self._is_live("console_sessions", token)

    async def close(self, token: str) -> None:
        async with self._pool.connection() as conn:
            await conn.execute("delete from console_sessions where digest = %s", [digest(clean(token))])

    async def _is_live(self, table: str, token: str) -> bool:
        query = f"select true from {table} where digest = %s and expires_at > now()"
        try:
            async with self._pool.connection() as conn:
                return bool(await fetch_value(conn, query, [digest(clean(token))]))
        except psycopg.OperationalError:
            raise DatabaseUnavailable from None


async def _issue(conn: Connection, table: str, life: timedelta, token: str) -> str:
    await conn.execute(f"delete from {table} where expires_at <= now()")
    await conn.execute(f"insert into {table} values (%s, now() + %s)", [digest(token), life])
    return token
