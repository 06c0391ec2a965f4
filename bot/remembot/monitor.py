"""Watches this process's parts and its database, and reports both."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import psycopg

from remembot.db.pool import Connection, Pool
from remembot.health import STARTING, Health, Pulse
from remembot.processes import REPORT_SECONDS, Registration

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2

Check = Callable[[Connection], Awaitable[object]]


class Monitor:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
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
                await registration.report(conn, self.parts())
                for check in self.checks:
                    await check(conn)
        except psycopg.OperationalError:
            log.debug("A report was skipped: the database is unavailable")
