"""Notices what is due and enqueues it. Any number of processes may tick: the queue takes each job once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from remembot.db.pool import Connection, Pool, is_passing

log = logging.getLogger(__name__)

Tick = Callable[[Connection], Awaitable[None]]


async def run_scheduler(pool: Pool, ticks: dict[Tick, float]) -> None:
    """Calls each tick at once and then every so many seconds, until cancelled."""
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for tick, seconds in ticks.items():
        scheduler.add_job(
            _run, "interval", seconds=seconds, args=[pool, tick], next_run_time=datetime.now(UTC)
        )
    scheduler.start()
    try:
        await asyncio.Event().wait()
    finally:
        scheduler.shutdown(wait=False)
        await asyncio.sleep(0)  # the shutdown is itself scheduled on the loop


async def _run(pool: Pool, tick: Tick) -> None:
    try:
        async with pool.connection() as conn:
            await tick(conn)
    except asyncio.CancelledError:
        return  # APScheduler would log a shutdown as the job's failure
    except Exception as error:
        if not is_passing(error):
            raise
        log.debug("A tick was skipped: the database is unavailable")
