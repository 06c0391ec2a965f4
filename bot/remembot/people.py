"""People and chats, as the database knows them."""

from dataclasses import dataclass

from remembot.contract import Chat, Person
from remembot.db.pool import Connection, fetch
from remembot.db.steps import Step, run_steps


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
    person_erasures: int
    chat_id: int
    chat_key: str
    private: bool
    parent: str | None
    server: str | None
    open: bool
    chat_erasures: int

    @property
    def remembered(self) -> bool:
        """Whether the bot may learn about them by itself, and use what it knows."""
        return self.memory_on and not self.anonymous


# Fills an Asker from `people p` and `chats c`.
ASKER_COLUMNS = """
    p.id as person_id, p.key as person_key,
    p.id || array(select id from people where link = p.link and id <> p.id) as accounts,
    p.language, p.anonymous, p.memory_on, p.informed, p.erasures as person_erasures,
    c.id as chat_id, c.key as chat_key, c.private, c.parent, c.server, c.open, c.erasures as chat_erasures
"""


def meeting(person: Person, chat: Chat, lane: str | None = None) -> Step:
    """Records both as `p` and `c`, and locks them, the person first, as every transaction here does.

    The chat's lock makes its messages commit in the order of their ids.
    """
    return Step(
        """p as (
            insert into people (key, language, anonymous) values (%(person)s, %(language)s, %(anonymous)s)
            on conflict (key) do update set language = coalesce(excluded.language, people.language)
            returning *
        ), c as (
            insert into chats (key, private, parent, server, open, lane)
            select %(key)s, %(private)s, %(parent)s, %(server)s, %(open)s, %(lane)s from p
            on conflict (key) do update
            set private = excluded.private, parent = excluded.parent, server = excluded.server, open = excluded.open,
                lane = coalesce(excluded.lane, chats.lane)
            returning *
        )""",
        vars(chat)
        | {"person": person.key, "language": person.language, "anonymous": person.anonymous, "lane": lane},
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
            select id, key, link, language, anonymous, memory_on, informed, erasures from people where key = %(person)s
            union all select 0, %(person)s, null, null, false, true, false, 0
            order by id desc limit 1
        ), c as (
            select id, key, private, parent, server, open, erasures from chats where key = %(chat)s
            union all select 0, %(chat)s, false, null, null, false, 0
            order by id desc limit 1
        )
        select {ASKER_COLUMNS} from p, c
        """,
        {"person": person_key, "chat": chat_key},
    )
    return asker


async def set_open_channels(conn: Connection, server: str, keys: list[str]) -> None:
    # A private thread follows its channel too. Nothing is learned there in the open, because every
    # message and request records what its own adapter said.
    await conn.execute(
        "update chats set open = not open where server = %s and open <> (coalesce(parent, key) = any(%s))",
        [server, keys],
    )
