"""Taking a job from the queue, and knowing whether it is still ours."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from procrastinate.jobs import Job
from psycopg import sql
from psycopg.rows import dict_row

from remembot.db.pool import Connection, fetch_value
from remembot.work.presence import Presence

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


async def take_next(conn: Connection, lanes: Iterable[str], worker_id: int, barred_from: int) -> Job | None:
    """The oldest job that is first in its lock's line."""
    cursor = conn.cursor(row_factory=dict_row)
    await cursor.execute(_taking(tuple(lanes), worker_id, barred_from))
    row = await cursor.fetchone()
    return Job.from_row(row) if row else None


@lru_cache
def _taking(lanes: tuple[str, ...], worker_id: int, barred_from: int) -> str:
    """procrastinate's own query searches the table for each job in a line that cannot move. This one passes
    over such a line with a hash lookup. It has no parameters, or PostgreSQL would plan it afresh every time.
    """
    query = sql.SQL(
        """
        update procrastinate_jobs set status = 'doing', worker_id = {worker} where id = (
            select id from procrastinate_jobs job
            where status = 'todo' and queue_name = any({lanes}) and case
                when lock in (
                    select lock from procrastinate_jobs where status in ('todo', 'doing')
                    and (status = 'doing' or scheduled_at > now() or (args -> 'crashes')::int >= {barred})
                ) then false
                else (scheduled_at > now()) is not true and not exists (
                    select from procrastinate_jobs where id < job.id and lock = job.lock and status in ('todo', 'doing')
                    offset 0
                )
            end
            order by priority desc, id limit 1 for update skip locked
        ) returning *
        """
    )
    return query.format(lanes=list(lanes), worker=worker_id, barred=barred_from).as_string()
