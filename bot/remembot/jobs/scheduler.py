"""When background work runs. Any number of processes may tick: the queue takes each job once."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from remembot.db.pool import Connection, Pool, is_passing

log = logging.getLogger(__name__)

Tick = Callable[[Connection], Awaitable[None]]
LONGEST_WAIT_SECONDS: float = 1
_LULL_SECONDS = 0.005
_BUSY_SHARE = 0.15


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


class Lulls:
    """Background work shares the event loop with turns, so each job starts in a lull between them."""

    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()

    async def wait(self) -> None:
        """Until this thread is idle. A turn that is waiting for its model does not count as work."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS), self._one_at_a_time:
                while await _busy_share() > _BUSY_SHARE:
                    pass


async def _busy_share() -> float:
    began, used = time.perf_counter(), time.thread_time()
    await asyncio.sleep(_LULL_SECONDS)
    return (time.thread_time() - used) / (time.perf_counter() - began)
