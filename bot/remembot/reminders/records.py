"""The table of reminders."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from psycopg.types.json import Jsonb

from remembot.db.pool import USUAL_ZONE, Connection, fetch_column, fetch_rows, fetch_value
from remembot.jobs.requests import AlreadySettled
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.reminders.timing import Repeat, Timing
from remembot.reminders.when import When

MOST_EACH = 500
LONGEST_TEXT = 1000
IDLE_DAYS = 7
"""How long a draft waits, and how long the buttons work on one that has come."""


@dataclass(frozen=True)
class Wish:
    """A reminder as it was asked for."""

    text: str
    when: When
    private: bool = False
    agreed: bool = True
    """False if it is the model's idea or in the model's words, and so needs a yes."""
    message_id: int | None = None
    """Which of several messages has its words."""


@dataclass(frozen=True)
class Reminder:
    id: int
    person_id: int
    chat_id: int
    private: bool
    text: str
    asked_at: datetime
    agreed: bool
    snoozed_until: datetime | None
    rings_at: datetime | None
    zone: str
    """Its owner's, now."""
    draft: When | None
    timing: Timing | None
    """None for a draft, and once it has come for the last time."""


async def select(conn: Connection, condition: str, params: dict[str, Any], rest: str = "") -> list[Reminder]:
    """`condition` and `rest` are SQL about `reminders r`."""
    query = f"""
        select r.id, r.person_id, r.chat_id, r.private, r.text, r.asked_at, r.agreed, r.snoozed_until, r.rings_at,
            (select coalesce(zone, {USUAL_ZONE}) from people where id = r.person_id), r.draft, r.due_at, r.wall, r.repeat
        from reminders r where {condition} {rest or "order by r.rings_at, r.id"}
    """
    return [_reminder(*row) for row in await fetch_rows(conn, query, params)]


def _reminder(*row: Any) -> Reminder:
    *fields, draft, due_at, wall, repeat = row
    fields += [draft and When(**draft), due_at and Timing(due_at, wall, repeat and Repeat(**repeat))]
    return Reminder(*fields)


async def pending(conn: Connection, audience: Audience, most: int = 2 * MOST_EACH) -> list[Reminder]:
    """The soonest first."""
    condition = f"{audience.reminders('r')} and r.rings_at is not null"
    return await select(conn, condition, audience.params, f"order by r.rings_at, r.id limit {most}")


async def owned_by(conn: Connection, accounts: list[int]) -> list[Reminder]:
    return await select(conn, "r.person_id = any(%(accounts)s)", {"accounts": accounts})


async def in_chat(conn: Connection, chat_id: int) -> list[Reminder]:
    return await select(conn, "r.chat_id = %(chat)s", {"chat": chat_id})


async def asked_in(conn: Connection, message_ids: Collection[int]) -> list[Reminder]:
    return await select(conn, "r.message_id = any(%(ids)s::bigint[])", {"ids": list(message_ids)})


async def readable(conn: Connection, audience: Audience, ids: Collection[int]) -> list[Reminder]:
    """Locked, so that none comes due while it is being changed."""
    condition = f"r.id = any(%(ids)s::bigint[]) and {audience.reminders('r')}"
    params = audience.params | {"ids": list(ids)}
    return await select(conn, condition, params, "order by r.id for no key update")


async def drafts(conn: Connection, asker: Asker, audience: Audience) -> list[Reminder]:
    """Those asked for in this chat, or that the audience may read."""
    condition = f"""r.person_id = any(%(accounts)s) and r.draft is not null
        and (r.chat_id = %(chat)s or {audience.reminders("r")})"""
    return await select(conn, condition, audience.params | {"accounts": asker.accounts})


async def room_for(conn: Connection, accounts: list[int]) -> int:
    query = "select count(*) from reminders where person_id = any(%s) and rings_at is not null"
    return MOST_EACH - int(await fetch_value(conn, query, [accounts]))


