"""Work that has failed and is waiting out a back-off, and cutting that wait short."""

from dataclasses import dataclass
from datetime import datetime

from remembot.db.pool import Pool, fetch, fetch_column, fetch_value
from remembot.work.queue import RESPOND, Queue

SOURCES = ("job", "segment", "person")

# A model's failure is noted on the segment or the fact, and its job ends. Any other is the job's own.
_FAILING = f"""
    select 'job' as source, j.id, j.task_name::text as kind, (j.args ->> 'id')::bigint as subject, j.attempts as tries,
        coalesce(r.sent_at, (select min(at) from procrastinate_events where job_id = j.id)) as since,
        coalesce(j.scheduled_at, now()) as next_try
    from procrastinate_jobs j left join requests r on j.task_name = '{RESPOND}' and r.id = (j.args ->> 'id')::bigint
    where j.status = 'todo' and j.attempts > 0
    union all
    select 'segment', id, 'summarise', id, failures, last_at, due_at from segments where due_at is not null and failures > 0
    union all
    select 'person', person_id, 'reconcile', person_id, null, min(learned_at), min(reconcile_at) from memories
    where reconcile_at > now() group by person_id
"""


@dataclass(frozen=True)
class Failure:
    source: str
    """One of SOURCES. With `id`, it names what to retry."""
    id: int
    kind: str
    subject: int
    """The id that the work is about, as the log gives it. 0 if it is about nothing in particular."""
    tries: int | None
    since: datetime | None
    next_try: datetime


class Failures:
    def __init__(self, pool: Pool, queue: Queue) -> None:
        self._pool = pool
        self._queue = queue

    async def count(self) -> int:
        async with self._pool.connection() as conn:
            return int(await fetch_value(conn, f"select count(*) from ({_FAILING}) failing"))

    async def first(self, limit: int) -> list[Failure]:
        """Replies, for which someone is waiting, and then the oldest."""
        query = f"select * from ({_FAILING}) failing order by kind <> '{RESPOND}', since, id limit %s"
        async with self._pool.connection() as conn:
            return await fetch(conn, Failure, query, [limit])

    async def retry_all(self) -> None:
        for source in SOURCES:
            await self.retry(source, None)

    async def retry(self, source: str, id: int | None) -> None:
        """None is all from that source. Work that has since succeeded is left alone."""
        task, query = _RETRIES[source]
        async with self._pool.connection() as conn:
            subjects = await fetch_column(conn, query, [id])
            if task:
                await self._queue.enqueue_once(conn, task, subjects)


# The job to start, and the query that makes the work due and returns that job's subjects.
_RETRIES = {
    "job": (
        None,
        "update procrastinate_jobs set scheduled_at = now()"
        " where status = 'todo' and attempts > 0 and id = coalesce(%s::bigint, id) returning id",
    ),
    "segment": (
        "consolidate",
        "update segments set due_at = now()"
        " where due_at is not null and failures > 0 and id = coalesce(%s::bigint, id) returning chat_id",
    ),
    "person": (
        "reconcile",
        "update memories set reconcile_at = now()"
        " where reconcile_at > now() and person_id = coalesce(%s::bigint, person_id) returning person_id",
    ),
}
