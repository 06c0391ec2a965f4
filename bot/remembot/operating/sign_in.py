"""One-time links, and the sessions that they open. Both are in the database, so any process honours them."""

import secrets
from datetime import timedelta

import psycopg

from remembot.db.pool import Connection, Pool, fetch_value
from remembot.privacy.access import digest
from remembot.text import clean

LINK_LIFE = timedelta(minutes=10)
SESSION_LIFE = timedelta(hours=12)


class DatabaseUnavailable(Exception):
    """Nobody can be recognised just now."""


async def issue_link(conn: Connection) -> str:
    """Returns the link's token."""
    return await _issue(conn, "console_links", LINK_LIFE)


async def sign_everyone_out(conn: Connection) -> None:
    await conn.execute("delete from console_links; delete from console_sessions")


class Sessions:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def link_works(self, token: str) -> bool:
        """Does not spend it."""
        return await self._is_live("console_links", token)

    async def open(self, link_token: str) -> str | None:
        """Spends the link, and returns the session's token."""
        query = "delete from console_links where digest = %s and expires_at > now() returning true"
        async with self._pool.connection() as conn, conn.transaction():
            if await fetch_value(conn, query, [digest(clean(link_token))]):
                return await _issue(conn, "console_sessions", SESSION_LIFE)
        return None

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


async def _issue(conn: Connection, table: str, life: timedelta) -> str:
    token = secrets.token_hex(24)
    await conn.execute(f"delete from {table} where expires_at <= now()")
    await conn.execute(f"insert into {table} values (%s, now() + %s)", [digest(token), life])
    return token
