"""`/channel digest`: when a chat's digest is due. `catchup` writes it."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from remembot.base.contract import Command
from remembot.commands.definition import Call
from remembot.db.pool import USUAL_ZONE, Connection, Pool, fetch_column, fetch_rows
from remembot.jobs.queue import enqueue
from remembot.jobs.requests import adding_unasked
from remembot.people.asker import Asker, load_asker
from remembot.people.audience import Audience, in_use
from remembot.people.chat_options import manners_in
from remembot.transcript.catching_up import said_since

_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_CHOICE = re.compile(
    rf"(?P<every>daily|weekly)(?:(?<=weekly) (?:on )?(?P<day>{'|'.join(_WEEKDAYS)})[a-z]*)?"
    r"(?: (?:at )?(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9]))?"
)
_DAYS = {"daily": 1, "weekly": 7}


async def choose_digest(call: Call, choice: str) -> str:
    if not (wanted := _CHOICE.fullmatch(choice)) and choice != "off":
        return call.say("digest.usage")
    asker = call.asker
    await call.conn.execute("delete from digests where chat_id = %s", [asker.chat_id])
    if not wanted:
        return call.say("digest.off")
    start = asker.calendar.local(call.sent_at).replace(second=0, microsecond=0)
    if wanted["hour"]:
        start = start.replace(hour=int(wanted["hour"]), minute=int(wanted["minute"]))
    if wanted["day"]:
        start += timedelta((_WEEKDAYS.index(wanted["day"]) - start.weekday()) % 7)
    days = _DAYS[wanted["every"]]
    due = _next_after(call.sent_at, start, days, asker)
    await _schedule(call.conn, asker, days, due)
    lines = [
        call.say(
            f"digest.{wanted['every']}", first=asker.calendar.write_moment(due, weekday=True), zone=asker.zone
        )
    ]
    if not (asker.rooms or (await manners_in(call.conn, asker.chat_key, asker.parent)).listening):
        lines.append(call.say("catchup.not_listening"))
    return "\n\n".join(lines)


async def _schedule(conn: Connection, admin: Asker, days: int, due: datetime) -> None:
    query = "insert into digests (chat_id, person_id, days, due_at, zone) values (%s, %s, %s, %s, %s)"
    await conn.execute(query, [admin.chat_id, admin.person_id, days, due, admin.zone])


async def _follow_zones(conn: Connection) -> None:
    moved = f"""
        select * from (
            select chat_id, due_at, zone, (select coalesce(zone, {USUAL_ZONE}) from people where id = person_id) as present
            from digests
        ) d where zone <> present
    """
    for chat_id, due_at, before, present in await fetch_rows(conn, moved):
        due = due_at.astimezone(ZoneInfo(before)).replace(tzinfo=ZoneInfo(present))
        query = "update digests set due_at = %s, zone = %s where chat_id = %s and due_at = %s"
        await conn.execute(query, [due, present, chat_id, due_at])


async def chats_due(conn: Connection) -> list[int]:
    await _follow_zones(conn)
    return await fetch_column(
        conn, f"select distinct chat_id from digests where due_at <= now() and {in_use('chat_id')}"
    )


async def start(pool: Pool, chat_id: int) -> None:
    """Once, however many were missed, and not at all if nothing was said."""
    async with pool.connection() as conn, conn.transaction():
        taken = "delete from digests where chat_id = %s and due_at <= now() returning person_id, days, due_at"
        for person_id, days, due_at in (await fetch_rows(conn, taken, [chat_id]))[:1]:
            admin, now = await load_asker(conn, person_id, chat_id), datetime.now(UTC)
            await _schedule(conn, admin, days, _next_after(now, due_at, days, admin))
            if await said_since(conn, Audience.of(admin), now - timedelta(days), most=1):
                await enqueue(
                    conn,
                    admin,
                    adding_unasked(admin, Command("digest", f"{days}d"), {}, admin=True),
                    line="aside",
                )


def _next_after(now: datetime, moment: datetime, days: int, admin: Asker) -> datetime:
    """By the admin's clock, so that it keeps its hour when the clocks change."""
    moment = admin.calendar.local(moment)
    while moment <= now:
        moment += timedelta(days)
    return moment
