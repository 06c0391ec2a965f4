"""People and chats, as the database knows them."""

from collections.abc import Collection
from dataclasses import dataclass

from remembot.base.contract import Chat, Person
from remembot.base.wording import Words
from remembot.base.zones import Calendar
from remembot.db.pool import USUAL_ZONE, Connection, fetch, fetch_rows, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.people.rooms import READABLE_FROM_CHAT


@dataclass(frozen=True)
class Asker:
    """One person in one chat, at the moment some work for them began."""

    person_id: int
    person_key: str
    accounts: list[int]
    """Their own id and those of the accounts linked to it."""
    language: str | None
    anonymous: bool
    memory_on: bool
    informed: bool
    zone: str
    chose_zone: bool
    person_erasures: int
    chat_id: int
    chat_key: str
    private: bool
    parent: str | None
    server: str | None
    open: bool
    chat_erasures: int
    lane: str | None
    rooms: list[int]
    """The shared rooms that everyone who can see this chat may read."""

    @property
    def remembered(self) -> bool:
        """Whether the bot may learn about them by itself, and use what it knows."""
        return self.memory_on and not self.anonymous

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.zone, self.language)


# Fills an Asker from `people p` and `chats c`.
ASKER_COLUMNS = f"""
    p.id as person_id, p.key as person_key,
    p.id || array(select id from people where link = p.link and id <> p.id) as accounts,
    p.language, p.anonymous, p.memory_on, p.informed,
    coalesce(p.zone, {USUAL_ZONE}) as zone, p.zone is not null as chose_zone, p.erasures as person_erasures,
    c.id as chat_id, c.key as chat_key, c.private, c.parent, c.server, c.open, c.erasures as chat_erasures,
    c.lane, {READABLE_FROM_CHAT} as rooms
"""


def meeting(person: Person, chat: Chat, lane: str | None = None) -> Step:
    """Records both, and locks them, the person first, as every transaction here does.

    The chat's lock makes its messages commit in the order of their ids.
    """
    return Step(
        """p as (
            insert into people (key, platform_language, anonymous, private_chat)
            values (%(person)s, %(language)s, %(anonymous)s, %(private_chat)s)
            on conflict (key) do update
            set platform_language = coalesce(excluded.platform_language, people.platform_language),
                private_chat = coalesce(excluded.private_chat, people.private_chat)
            returning *
        ), c as (
            insert into chats (key, private, parent, server, open, lane)
            select %(key)s, %(private)s, %(parent)s, %(server)s, %(open)s, %(lane)s from p
            on conflict (key) do update
            set private = excluded.private, parent = excluded.parent, server = excluded.server, open = excluded.open,
                lane = coalesce(excluded.lane, chats.lane)
            returning *
        ), met as (
            select p.id as person_id, p.forgotten_before, p.memory_on, c.id as chat_id, c.open from p, c
        )""",
        vars(chat)
        | {"person": person.key, "language": person.language, "anonymous": person.anonymous, "lane": lane}
        | {"private_chat": chat.key if chat.private and lane else None},
        gives="met",
    )


async def meet(conn: Connection, person: Person, chat: Chat, lane: str | None = None) -> Asker:
    (row,) = await run_steps(conn, meeting(person, chat, lane), select=f"{ASKER_COLUMNS} from p, c")
    return Asker(*row)


async def load_asker(conn: Connection, person_id: int, chat_id: int) -> Asker:
    query = f"select {ASKER_COLUMNS} from people p, chats c where p.id = %s and c.id = %s"
    return (await fetch(conn, Asker, query, [person_id, chat_id]))[0]


async def look_up(conn: Connection, person_key: str, chat_key: str) -> Asker:
    """Writes nothing. An unknown person has no data, and an unknown chat counts as a group."""
    (asker,) = await fetch(
        conn,
        Asker,
        f"""
        with p as (
            select id, key, link, language, anonymous, memory_on, informed, zone, erasures from people where key = %(person)s
            union all select 0, %(person)s, null, null, false, true, false, null, 0
            order by id desc limit 1
        ), c as (
            select id, key, private, parent, server, open, erasures, lane from chats where key = %(chat)s
            union all select 0, %(chat)s, false, null, null, false, 0, null
            order by id desc limit 1
        )
        select {ASKER_COLUMNS} from p, c
        """,
        {"person": person_key, "chat": chat_key},
    )
    return asker


async def words_for(conn: Connection, person: Person) -> Words:
    """For someone who has not been met for this message, and may never have been."""
    query = "select coalesce(chosen_language, %s, platform_language) from people where key = %s"
    return Words(await fetch_value(conn, query, [person.language, person.key]) or person.language)


async def calendars_of(conn: Connection, person_ids: Collection[int]) -> dict[int, Calendar]:
    query = f"select id, coalesce(zone, {USUAL_ZONE}), language from people where id = any(%s)"
    return {id: Calendar(*rest) for id, *rest in await fetch_rows(conn, query, [list(person_ids)])}


async def set_open_channels(conn: Connection, server: str, keys: list[str]) -> None:
    # A private thread follows its channel too. Nothing is learned there in the open, because every
    # message and request records what its own adapter said.
    await conn.execute(
        "update chats set open = not open where server = %s and open <> (coalesce(parent, key) = any(%s))",
        [server, keys],
    )
    # One that wrongly passed for open must not publish what was learned in it by opening later.
    if keys:
        await conn.execute(
            """
            with settled as (update chats set open_in_doubt = false where server = %s and open_in_doubt returning id, open),
            closed as (select id from settled where not open),
            facts as (update memories set learned_open = false where chat_id in (table closed)),
            files as (update documents set open = false where chat_id in (table closed))
            update messages set open = false where chat_id in (table closed) and open
            """,
            [server],
        )
