"""The job queue, on procrastinate. Jobs carry ids, never text, and every job is safe to run twice."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import procrastinate
from procrastinate import jobs
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager, NotificationCallback
from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, Pool, fetch_value, patiently

log = logging.getLogger(__name__)

RESPOND = "respond"
BACKGROUND = "background"
HEARTBEAT_SECONDS = 2
SILENT_WORKER_SECONDS = 10

Handler = Callable[[int, int], Awaitable[None]]
"""Takes the id that the job carries, and the number of earlier attempts."""


class Queue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._connector = procrastinate.PsycopgConnector()
        self._manager = JobManager(self._connector)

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
        app.job_manager = manager = _SteadyJobManager(self._connector, self._pool)
        for name, handler in handlers.items():
            app.task(name=name, pass_context=True, retry=_Persist())(manager.as_task(handler))
        await app.run_worker_async(
            queues=lanes,
            concurrency=concurrency,
            delete_jobs="always",
            install_signal_handlers=False,
            shutdown_graceful_timeout=grace_seconds,
            fetch_job_polling_interval=1,  # only retries wait for this
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=3600,
        )
        raise RuntimeError("the worker stopped by itself")


async def interrupt_reply(conn: Connection, request_id: int) -> None:
    """Cancels the job in whichever worker runs it. Like any interrupted job, it is then run again."""
    await conn.execute(
        "update procrastinate_jobs set abort_requested = true where status = 'doing' and task_name = %s and args = %s",
        [RESPOND, Jsonb({"id": request_id})],
    )


async def rescue_stalled_jobs(conn: Connection) -> None:
    """A dead worker's job would hold its lock for ever. After a database restart the living get time to report."""
    await conn.execute(
        """
        update procrastinate_jobs job set status = 'todo', attempts = attempts + 1, worker_id = null, abort_requested = false
        where status = 'doing' and pg_postmaster_start_time() < now() - make_interval(secs => %(seconds)s)
        and not exists (
            select from procrastinate_workers
            where id = job.worker_id and last_heartbeat > now() - make_interval(secs => %(seconds)s)
        )
        """,
        {"seconds": SILENT_WORKER_SECONDS},
    )


class _Persist(procrastinate.BaseRetryStrategy):
    """Never gives up: a handler that wants to stop trying returns."""

    def get_retry_decision(self, *, exception: BaseException, job: jobs.Job) -> procrastinate.RetryDecision:
        interrupted = isinstance(exception, asyncio.CancelledError)
        return procrastinate.RetryDecision(
            retry_in={"seconds": 0 if interrupted else min(2 ** min(job.attempts, 6), 30)}
        )


class _SteadyJobManager(JobManager):
    """One worker's view of the queue. Unlike the stock one it

    - wakes the worker when a job ends and frees its lock, and loses no wake-up that comes during a fetch;
    - waits out a database outage, where an error would stop the worker and abandon its jobs;
    - settles only the jobs that are still its own, in case it was frozen and they have moved on.
    """

    def __init__(self, connector: procrastinate.PsycopgConnector, pool: Pool) -> None:
        super().__init__(connector)
        self._pool = pool
        self._notify_worker: NotificationCallback | None = None
        self._news = False
        self._running: set[int | None] = set()
        self._fetch_failed = False

    @staticmethod
    def as_task(handler: Handler) -> Callable[..., Awaitable[None]]:
        async def task(context: procrastinate.JobContext, id: int) -> None:
            await handler(id, context.job.attempts)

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
                await self._release_unclaimed(worker_id)
            while True:
                self._news = False
                if job := await super().fetch_job(queues, worker_id):
                    self._running.add(job.id)
                if job or not self._news:
                    return job
        except ConnectorException:
            self._fetch_failed = True
            return None

    async def _release_unclaimed(self, worker_id: int) -> None:
        """A fetch may have committed though its answer was lost."""
        await self._pool.check()
        await self.connector.execute_query_async(
            "update procrastinate_jobs set status = 'todo', abort_requested = false"
            " where status = 'doing' and worker_id = %(worker)s and id <> all(%(running)s::bigint[])",
            worker=worker_id,
            running=list(self._running),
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
        self._running.discard(job.id)
        if self._notify_worker:
            await self._notify_worker(channel="", notification={"type": "job_inserted", "job_id": 0})

    async def update_heartbeat(self, worker_id: int) -> None:
        # An insert, in case the row was pruned during a long freeze.
        query = """
            insert into procrastinate_workers (id) overriding system value values (%s)
            on conflict (id) do update set last_heartbeat = now()
        """
        await patiently(self._pool, lambda conn: conn.execute(query, [worker_id]))
