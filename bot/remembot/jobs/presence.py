"""Which workers are alive, and taking back the jobs of those that are not.

A worker keeps a connection of its own, on which it holds an advisory lock and reports every second. Nobody
takes its jobs within `GONE_SECONDS` of a report, so for a little less than that it may act without asking.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

import psycopg

from remembot.db.pool import (
    Connection,
    Pool,
    connect_beside,
    fetch_column,
    fetch_value,
    is_passing,
    patiently,
)

log = logging.getLogger(__name__)

T = TypeVar("T")

HEARTBEAT_SECONDS: float = 1
GONE_SECONDS: float = 4
"""How long a worker may be silent once its connection has closed."""
FROZEN_SECONDS: float = 15
"""How long while it is still connected, and so perhaps only overloaded."""
RECONNECT_SECONDS: float = 10
"""How long everyone has to report back after a database outage."""

_LEASE_SHARE = 0.75
_LOCK_CLASS = 0x776F726B
_CONNECTED = f"""
    select objid::bigint as id, pid from pg_locks
    where locktype = 'advisory' and classid = {_LOCK_CLASS} and objsubid = 2 and granted
    and database = (select oid from pg_database where datname = current_database())
"""


class Presence:
    """One worker's sign of life."""

    def __init__(self, pool: Pool) -> None:
        self.worker_id = 0
        self.term = 0
        """Goes up whenever the worker is back from a silence in which it may have lost jobs."""
        self._pool = pool
        self._conn: Connection | None = None
        self._reported_at = 0.0
        self._reported = asyncio.Event()
        self._lapse: asyncio.TimerHandle | None = None
        self._lapse_callbacks: set[Callable[[], None]] = set()

    @property
    def fresh(self) -> bool:
        # The wall clock, because the monotonic one stands still while a machine is suspended.
        return 0 <= time.time() - self._reported_at < GONE_SECONDS * _LEASE_SHARE

    @contextmanager
    def on_lapse(self, callback: Callable[[], None]) -> Iterator[None]:
        """After a freeze it is called before any sleeping task goes on."""
        self._lapse_callbacks.add(callback)
        try:
            yield
        finally:
            self._lapse_callbacks.discard(callback)

    async def when_fresh(self, action: Callable[[Connection], Awaitable[T]]) -> T:
        """Runs a read on the worker's own connection, waiting out an outage."""
        while True:
            if self._conn and self.fresh:
                try:
                    return await action(self._conn)
                except psycopg.Error as error:
                    if not is_passing(error):
                        raise
            self._reported.clear()
            await self._reported.wait()

    async def promptly(self, action: Callable[[Connection], Awaitable[T]]) -> T:
        """Like `patiently`, but does not queue for the pool if the worker's own connection is free."""
        if self._conn and not self._conn.lock.locked():
            with suppress(psycopg.Error):
                return await action(self._conn)
        return await patiently(self._pool, action)

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        register = "insert into procrastinate_workers default values returning id"
        self.worker_id = await patiently(self._pool, lambda conn: fetch_value(conn, register))
        keeper = asyncio.create_task(self._keep())
        try:
            await self._reported.wait()
            yield
        finally:
            keeper.cancel()
            await asyncio.wait([keeper])
            if self._lapse:
                self._lapse.cancel()
            with suppress(psycopg.Error):
                async with self._pool.connection(timeout=1) as conn:
                    await conn.execute("delete from procrastinate_workers where id = %s", [self.worker_id])

    async def _keep(self) -> None:
        truce: float = 0
        while True:
            try:
                async with await connect_beside(self._pool) as conn:
                    await self._attend(conn, judge_from=time.monotonic() + truce)
            except Exception as error:
                if not is_passing(error):
                    log.exception("A worker could not report that it is alive")
                    await asyncio.sleep(HEARTBEAT_SECONDS)
            finally:
                self._conn = None
            truce = RECONNECT_SECONDS
            await asyncio.sleep(HEARTBEAT_SECONDS / 4)

    async def _attend(self, conn: Connection, judge_from: float) -> None:
        # Nothing on this connection may hold up the next report.
        await conn.execute("set lock_timeout = '500ms'")
        await self._report(conn)
        # Shared, since a connection that broke on our side may linger on the server's.
        await conn.execute("select pg_advisory_lock_shared(%s, %s::int)", [_LOCK_CLASS, self.worker_id])
        while True:
            with suppress(psycopg.errors.LockNotAvailable):
                if time.monotonic() >= judge_from:
                    await _rescue(conn)
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await self._report(conn)

    async def _report(self, conn: Connection) -> None:
        began = time.time()
        # An insert, in case the worker was given up for dead.
        query = """
            insert into procrastinate_workers (id) overriding system value values (%s)
            on conflict (id) do update set last_heartbeat = now()
        """
        await conn.execute(query, [self.worker_id])
        if not self.fresh:
            self.term += 1
        self._conn, self._reported_at = conn, began
        self._reported.set()
        if self._lapse:
            self._lapse.cancel()
        left = began + GONE_SECONDS * _LEASE_SHARE - time.time()
        self._lapse = asyncio.get_running_loop().call_later(left, self._announce_lapse)

    def _announce_lapse(self) -> None:
        for callback in self._lapse_callbacks:
            callback()


async def _rescue(conn: Connection) -> None:
    """A dead worker's jobs would hold their locks for ever, and a frozen one's transactions their rows."""
    limits = {"gone": GONE_SECONDS, "frozen": FROZEN_SECONDS, "reconnect": RECONNECT_SECONDS}
    silent = "last_heartbeat < now() - make_interval(secs => %(gone)s)"
    orphaned = "status = 'doing' and worker_id is null"
    anything_amiss = f"""
        select exists (select from procrastinate_workers where {silent})
        or exists (select from procrastinate_jobs where {orphaned})
    """
    if not await fetch_value(conn, anything_amiss, limits):
        return
    # All of a process's connections go by one name.
    await conn.execute(
        f"""
        select pg_terminate_backend(pid) from pg_stat_activity
        where usename = current_user and application_name <> current_setting('application_name')
        and application_name in (
            select application_name from procrastinate_workers join ({_CONNECTED}) connected using (id)
            join pg_stat_activity using (pid)
            where last_heartbeat < now() - make_interval(secs => %(frozen)s) and application_name like 'remembot %%'
        )
        """,
        limits,
    )
    # Their jobs become orphans.
    await conn.execute(
        f"""
        delete from procrastinate_workers
        where {silent} and pg_postmaster_start_time() < now() - make_interval(secs => %(reconnect)s) and (
            last_heartbeat < now() - make_interval(secs => %(frozen)s)
            or id not in (select id from ({_CONNECTED}) connected)
        )
        """,
        limits,
    )
    # Nobody is waiting for background work, so a job that may be what kills workers can stand back.
    rescued = await fetch_column(
        conn,
        f"""
        update procrastinate_jobs set status = 'todo', attempts = attempts + 1, abort_requested = false,
            args = args || jsonb_build_object('crashes', coalesce((args -> 'crashes')::int, 0) + 1),
            scheduled_at = case when queue_name = 'background'
                then now() + interval '1 minute' * 2 ^ least((args -> 'crashes')::int - 1, 6) * (args ? 'crashes')::int
            end
        where {orphaned} returning id
        """,
    )
    if rescued:
        log.warning("A worker died or froze. Its %d jobs are back in the queue", len(rescued))
