"""Tells the owners in private, once, that something has been failing for a while, and once that it works again."""

from collections.abc import Callable, Sequence
from time import time

from remembot.base.condition import Dependency
from remembot.base.contract import Reply
from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.jobs.queue import post
from remembot.people.access import Access
from remembot.people.asker import Asker, load_asker
from remembot.service.processes import Process
from remembot.service.watch.status import Status, StatusReader

REVIEW_SECONDS: float = 10
PATIENCE_SECONDS: float = 180
# So that what comes and goes is one trouble, and what recovers together is one message.
SETTLING_SECONDS: float = 30

_LOCK = 0x616C657274


class Alerts:
    def __init__(self, status: StatusReader, access: Access) -> None:
        self._status = status
        self._access = access

    async def review(self, conn: Connection) -> None:
        """Any number of processes may. A message is queued in the transaction that notes it as told."""
        async with conn.transaction():
            if not await fetch_value(conn, "select pg_try_advisory_xact_lock(%s)", [_LOCK]):
                return
            status = await self._status.read(conn)
            if not any(process.alive for process in status.processes):
                return  # nobody has reported yet, which is not the same as nothing failing
            failing = {each.name: each for each in (*status.failing, *status.stuck)}
            untold = await _note(conn, list(failing.values()))
            # It must have been seen to fail at both ends of the wait: one failure and then silence is no outage.
            overdue = any((failing[name].seen_at or time()) - at >= PATIENCE_SECONDS for name, at in untold)
            if overdue and await self._tell(conn, status, _failure([failing[name] for name, _ in untold])):
                await conn.execute("update troubles set told = true")
            if mended := await _settled(conn):
                await self._tell(conn, status, lambda say: say("alert.mended", names=", ".join(mended)))

    async def _tell(self, conn: Connection, status: Status, message: Callable[[Words], str]) -> bool:
        owners = await reachable_owners(conn, self._access, status.processes)
        for owner in owners:
            await post(conn, owner, Reply(message(Words(owner.language))))
        return bool(owners)


async def reachable_owners(conn: Connection, access: Access, processes: Sequence[Process]) -> list[Asker]:
    """Those who have written to the bot in private, on a platform that it is serving."""
    rows = await fetch_rows(
        conn,
        """
        select p.id, c.id from people p join chats c on c.key = p.private_chat
        where p.key = any(%s) and c.lane || ' worker' = any(%s) order by p.id
        """,
        [await access.owners(conn), [name for each in processes if each.alive for name in each.parts]],
    )
    return [await load_asker(conn, *row) for row in rows]


async def _note(conn: Connection, failing: Sequence[Dependency]) -> list[tuple[str, float]]:
    """Returns those of which the owners have not been told, and when each began."""
    names = [each.name for each in failing]
    await conn.execute("delete from troubles where not told and name <> all(%s)", [names])
    await conn.execute(
        "update troubles set mended_at = now() where mended_at is null and name <> all(%s)", [names]
    )
    for each in failing:
        await conn.execute(
            """
            insert into troubles (name, cause, fix) values (%s, %s, %s)
            on conflict (name) do update set cause = excluded.cause, fix = excluded.fix, mended_at = null
            """,
            [each.name, each.summary, each.fix],
        )
    query = "select name, extract(epoch from since)::float8 from troubles where not told order by name"
    return await fetch_rows(conn, query)


async def _settled(conn: Connection) -> list[str]:
    query = """
        delete from troubles where mended_at is not null
        and (select max(mended_at) from troubles) <= now() - make_interval(secs => %s) returning name
    """
    return sorted(await fetch_column(conn, query, [SETTLING_SECONDS]))


def _failure(failing: Sequence[Dependency]) -> Callable[[Words], str]:
    lines = "\n".join(f"- **{each.name.capitalize()}**: {inline(each.advice, 600)}" for each in failing)
    return lambda say: say("alert.failing", troubles=lines)