async def add_draft(conn: Connection, request_id: int, wish: Wish, asked_at: datetime) -> Reminder:
    """For the person, chat and message of that request."""
    ids = await fetch_column(
        conn,
        """
        insert into reminders (person_id, chat_id, author_name, message_id, private, text, agreed, draft, asked_at)
        select person_id, chat_id, author_name, coalesce(%s, message_id), %s, %s, %s, %s, %s
        from requests where id = %s returning id
        """,
        [wish.message_id, wish.private, wish.text, wish.agreed, _json(wish.when), asked_at, request_id],
    )
    if not ids:
        raise AlreadySettled
    return (await select(conn, "r.id = %(id)s", {"id": ids[0]}))[0]


async def agree(conn: Connection, id: int) -> None:
    await conn.execute("update reminders set agreed = true where id = %s", [id])


async def schedule(conn: Connection, timings: Sequence[tuple[Reminder, Timing | None]]) -> None:
    """Gives each its next time, reckoned in its `zone`, or none."""
    await conn.cursor().executemany(
        """
        update reminders set due_at = %s, wall = %s, zone = %s, repeat = %s, draft = null, touched_at = now() where id = %s
        """,
        [
            (it.due_at, it.wall, it.wall and reminder.zone, _json(it.repeat), reminder.id)
            if it
            else (None, None, None, None, reminder.id)
            for reminder, it in timings
        ],
    )


async def drop_twins(conn: Connection, id: int) -> None:
    """Asking twice gives one reminder."""
    twins = """it.id <> %(id)s and exists (
        select from reminders r where r.id = %(id)s and r.repeat is not distinct from it.repeat
        and (r.person_id, r.chat_id, r.text, r.rings_at) = (it.person_id, it.chat_id, it.text, it.rings_at)
    )"""
    await _remove(conn, twins, {"id": id})


async def snooze(conn: Connection, ids: Collection[int], until: datetime | None) -> None:
    query = "update reminders set snoozed_until = %s, touched_at = now() where id = any(%s::bigint[])"
    await conn.execute(query, [until, list(ids)])


async def reword(conn: Connection, id: int, text: str) -> None:
    await conn.execute("update reminders set text = %s, message_id = null where id = %s", [text, id])


async def follow_edit(conn: Connection, id: int, text: str) -> None:
    """Unlike `reword`, it stays with the message that asked for it."""
    await conn.execute("update reminders set text = %s where id = %s", [text, id])


async def make_private(conn: Connection, id: int) -> bool:
    """False if its owner has never written to the bot in private, without which it cannot write to them."""
    query = """
        update reminders r set private = true, chat_id = (
            select case when here.private then here.id else own.id end from chats here where here.id = r.chat_id
        )
        from people p join chats own on own.key = p.private_chat where r.id = %s and p.id = r.person_id returning true
    """
    return bool(await fetch_value(conn, query, [id]))


async def remove(conn: Connection, ids: Collection[int]) -> None:
    if ids:
        await _remove(conn, "id = any(%(ids)s::bigint[])", {"ids": list(ids)})


async def remove_undeliverable(conn: Connection, request_id: int) -> None:
    """The bot is blocked or the chat is gone, so it would never arrive again either."""
    await _remove(conn, "id = (select reminder_id from requests where id = %(id)s)", {"id": request_id})


async def drop_idle(conn: Connection) -> None:
    idle = """rings_at is null and touched_at < now() - %(idle)s
        and not exists (select from requests where reminder_id = it.id)"""
    await _remove(conn, idle, {"idle": timedelta(IDLE_DAYS)})


async def _remove(conn: Connection, condition: str, params: dict[str, Any]) -> None:
    gone = f"delete from reminders it where {condition} returning mark"
    await conn.execute(f"with gone as ({gone}) insert into erased table gone on conflict do nothing", params)


async def follow_zones(conn: Connection, accounts: list[int] | None = None) -> None:
    """Keeps the reminders of people who have moved at their time on the clock: these people's, or everyone's."""
    theirs = "r.person_id = any(%(accounts)s)" if accounts else "true"
    moved = f"""{theirs} and exists (
        select from people p where p.id = r.person_id and coalesce(p.zone, {USUAL_ZONE}) <> r.zone
    )"""
    async with conn.transaction():
        found = await select(conn, moved, {"accounts": accounts}, "order by r.id for no key update")
        await schedule(conn, [(each, each.timing and each.timing.in_zone(each.zone)) for each in found])


def _json(fields: When | Repeat | None) -> Jsonb | None:
    return Jsonb(fields.model_dump(mode="json", exclude_none=True)) if fields else None
