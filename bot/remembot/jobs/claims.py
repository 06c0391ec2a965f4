"""Taking a job from the queue, and knowing whether it is still ours."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from procrastinate.jobs import Job
from psycopg import sql
from psycopg.rows import dict_row

from remembot.db.pool import Connection, fetch_value
from remembot.db.steps import Step
from remembot.jobs.presence import Presence

# A crash casts suspicion on every job that was running. The more crashes a job has been in, the fewer such
# jobs run beside it, until the one to blame dies alone. These are (crashes, jobs at once).
_SUSPECTS_AT_ONCE = ((2, 16), (3, 1))
_ANY_NUMBER = 2**31 - 1


class ClaimLost(Exception):
    """This worker was taken for dead, and the job has moved on."""


@dataclass
class Claim:
    """One attempt at a job."""

    job: Job
    presence: Presence
    term: int
    """The worker's term in which the job was last known to be ours."""
    ended: bool = False
    """Whether the handler has run `ending` itself, along with its own last write."""

    @property
    def crashes(self) -> int:
        """How many workers have died or frozen while they ran it."""
        crashes = self.job.task_kwargs.get("crashes", 0)
        assert isinstance(crashes, int)
        return crashes

    @property
    def certain(self) -> bool:
        return self.presence.fresh and self.term == self.presence.term

    async def confirm(self) -> None:
        """Raises `ClaimLost`. It asks the database only if the worker has been silent."""
        while not self.certain:
            await self.presence.when_fresh(self._renew)

    async def _renew(self, conn: Connection) -> None:
        term = self.presence.term
        query = "select true from procrastinate_jobs where (id, attempts, worker_id, status) = (%s, %s, %s, 'doing')"
        if not await fetch_value(conn, query, [self.job.id, self.job.attempts, self.presence.worker_id]):
            raise ClaimLost
        self.term = term

    def ending(self, provided: Step | None = None) -> Step:
        using = f" using (select from {provided.gives}) provided" if provided else ""
        return self._settling(f"delete from procrastinate_jobs{using}")

    def postponing(self, until: datetime | None) -> Step:
        change = "status = 'todo', attempts = attempts + 1, scheduled_at = %(until)s, abort_requested = false"
        return self._settling(f"update procrastinate_jobs set {change}", until=until)

    def _settling(self, change: str, **params: object) -> Step:
        return Step(
            f"settled as ({change} where id = %(id)s and status = 'doing' and attempts = %(attempts)s)",
            params | {"id": self.job.id, "attempts": self.job.attempts},
        )


class Suspects:
    """Counts a process's running jobs by the crashes they have been in."""

    def __init__(self) -> None:
        self.running = Counter[int]()
        self.admitting = asyncio.Lock()

    @property
    def barred_from(self) -> int:
        """There is no room for a job with this many crashes."""
        for crashes, room in _SUSPECTS_AT_ONCE:
            if sum(count for level, count in self.running.items() if level >= crashes) >= room:
                return crashes
        return _ANY_NUMBER


async def take_next(
    conn: Connection, lanes: Iterable[str], worker_id: int, barred_from: int, most: int
) -> tuple[list[Job], bool]:
    """The oldest jobs that are first in their locks' lines, and whether any others wait.

    Only one of them has been in a crash, so that `barred_from` is reckoned afresh for each such job.
    """
    cursor = conn.cursor(row_factory=dict_row, binary=True)
    await cursor.execute(_taking(tuple(lanes), worker_id, barred_from, most), prepare=True)
    rows = await cursor.fetchall()
    return [Job.from_row(row) for row in rows if row["id"]], rows[0]["others_wait"]


@lru_cache
def _taking(lanes: tuple[str, ...], worker_id: int, barred_from: int, most: int) -> bytes:
    """procrastinate's own query searches the table for each job in a line that cannot move. This one passes
    over such a line with a hash lookup. It has no parameters, so that its plan suits these values.
    """
    query = sql.SQL(
        """
        with free as (
            select id, args ? 'crashes' as suspect from procrastinate_jobs job
            where status = 'todo' and queue_name = any({lanes}) and case
                when lock in (
                    select lock from procrastinate_jobs where status in ('todo', 'doing') and queue_name = any({lanes})
                    and (status = 'doing' or scheduled_at > now() or (args -> 'crashes')::int >= {barred})
                ) then false
                else (scheduled_at > now()) is not true and not exists (
                    select from procrastinate_jobs where id < job.id and lock = job.lock and status in ('todo', 'doing')
                    offset 0
                )
            end
            order by priority desc, id limit {most} for update skip locked
        ), taken as (
            update procrastinate_jobs set status = 'doing', worker_id = {worker} where id = any(array(
                select id from free where not suspect or id = (select min(id) from free where suspect)
            )) returning *
        )
        select * from (
            select exists (
                select from procrastinate_jobs
                where status = 'todo' and queue_name = any({lanes}) and id not in (select id from taken)
            ) as others_wait
        ) rest left join taken on true order by id
        """
    )
    return query.format(lanes=list(lanes), worker=worker_id, barred=barred_from, most=most).as_bytes()
