"""Watches this process's parts and its database, and reports both."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import psycopg
from prometheus_client import CollectorRegistry, Gauge

from remembot.base.condition import Dependency
from remembot.base.health import STARTING, Health, Pulse
from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.jobs.inspection import depths
from remembot.service.processes import REPORT_SECONDS, Registration

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2

Check = Callable[[Connection], Awaitable[object]]


class Monitor:
    def __init__(self, pool: Pool, dependencies: Callable[[], list[Dependency]] = list) -> None:
        self._pool = pool
        self._dependencies = dependencies
        self.pulses: dict[str, Pulse] = {}
        self.checks: list[Check] = []
        """Run with each report, for parts whose progress shows only in the database."""
        self.database = Health(True, "reachable")
        self._last_outage = -math.inf
        self._stopping = False
        self._probing: asyncio.Task[bool] | None = None

    def parts(self) -> dict[str, Health]:
        # Every part waits out a database outage, and a restart would not end one.
        excused_until = self._last_outage if self.database.ok else time.monotonic()
        parts = {name: pulse.health(excused_until) for name, pulse in self.pulses.items()}
        return parts | {"database": self.database}

    @property
    def healthy(self) -> bool:
        return all(part.ok for name, part in self.parts().items() if name != "database")

    @property
    def ready(self) -> bool:
        started = all(pulse.state != STARTING for pulse in self.pulses.values())
        return started and self.database.ok and self.healthy and not self._stopping

    async def probe(self) -> None:
        """Callers share one query, and do not wait for the cancelling of one that hangs."""
        if self._probing is None or self._probing.done():
            self._probing = asyncio.create_task(self._ping())
        done, _ = await asyncio.wait([self._probing], timeout=_PROBE_SECONDS)
        reached = any(ping.result() for ping in done)
        if not (reached and self.database.ok):
            self._last_outage = time.monotonic()
        self.database = Health(reached, "reachable" if reached else "unreachable")

    async def _ping(self) -> bool:
        with suppress(psycopg.Error):
            if not self.database.ok:
                await self._pool.check()
            async with self._pool.connection(timeout=_PROBE_SECONDS) as conn:
                await conn.execute("select")
            return True
        return False

    async def run(self, registration: Registration) -> None:
        reporting = None
        try:
            while True:
                await self.probe()
                if self.database.ok and (reporting is None or reporting.done()):
                    reporting = asyncio.create_task(self._report(registration))
                await asyncio.sleep(REPORT_SECONDS)
        finally:
            self._stopping = True
            for task in filter(None, (reporting, self._probing)):
                task.cancel()
            with suppress(psycopg.Error):
                async with self._pool.connection(timeout=1) as conn:
                    await registration.withdraw(conn)

    async def _report(self, registration: Registration) -> None:
        try:
            async with self._pool.connection() as conn:
                await registration.report(conn, self.parts(), self._dependencies())
                for check in self.checks:
                    await check(conn)
        except psycopg.OperationalError:
            log.debug("A report was skipped: the database is unavailable")


def health_metrics(parts: Mapping[str, Health]) -> CollectorRegistry:
    registry = CollectorRegistry()
    up = Gauge("remembot_up", "Whether a part of this process is healthy.", ["part"], registry=registry)
    for name, part in parts.items():
        up.labels(name).set(part.ok)
    return registry


async def installation_metrics(conn: Connection) -> CollectorRegistry:
    """Reads the queue and the catalogue, and no table that grows with use."""
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"remembot_{name}", about, labels, registry=registry)

    depth = gauge("queue_depth", "Jobs waiting or running.", "kind", "state")
    for kind, waiting, running in await depths(conn):
        depth.labels(kind, "waiting").set(waiting)
        depth.labels(kind, "running").set(running)
    gauge("queue_age_seconds", "Since the oldest unanswered message was sent.").set(
        await fetch_value(
            conn,
            "select greatest(extract(epoch from now() - min(sent_at)), 0) from requests"
            " where id not in (select request_id from backfills)",
        )
    )
    gauge("database_bytes", "The whole database.").set(
        await fetch_value(conn, "select pg_database_size(current_database())")
    )
    sizes = gauge("table_bytes", "A table with its indexes.", "table")
    rows = gauge("table_rows", "PostgreSQL's estimate.", "table")
    for table, size, count in await fetch_rows(
        conn,
        """
        select relname::text, coalesce(pg_total_relation_size(oid), 0), pg_stat_get_live_tuples(oid) from pg_class
        where relkind = 'r' and relnamespace = current_schema()::regnamespace
        """,
    ):
        sizes.labels(table).set(size)
        rows.labels(table).set(count)
    return registry
