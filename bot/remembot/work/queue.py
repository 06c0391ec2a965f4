"""The job queue, on procrastinate. Jobs carry ids, never text, and every job is safe to run twice."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import procrastinate
import psycopg
from procrastinate import jobs
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager, NotificationCallback
from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, Pool, fetch_value, is_passing, patiently
from remembot.work.claims import Claim, Suspects, take_next
from remembot.work.presence import Presence

log = logging.getLogger(__name__)

RESPOND = "respond"
BACKGROUND = "background"
POLL_SECONDS: float = 1
FIRST_RETRY_SECONDS: float = 1
_LONGEST_REPLY_RETRY_SECONDS = 30
_LONGEST_BACKGROUND_RETRY_SECONDS = 900

Handler = Callable[[int, Claim], Awaitable[None]]
"""Takes the id that the job carries. If it raises, the job is run again later."""


class Queue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._connector = procrastinate.PsycopgConnector()
        self._manager = JobManager(self._connector)
        self._suspect_replies = Suspects()

    async def enqueue(self, conn: Connection, task: str, id: int, *, lane: str, lock: str) -> None:
        """Joins the caller's transaction. Jobs that share a lock run one at a time, in order."""
        job = jobs.Job(queue=lane, lock=lock, queueing_lock=None, task_name=task, task_kwargs={"id": id})
        await self._manager.defer_job_async(job, connection=conn)

    async def enqueue_reply(
        self, conn: Connection, request_id: int, *, chat_id: int, lane: str, aside: bool = False
    ) -> None:
        """`aside` puts it in a second line for that chat, where slow work delays no turn."""
        await self.enqueue(
            conn, RESPOND, request_id, lane=lane, lock=f"{'aside' if aside else 'chat'}:{chat_id}"
        )

    async def enqueue_once(self, conn: Connection, task: str, id: int = 0) -> None:
        """Background work, unless the same is already waiting or running."""
        lock = f"{task}:{id}"
        async with conn.transaction():
            await conn.execute("select pg_advisory_xact_lock(hashtextextended(%s, 0))", [lock])
            query = (
                "select true from procrastinate_jobs where lock = %s and status in ('todo', 'doing') limit 1"
            )
            if not await fetch_value(conn, query, [lock]):
                await self.enqueue(conn, task, id, lane=BACKGROUND, lock=lock)

    async def work(
        self, lanes: Sequence[str], handlers: Mapping[str, Handler], *, concurrency: int, grace_seconds: float
    ) -> None:
        """Runs jobs until cancelled. Those still running after the grace period go back into the queue."""
        await self._connector.open_async(self._pool)
        app = procrastinate.App(connector=self._connector)
        presence = Presence(self._pool)
        suspects = Suspects() if BACKGROUND in lanes else self._suspect_replies
        app.job_manager = manager = _SteadyJobManager(self._connector, self._pool, presence, suspects)
        for name, handler in handlers.items():
            app.task(name=name, pass_context=True, retry=_Persist())(manager.as_task(handler))
        async with presence.kept():
            await app.run_worker_async(
                queues=lanes,
                concurrency=concurrency,
                delete_jobs="always",
                install_signal_handlers=False,
                shutdown_graceful_timeout=grace_seconds,
                fetch_job_polling_interval=POLL_SECONDS,  # only retries wait for this
            )
        raise RuntimeError("the worker stopped by itself")


async def interrupt_reply(conn: Connection, request_id: int) -> None:
    """Cancels the job in whichever worker runs it. Like any interrupted job, it is then run again."""
    await conn.execute(
        "update procrastinate_jobs set abort_requested = true where status = 'doing' and task_name = %s and args @> %s",
        [RESPOND, Jsonb({"id": request_id})],
    )


class _Persist(procrastinate.BaseRetryStrategy):
    """Never gives up: a handler that wants to stop trying returns."""

    def get_retry_decision(self, *, exception: BaseException, job: jobs.Job) -> procrastinate.RetryDecision:
        if isinstance(exception, asyncio.CancelledError):
            return procrastinate.RetryDecision(retry_in={"seconds": 0})
        longest = _LONGEST_REPLY_RETRY_SECONDS
        if job.queue == BACKGROUND and not is_passing(exception):
            log.error("The background job %s failed", job.lock, exc_info=exception)
            longest = _LONGEST_BACKGROUND_RETRY_SECONDS
        seconds = min(FIRST_RETRY_SECONDS * 2 ** min(job.attempts, 20), longest)
        return procrastinate.RetryDecision(retry_in={"milliseconds": int(seconds * 1000)})


class _SteadyJobManager(JobManager):
    """One worker's view of the queue. Unlike the stock one it

    - wakes the worker when a job ends and frees its lock, and loses no wake-up that comes during a fetch;
    - waits out a database outage, where an error would stop the worker and abandon its jobs;
    - settles only the jobs that are still its own, in case it was frozen and they have moved on;
    - leaves signs of life to `Presence`, which keeps them up while the worker shuts down.
    """

    def __init__(
        self, connector: procrastinate.PsycopgConnector, pool: Pool, presence: Presence, suspects: Suspects
    ) -> None:
        super().__init__(connector)
        self._pool = pool
        self._presence = presence
        self._suspects = suspects
        self._notify_worker: NotificationCallback | None = None
        self._news = False
        self._claims: dict[tuple[int | None, int], Claim] = {}
        self._fetch_failed = False

    def as_task(self, handler: Handler) -> Callable[..., Awaitable[None]]:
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
        try:
            if self._fetch_failed:
                await self._release_unclaimed()
            while self._presence.fresh:
                self._news = False
                job = await self._claim(queues or ())
                if job or not self._news:
                    return job
        except psycopg.Error as error:
            # A broken constraint means that another worker was quicker, or that this one was taken for dead.
            if not is_passing(error) and not isinstance(error, psycopg.IntegrityError):
                raise
            self._fetch_failed = True
        return None

    async def _claim(self, lanes: Iterable[str]) -> jobs.Job | None:
        presence, suspects, term = self._presence, self._suspects, self._presence.term
        async with suspects.admitting, self._pool.connection() as conn:
            if job := await take_next(conn, lanes, presence.worker_id, suspects.barred_from):
                self._claims[job.id, job.attempts] = claim = Claim(job, presence, term)
                suspects.running[claim.crashes] += 1
        return job

    async def _release_unclaimed(self) -> None:
        """A fetch may have committed though its answer was lost."""
        await self._pool.check()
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
        await self._settle(job, "delete from procrastinate_jobs")

    async def retry_job(
        self,
        job: jobs.Job,
        retry_at: datetime | None = None,
        priority: int | None = None,
        queue: str | None = None,
        lock: str | None = None,
    ) -> None:
        change = (
            "set status = 'todo', attempts = attempts + 1, scheduled_at = %(at)s, abort_requested = false"
        )
        await self._settle(job, f"update procrastinate_jobs {change}", at=retry_at)

    async def _settle(self, job: jobs.Job, statement: str, **params: Any) -> None:
        query = f"{statement} where id = %(id)s and status = 'doing' and attempts = %(attempts)s"
        params |= {"id": job.id, "attempts": job.attempts}
        await patiently(self._pool, lambda conn: conn.execute(query, params))
        self._suspects.running[self._claims.pop((job.id, job.attempts)).crashes] -= 1
        if self._notify_worker:
            await self._notify_worker(channel="", notification={"type": "job_inserted", "job_id": 0})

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
        pass

    async def prune_stalled_workers(self, seconds_since_heartbeat: float) -> list[int]:
        return []
