"""Work that has failed and is waiting out a back-off, and cutting that wait short."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from remembot.db.pool import Pool, fetch, fetch_column, fetch_value
from remembot.jobs.inspection import FAILING, HASTENING
from remembot.jobs.queue import RESPOND, Queue
from remembot.service.operator.actions import Done
from remembot.service.watch import failed_turns
from remembot.service.watch.failed_turns import FailedTurn

SOURCES = ("job", "segment", "person")
_AGAIN = "again now. Whatever fails again stays on this list."
# What each kind of work is doing, and what its subject is the id of.
_KINDS = {
    RESPOND: ("Answering a message", "request"),
    "summarise": ("Summarising a conversation", "segment"),
    "consolidate": ("Making long-term memories", "chat"),
    "reconcile": ("Comparing facts", "person"),
    "offer": ("Asking whether to keep a fact", "person"),
    "embed": ("Embedding text", ""),
    "refresh": ("Refreshing web pages", ""),
    "tidy": ("Tidying up", ""),
    "backup": ("Making a backup", ""),
}

# A model's failure is noted on the segment or the fact, and its job ends. Any other is the job's own.
_FAILING = f"""
    select 'job' as source, * from ({FAILING}) jobs
    union all
    select 'segment', id, 'summarise', id, failures, last_at, due_at from segments where due_at is not null and failures > 0
    union all
    select 'person', person_id, 'reconcile', person_id, null, min(learned_at), min(reconcile_at) from memories
    where reconcile_at > now() group by person_id
"""


@dataclass(frozen=True)
class FailedWork:
    source: str
    """One of SOURCES. With `id`, it names what to retry."""
    id: int
    kind: str
    subject: int
    """The id that the work is about, as the log gives it. 0 if it is about nothing in particular."""
    tries: int | None
    since: datetime | None
    next_try: datetime

    @property
    def doing(self) -> str:
        return _KINDS.get(self.kind, (self.kind,))[0]

    @property
    def about(self) -> str:
        return f"{_KINDS.get(self.kind, ('id',))[-1]} {self.subject}" if self.subject else ""


class Failures:
    def __init__(self, pool: Pool, queue: Queue) -> None:
        self._pool = pool
        self._queue = queue

    async def count(self) -> int:
        async with self._pool.connection() as conn:
            return int(await fetch_value(conn, f"select count(*) from ({_FAILING}) failing"))

    async def first(self, limit: int) -> list[FailedWork]:
        """Replies, for which someone is waiting, and then the oldest."""
        query = f"select * from ({_FAILING}) failing order by kind <> '{RESPOND}', since, id limit %s"
        async with self._pool.connection() as conn:
            return await fetch(conn, FailedWork, query, [limit])

    async def turns(self, limit: int) -> list[FailedTurn]:
        """The latest that got no answer. They are not tried again: their senders were told."""
        async with self._pool.connection() as conn:
            return await failed_turns.latest(conn, limit)

    async def turn_count(self, within: timedelta) -> int:
        async with self._pool.connection() as conn:
            return await failed_turns.count(conn, within)

    async def retry_all(self) -> Done:
        count = await self.count()
        for source in SOURCES:
            await self._hasten(source, None)
        return Done(
            f"Trying {'the one job' if count == 1 else f'all {count:,} jobs'} {_AGAIN}"
            if count
            else "No job was waiting."
        )

    async def retry(self, source: str, id: int) -> Done:
        query = f"select * from ({_FAILING}) failing where source = %s and id = %s"
        async with self._pool.connection() as conn:
            found = await fetch(conn, FailedWork, query, [source, id])
        if not found:
            return Done("That job is no longer waiting: it is running, or has succeeded.")
        await self._hasten(source, id)
        work = found[0]
        return Done(f"Trying “{work.doing}”{f' ({work.about})' if work.about else ''} {_AGAIN}")

    async def _hasten(self, source: str, id: int | None) -> None:
        """None is all from that source. Work that has since succeeded is left alone."""
        task, query = _RETRIES[source]
        async with self._pool.connection() as conn:
            subjects = await fetch_column(conn, query, [id])
            if task:
                await self._queue.enqueue_once(conn, task, subjects)


# The job to start, and the query that makes the work due and returns that job's subjects.
_RETRIES = {
    "job": (None, HASTENING),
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
