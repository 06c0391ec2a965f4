"""One process at a time does a piece of work: the one whose database session holds its advisory lock."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress

import psycopg

from remembot.base.errors import SetupError
from remembot.db.pool import Connection, connect, fetch_value

log = logging.getLogger(__name__)

LEASE_SECONDS = 10.0
_CAMPAIGN_SECONDS = 0.5


async def lead(
    url: str, office: str, work: Callable[[], Coroutine[None, None, None]], on_standby: Callable[[], None]
) -> None:
    while True:
        conn = await _win(url, office, on_standby)
        working = asyncio.create_task(work())
        try:
            await _hold(conn, working)
            if working.done():
                return working.result()
        finally:
            working.cancel()
            try:
                await asyncio.wait([working])
            finally:
                await conn.close()
        log.warning("This process lost the lock of the %s, and stands by", office)
        on_standby()


async def _win(url: str, office: str, on_standby: Callable[[], None]) -> Connection:
    while True:
        with suppress(SetupError, psycopg.OperationalError):
            conn = await connect(url)
            try:
                # The server ends the session of a process that is frozen or cut off, which frees the lock.
                await conn.execute(
                    "select set_config('idle_session_timeout', %(ms)s, false), set_config('tcp_user_timeout', %(ms)s, false)",
                    {"ms": str(int(LEASE_SECONDS * 1000))},
                )
                query = "select pg_try_advisory_lock(hashtextextended(%s, 0))"
                while not await fetch_value(conn, query, [office]):
                    on_standby()
                    await asyncio.sleep(_CAMPAIGN_SECONDS)
            except BaseException:
                await conn.close()
                raise
            return conn
        await asyncio.sleep(_CAMPAIGN_SECONDS)


async def _hold(conn: Connection, working: asyncio.Task[None]) -> None:
    """Returns when the work ends, or when the lock may have gone to another."""
    while not (await asyncio.wait([working], timeout=LEASE_SECONDS / 5))[0]:
        renewal = asyncio.create_task(_renew(conn))
        try:
            # Not `asyncio.timeout`, which would go on to wait for a silent server to confirm the cancelling.
            await asyncio.wait([renewal], timeout=LEASE_SECONDS * 3 / 5)
            if not (renewal.done() and renewal.result()):
                return
        finally:
            renewal.cancel()


async def _renew(conn: Connection) -> bool:
    with suppress(psycopg.Error):
        await conn.execute("select")
        return True
    return False
