"""One worker's view of the queue: it hands jobs to procrastinate's worker, and settles them."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import datetime

import procrastinate
import psycopg
from procrastinate import jobs
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager, NotificationCallback

from remembot.db.pool import Pool, drop_if_read_only, is_passing, patiently
from remembot.db.steps import Step, run_steps
from remembot.jobs.claims import Claim, Suspects, take_next
from remembot.jobs.presence import Presence

JobHandler = Callable[[int, Claim], Awaitable[None]]
"""Takes the id that the job carries. If it raises, the job is run again later."""

# Few enough to leave other workers their share of a backlog.
_JOBS_PER_FETCH = 16


class Dispatcher(JobManager):
    """Unlike the stock manager it

    - takes several jobs at a time, and does not ask again when it knows that none is waiting;
    - wakes the worker when a job ends and frees its lock, and loses no wake-up that comes during a fetch;
    - waits out a database outage, where an error would stop the worker and abandon its jobs;
    - settles only the jobs that are still its own, in case it was frozen and they have moved on;
    - leaves signs of life to `Presence`, which keeps them up while the worker shuts down.
    """

    def __init__(
        self,
        connector: procrastinate.PsycopgConnector,
        pool: Pool,
        presence: Presence,
        suspects: Suspects,
        concurrency: int,
    ) -> None:
        super().__init__(connector)
        self._pool = pool
        self._presence = presence
        self._suspects = suspects
        self._concurrency = concurrency
        self._notify_worker: NotificationCallback | None = None
        self._claims: dict[tuple[int | None, int], Claim] = {}
        self._unstarted = deque[jobs.Job]()
        self._news = False
        self._others_wait = True
        """As of the last fetch. A job that comes later brings news, and so another fetch."""
        self._just_fetched = False
        self._fetch_failed = False

    def as_task(self, handler: JobHandler) -> Callable[..., Awaitable[None]]:
        async def task(context: procrastinate.JobContext, id: int, **_: object) -> None:
            await handler(id, self._claims[context.job.id, context.job.attempts])

        return task

    async def listen_for_jobs(
        self, *, on_notification: NotificationCallback, queues: Iterable[str] | None = None
    ) -> None:
        async def note(*, channel: str, notification: jobs.Notification) -> None:
            self._news = True
            await on_notification(channel=channel, notification=notification)

        self._notify_worker = note
        while True:
            try:
                await super().listen_for_jobs(on_notification=note, queues=queues)
            except ConnectorException:
                await asyncio.sleep(0.5)

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> jobs.Job | None:
        if not self._unstarted and (self._news or self._others_wait or not self._just_fetched):
            await self._fetch(queues or ())
        self._just_fetched = bool(self._unstarted)
        return self._unstarted.popleft() if self._unstarted else None

    async def _fetch(self, lanes: Iterable[str]) -> None:
        try:
            if self._fetch_failed:
                await self._pool.check()
                await self._release_unclaimed()
            while self._presence.fresh:
                self._news, self._others_wait = False, True
                await self._claim(lanes)
                if self._unstarted or not self._news:
                    return
        except psycopg.Error as error:
            # A broken constraint means that another worker was quicker, or that this one was taken for dead.
            if not is_passing(error) and not isinstance(error, psycopg.IntegrityError):
                raise
            await drop_if_read_only(self._pool, error)
            self._fetch_failed = True

    async def _claim(self, lanes: Iterable[str]) -> None:
        presence, suspects, term = self._presence, self._suspects, self._presence.term
        most = min(self._concurrency - len(self._claims), _JOBS_PER_FETCH)
        async with suspects.admitting, self._pool.connection() as conn:
            taken, self._others_wait = await take_next(
                conn, lanes, presence.worker_id, suspects.barred_from, most
            )
            for job in taken:
                self._claims[job.id, job.attempts] = claim = Claim(job, presence, term)
                suspects.running[claim.crashes] += 1
            self._unstarted += taken

    async def _release_unclaimed(self) -> None:
        """A fetch may have committed though its answer was lost."""
        async with self._pool.connection() as conn:
            await conn.execute(
                """
                update procrastinate_jobs set status = 'todo', abort_requested = false
                where status = 'doing' and worker_id = %s
                and (id, attempts) not in (select * from unnest(%s::bigint[], %s::int[]))
                """,
                [self._presence.worker_id, [id for id, _ in self._claims], [n for _, n in self._claims]],
            )
        self._fetch_failed = False

    async def finish_job(self, job: jobs.Job, status: jobs.Status, delete_job: bool) -> None:
        claim = self._claims[job.id, job.attempts]
        await self._settle(job, None if claim.ended else claim.ending())
        if self._others_wait:
            await self._wake()

    async def retry_job(
        self,
        job: jobs.Job,
        retry_at: datetime | None = None,
        priority: int | None = None,
        queue: str | None = None,
        lock: str | None = None,
    ) -> None:
        await self._settle(job, self._claims[job.id, job.attempts].postponing(retry_at))
        await self._wake()

    async def _settle(self, job: jobs.Job, step: Step | None) -> None:
        try:
            if step:
                await patiently(self._pool, lambda conn: run_steps(conn, step))
        finally:
            self._drop(job)

    async def _wake(self) -> None:
        if self._notify_worker:
            await self._notify_worker(channel="", notification={"type": "job_inserted", "job_id": 0})

    def _drop(self, job: jobs.Job) -> None:
        self._suspects.running[self._claims.pop((job.id, job.attempts)).crashes] -= 1

    async def list_jobs_to_abort_async(self, queue: str | None = None) -> Iterable[int]:
        try:
            return await super().list_jobs_to_abort_async(queue)
        except ConnectorException:
            return ()

    async def register_worker(self) -> int:
        return self._presence.worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        pass

    async def unregister_worker(self, worker_id: int) -> None:
        """Hands back what was taken and never started, which would otherwise count as having crashed."""
        if self._unstarted:
            while self._unstarted:
                self._drop(self._unstarted.pop())
            with suppress(psycopg.Error):
                await self._release_unclaimed()

    async def prune_stalled_workers(self, seconds_since_heartbeat: float) -> list[int]:
        return []
