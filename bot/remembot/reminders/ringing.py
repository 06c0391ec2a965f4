"""Turns each reminder that is due into a request, which is then delivered as surely as any reply."""

import asyncio
import logging
from datetime import datetime

from remembot.db.pool import Connection, Pool, fetch_value, patiently
from remembot.db.steps import run_steps
from remembot.jobs.queue import enqueuing_reminders
from remembot.jobs.requests import adding_reminders
from remembot.reminders import records

log = logging.getLogger(__name__)

LOOK_SECONDS: float = 1
_BATCH = 100


async def keep_ringing(pool: Pool) -> None:
    """Any number of processes may. The pause is by a clock that nobody sets, and the time is the database's."""
    while True:
        try:
            if await patiently(pool, ring_due) == _BATCH:
                continue
        except Exception:
            log.exception("Could not look for reminders that are due")
        await asyncio.sleep(LOOK_SECONDS)


async def ring_due(conn: Connection, now: datetime | None = None) -> int:
    """The request and the move to the next time are one transaction, so each time rings once. Returns how many did."""
    moment = "select coalesce(%(now)s::timestamptz, now())"
    is_due = f"select moment from ({moment}) clock (moment) where exists (select from reminders where rings_at <= moment)"
    if not (now := await fetch_value(conn, is_due, {"now": now})):
        return 0
    async with conn.transaction():
        rest = f"order by r.rings_at limit {_BATCH} for no key update skip locked"
        due = await records.select(conn, "r.rings_at <= %(now)s", {"now": now}, rest)
        request = adding_reminders([each.id for each in due])
        await run_steps(conn, request, enqueuing_reminders(request))
        await records.schedule(
            conn, [(each, each.timing and each.timing.after(now, each.zone)) for each in due]
        )
        woken = [each.id for each in due if each.snoozed_until and each.snoozed_until <= now]
        await records.snooze(conn, woken, None)
    return len(due)
