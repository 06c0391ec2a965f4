"""Signs of life from the workers and the scheduler, for the health checks."""

from collections.abc import Mapping

from remembot.base.health import Pulse
from remembot.db.pool import Connection, fetch_value
from remembot.jobs.claims import Claim
from remembot.jobs.dispatcher import JobHandler
from remembot.jobs.scheduler import Tick

PICK_UP_SECONDS = 60.0
_FULL_SECONDS = 3600
_TICK_SECONDS = 300


class WorkerWatch:
    """A worker is stuck if it leaves a job that it could take, or if it is full and none of its jobs ends."""

    def __init__(self, lane: str, concurrency: int) -> None:
        self.pulse = Pulse("idle", PICK_UP_SECONDS)
        self._lane = lane
        self._concurrency = concurrency
        self._running = 0
        self._moved = False
        self._waiting: int | None = None

    def watched(self, handlers: Mapping[str, JobHandler]) -> dict[str, JobHandler]:
        def counted(handler: JobHandler) -> JobHandler:
            async def handle(id: int, claim: Claim) -> None:
                self._running += 1
                self._moved = True
                try:
                    await handler(id, claim)
                finally:
                    self._running -= 1
                    self._moved = True

            return handle

        return {name: counted(handler) for name, handler in handlers.items()}

    async def check(self, conn: Connection) -> None:
        if self._moved:
            self._moved, self._waiting = False, None
            full = self._running >= self._concurrency
            self.pulse.beat("full" if full else "working", _FULL_SECONDS if full else PICK_UP_SECONDS)
        elif self._running < self._concurrency:
            waiting = await self._first_free_job(conn)
            if waiting is None:
                self.pulse.beat("working" if self._running else "idle", PICK_UP_SECONDS)
            elif waiting != self._waiting:
                self.pulse.beat("a job is waiting", PICK_UP_SECONDS)
            self._waiting = waiting

    async def _first_free_job(self, conn: Connection) -> int | None:
        id: int | None = await fetch_value(
            conn,
            """
            select min(id) from procrastinate_jobs job
            where queue_name = %s and status = 'todo' and coalesce(scheduled_at <= now(), true)
            and args -> 'crashes' is null and not exists (
                select from procrastinate_jobs
                where lock = job.lock and (status = 'doing' or (status = 'todo' and id < job.id))
            )
            """,
            [self._lane],
        )
        return id


def watched_tick(tick: Tick, seconds: float, pulse: Pulse) -> Tick:
    """A tick that hangs, keeps failing or is never called lets the pulse lapse."""

    async def run(conn: Connection) -> None:
        await tick(conn)
        pulse.beat("ticking", seconds + _TICK_SECONDS)

    return run
