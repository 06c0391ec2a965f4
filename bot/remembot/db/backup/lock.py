"""Keeps a restore and the processes that use the database apart.

A process holds much that a restore makes false: prepared statements, its embedder's id, its worker rows, turns
under way. So it lets go of all of it and starts afresh, and the restore begins once every process has.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psycopg

from remembot.base.errors import SetupError
from remembot.db.pool import Connection, connect, fetch_value

log = logging.getLogger(__name__)

_LOCK = 0x72657374
_CHECK_SECONDS = 0.5
_PATIENCE_SECONDS = 30
_SHARE = f"select pg_try_advisory_lock_shared({_LOCK})"
_WANTED = f"""
    select exists (
        select from pg_locks where locktype = 'advisory' and (classid, objid) = (0, {_LOCK}) and not granted
        and database = (select oid from pg_database where datname = current_database())
    )
"""
# A restore makes every table anew, so this changes with each one.
_GENERATION = "select to_regclass('schema_migrations')::oid"


class RestoreBegan(SetupError):
    def __init__(self) -> None:
        super().__init__("A restore is replacing the database. Run this command again when it has finished.")


@asynccontextmanager
async def yielding_to_restore(url: str) -> AsyncIterator[None]:
    """Waits for a restore under way. A later one cancels the block, which then raises `RestoreBegan`."""
    user = asyncio.current_task()
    assert user
    share = _Share(url, await connect(url))
    try:
        await share.take()
        watcher = asyncio.create_task(share.cancel_when_wanted(user))
        try:
            yield
        except asyncio.CancelledError:
            if share.wanted and not user.uncancel():
                raise RestoreBegan from None
            raise
        finally:
            watcher.cancel()
            await asyncio.wait([watcher])
    finally:
        await share.conn.close()


class _Share:
    def __init__(self, url: str, conn: Connection) -> None:
        self._url = url
        self.conn = conn
        self.wanted = False
        self._generation: int | None = None

    async def take(self) -> None:
        if not await fetch_value(self.conn, _SHARE):
            log.warning("Waiting for a restore to finish")
            while not await fetch_value(self.conn, _SHARE):  # noqa: ASYNC110
                await asyncio.sleep(_CHECK_SECONDS)
        self._generation = await fetch_value(self.conn, _GENERATION)

    async def cancel_when_wanted(self, user: asyncio.Task[object]) -> None:
        while not self.wanted:
            await asyncio.sleep(_CHECK_SECONDS)
            with suppress(psycopg.OperationalError, SetupError):
                self.wanted = await self._is_wanted()
        user.cancel()

    async def _is_wanted(self) -> bool:
        if self.conn.closed:
            # The lock went with the connection, so a restore may have begun, or even ended, meanwhile.
            self.conn = await connect(self._url)
            if not await fetch_value(self.conn, _SHARE):
                return True
            if self._generation not in (None, await fetch_value(self.conn, _GENERATION)):
                return True
        self._generation = self._generation or await fetch_value(self.conn, _GENERATION)
        return bool(await fetch_value(self.conn, _WANTED))


async def exclude_others(conn: Connection) -> None:
    """Returns when every other process has let go of the database. They stay out until `conn` closes."""
    try:
        async with conn.transaction():
            await conn.execute(f"set local lock_timeout = '{_PATIENCE_SECONDS}s'")
            await conn.execute(f"select pg_advisory_lock({_LOCK})")
    except psycopg.errors.LockNotAvailable:
        raise SetupError(
            f"Another Remembot process did not let go of the database within {_PATIENCE_SECONDS} seconds. "
            "Stop it, or let the other restore finish."
        ) from None
