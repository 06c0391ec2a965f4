"""The job queue, on procrastinate. Jobs carry ids, never text, and every job is safe to run twice."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import procrastinate
from procrastinate import jobs
from procrastinate.manager import JobManager

from remembot.base.contract import Reply
from remembot.db.pool import Connection, Pool, fetch_column, is_passing
from remembot.db.steps import Step, run_steps
from remembot.jobs.claims import Suspects
from remembot.jobs.dispatcher import Dispatcher, JobHandler
from remembot.jobs.presence import Presence
from remembot.jobs.requests import adding_unasked
from remembot.people.asker import Asker

log = logging.getLogger(__name__)

Line = Literal["chat", "aside", "backfill"]
"""A chat's jobs run in order within each. Slow work has a line of its own, where it delays no turn."""

RESPOND = "respond"
BACKGROUND = "background"
POLL_SECONDS: float = 1
FIRST_RETRY_SECONDS: float = 1
_LONGEST_REPLY_RETRY_SECONDS = 30
_LONGEST_BACKGROUND_RETRY_SECONDS = 900


class Queue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._connector = procrastinate.PsycopgConnector()
        self._manager = JobManager(self._connector)
        self._suspect_replies = Suspects()

    async def enqueue_once(self, conn: Connection, task: str, ids: Iterable[int] = (0,)) -> None:
        """Background work for each id, unless the same is already waiting or running."""
        if not (locks := {f"{task}:{id}": id for id in ids}):
            return
        async with conn.transaction():
            await conn.execute("select pg_advisory_xact_lock(hashtextextended(%s, 0))", [task])
            query = "select lock from procrastinate_jobs where task_name = %s and status in ('todo', 'doing')"
            queued = set(await fetch_column(conn, query, [task]))
            new = [
                jobs.Job(
                    queue=BACKGROUND, lock=lock, queueing_lock=None, task_name=task, task_kwargs={"id": id}
                )
                for lock, id in locks.items()
                if lock not in queued
            ]
            if new:
                await self._manager.batch_defer_jobs_async(new, connection=conn)

    async def work(
        self,
        lanes: Sequence[str],
        handlers: Mapping[str, JobHandler],
        *,
        concurrency: int,
        grace_seconds: float,
    ) -> None:
        """Runs jobs until cancelled. Those still running after the grace period go back into the queue."""
        await self._connector.open_async(self._pool)
        app = procrastinate.App(connector=self._connector)
        presence = Presence(self._pool)
        suspects = Suspects() if BACKGROUND in lanes else self._suspect_replies
        app.job_manager = dispatcher = Dispatcher(
            self._connector, self._pool, presence, suspects, concurrency
        )
        for name, handler in handlers.items():
            app.task(name=name, pass_context=True, retry=_Persist())(dispatcher.as_task(handler))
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


def enqueuing_reply(request: Step, lane: str, *, line: Line = "chat") -> Step:
    return Step(
        f"""job as (
            insert into procrastinate_jobs (queue_name, task_name, lock, args)
            select %(lane)s, '{RESPOND}', %(line)s::text || chat_id, jsonb_build_object('id', id) from {request.gives}
        )""",
        {"lane": lane, "line": f"{line}:"},
    )


def enqueuing_reminders(requests: Step) -> Step:
    """In a line of their own, so that no turn delays one nor one a turn, and ahead of any backlog."""
    return Step(
        f"""job as (
            insert into procrastinate_jobs (queue_name, task_name, lock, args, priority)
            select c.lane, '{RESPOND}', 'reminder:' || c.id, jsonb_build_object('id', r.id), 1
            from {requests.gives} r join chats c on c.id = r.chat_id order by r.id
        )""",
        {},
    )


async def interrupt_reply(conn: Connection, request_id: int) -> None:
    """Cancels the job in whichever worker runs it. Like any interrupted job, it is then run again."""
    await conn.execute(
        """
        update procrastinate_jobs set abort_requested = true where status = 'doing' and task_name = %(task)s
        and args @> jsonb_build_object('id', coalesce((select turn from fragments where message_id = %(id)s), %(id)s))
        """,
        {"task": RESPOND, "id": request_id},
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


async def post(conn: Connection, to: Asker, reply: Reply, route: Mapping[str, str] = {}) -> int:
    """Lets the bot speak first, as surely as it replies, in the caller's transaction. Returns the request's id."""
    return await enqueue(conn, to, adding_unasked(to, reply, route))


async def enqueue(conn: Connection, asker: Asker, request: Step, *, line: Line = "chat") -> int:
    assert asker.lane, "the bot has never been in that chat"
    job = enqueuing_reply(request, asker.lane, line=line)
    ((id,),) = await run_steps(conn, request, job, select=f"id from {request.gives}")
    return int(id)
