"""How the installation is doing, in counts."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from remembot.db.pool import Pool, fetch
from remembot.people.access import Access
from remembot.service.watch.alerts import reachable_owners
from remembot.service.watch.status import Status, StatusReader


@dataclass(frozen=True)
class Activity:
    start: datetime
    turns: int
    turn_seconds: float
    memory_hits: int
    tokens: int
    database_bytes: int | None

    @property
    def latency(self) -> float | None:
        """The mean, in seconds."""
        return self.turn_seconds / self.turns if self.turns else None

    @property
    def hit_rate(self) -> float | None:
        return self.memory_hits / self.turns if self.turns else None


@dataclass(frozen=True)
class Holdings:
    people: int
    chats: int
    messages: int
    memories: int
    documents: int
    unanswered: int


def combined(steps: list[Activity]) -> Activity:
    return Activity(
        steps[0].start,
        sum(step.turns for step in steps),
        sum(step.turn_seconds for step in steps),
        sum(step.memory_hits for step in steps),
        sum(step.tokens for step in steps),
        steps[-1].database_bytes,
    )


class Figures:
    def __init__(self, pool: Pool, status: StatusReader, access: Access) -> None:
        self._pool = pool
        self._status = status
        self._access = access

    async def status(self) -> Status:
        async with self._pool.connection() as conn:
            return await self._status.read(conn)

    async def owners_to_alert(self, status: Status) -> list[str]:
        async with self._pool.connection() as conn:
            return [
                owner.person_key for owner in await reachable_owners(conn, self._access, status.processes)
            ]

    async def activity(self, step: timedelta, count: int) -> list[Activity]:
        """Oldest first, quiet steps included. The last is still under way, and has the size of this moment."""
        query = """
            select start, coalesce(sum(turns), 0)::bigint as turns, coalesce(sum(turn_seconds), 0) as turn_seconds,
                coalesce(sum(memory_hits), 0)::bigint as memory_hits, coalesce(sum(tokens), 0)::bigint as tokens,
                case when start = latest then pg_database_size(current_database()) else max(database_bytes) end as database_bytes
            from date_bin(%(step)s, now(), 'epoch') latest
            cross join generate_series(latest - %(earlier)s, latest, %(step)s) start
            left join activity on hour >= start and hour < start + %(step)s
            group by start, latest order by start
        """
        async with self._pool.connection() as conn:
            return await fetch(conn, Activity, query, {"step": step, "earlier": step * (count - 1)})

    async def holdings(self) -> Holdings:
        query = """
            select (select count(*) from people) as people, (select count(*) from chats) as chats,
                (select count(*) from messages) as messages,
                (select count(*) from memories where superseded_by is null) as memories,
                (select count(*) from documents) as documents, (select count(*) from requests) as unanswered
        """
        async with self._pool.connection() as conn:
            return (await fetch(conn, Holdings, query))[0]
