"""Decides which past messages may enter a chat. Its locks hold erases off until the transaction ends."""

from dataclasses import dataclass, replace
from datetime import datetime

from remembot.base.contract import Chat
from remembot.db.pool import Connection, fetch, fetch_column, fetch_rows, fetch_value
from remembot.erase import marks
from remembot.people.guard import ErasedMeanwhile
from remembot.service.history.past_messages import MADE_UP, PastMessage, Problem, Skip, own_history


@dataclass(frozen=True)
class _Author:
    id: int
    key: str
    memory_on: bool
    unmarked_until: datetime | None
    forgotten_before: datetime | None
    withheld_before: datetime | None


@dataclass(frozen=True)
class Fetched:
    """Of messages that the bot read from their platform by itself."""

    erasures: int
    """The chat's erase counter from before they were read."""
    shared_in: int | None
    """The room in which they are to be shared, whether they are new or not."""


@dataclass(frozen=True)
class Entry:
    chat_id: int
    author_ids: dict[str, int]
    new: list[PastMessage]
    stored: list[tuple[int, PastMessage]]
    """Those that were there already, with our id."""
    left_out: list[Skip | Problem]


async def admit(conn: Connection, batch: list[PastMessage], fetched: Fetched | None) -> Entry:
    """`batch` is of one chat. If it was `fetched`, nothing enters from before its author's last erase."""
    authors = await _lock_authors(conn, batch)
    chat_id, private, erasures = await lock_chat(conn, batch[0].chat)
    if fetched and fetched.erasures != erasures:
        raise ErasedMeanwhile
    owner = await _speaker(conn, chat_id) if private else None
    forgetting = await _about_to_forget(conn, [author.id for author in authors.values()])
    seen = await _seen(conn, batch)
    made_up = [message for message in batch if message.made_up_id]
    heard = await _heard_live(conn, chat_id, made_up)
    erased, doubtful = await _erased(conn, made_up, authors)

    result = Entry(chat_id, {key: author.id for key, author in authors.items()}, [], [], [])
    taken: set[str] = set()
    for message in batch:
        author = authors[message.author.key]
        verdict: Skip | Problem
        if not author.memory_on:
            verdict = Skip.MEMORY_OFF
        elif fetched and author.withheld_before and message.time < author.withheld_before:
            verdict = Skip.FORGOTTEN
        elif message_id := seen.get(message.id):
            result.stored.append((message_id, message))
            verdict = Skip.KNOWN
        elif message.id in seen or (author.forgotten_before and message.time < author.forgotten_before):
            verdict = Skip.FORGOTTEN
        elif message.id in taken or (author.id, message.time) in heard:
            verdict = Skip.KNOWN
        elif message.id in erased:
            verdict = Skip.FORGOTTEN
        elif message.id in doubtful:
            verdict = Skip.MAYBE_FORGOTTEN
        elif author.id in forgetting and fetched:
            verdict = Skip.FORGOTTEN
        elif author.id in forgetting:
            verdict = Problem(message.line, f"{author.key} has a /forget under way; import again afterwards")
        elif message.chat.private and not private:
            verdict = Problem(message.line, f"it is private, but {message.chat.key} is a shared chat")
        elif private and owner not in (None, author.id):
            verdict = Problem(
                message.line,
                f"{message.chat.key} is someone else's private chat, which holds one person and the bot",
            )
        else:
            owner = author.id
            taken.add(message.id)
            result.new.append(message)
            continue
        result.left_out.append(verdict)
    return result


async def _lock_authors(conn: Connection, batch: list[PastMessage]) -> dict[str, _Author]:
    anonymous = {message.author.key: message.author.anonymous for message in batch}
    await conn.execute(
        """
        insert into people (key, anonymous) select * from unnest(%s::text[], %s::boolean[]) new (key, anonymous)
        where not exists (select from people where key = new.key) order by key on conflict do nothing
        """,
        [list(anonymous), list(anonymous.values())],
    )
    authors = await fetch(
        conn,
        _Author,
        """
        select id, key, memory_on, unmarked_until, nullif(forgotten_before, '-infinity') as forgotten_before, withheld_before
        from people where key = any(%s) order by id for share
        """,
        [list(anonymous)],
    )
    return {author.key: author for author in authors}


async def lock_chat(conn: Connection, chat: Chat) -> tuple[int, bool, int]:
    """Its id, privacy and erase counter. A known chat stays as the platform last described it. A new one is closed."""
    ((id, private, erasures),) = await fetch_rows(
        conn,
        """
        insert into chats (key, private, parent, server) values (%s, %s, %s, %s)
        on conflict (key) do update set private = chats.private returning id, private, erasures
        """,
        [chat.key, chat.private, chat.parent, chat.server],
    )
    return id, private, erasures


async def _speaker(conn: Connection, chat_id: int) -> int | None:
    query = "select author_id from messages where chat_id = %s and author_id is not null limit 1"
    author_id: int | None = await fetch_value(conn, query, [chat_id])
    return author_id


async def _about_to_forget(conn: Connection, person_ids: list[int]) -> list[int]:
    """A /forget spares whatever is stored after it was asked for or confirmed, so it would spare their history."""
    return await fetch_column(
        conn,
        """
        select p.id from requests r join people asker on asker.id = r.person_id
        join people p on p.id = asker.id or p.link = asker.link
        where r.command in ('forget', 'yes') and r.reply is null and p.id = any(%s)
        """,
        [person_ids],
    )


async def _seen(conn: Connection, batch: list[PastMessage]) -> dict[str, int | None]:
    """None for an erased message. A group's topics share their ids, and an export may not say which is whose.

    Someone's own history is the same whichever of their linked accounts it was imported for.
    """
    first, chat = batch[0], batch[0].chat
    keys = [chat.key, chat.parent or chat.key]
    if service := first.service:
        query = "select linked.key from people p join people linked using (link) where p.key = %s"
        for key in await fetch_column(conn, query, [first.author.key]):
            keys.append(own_history(service, replace(first.author, key=key)).key)
    rows = await fetch_rows(
        conn,
        """
        select platform_id, message_id from platform_ids where platform_id = any(%(ids)s)
        and chat_id = any(array(select id from chats where key = any(%(keys)s) or parent = %(group)s))
        """,
        {"ids": [message.id for message in batch], "keys": keys, "group": chat.parent or chat.key},
    )
    return dict(rows)


async def _heard_live(
    conn: Connection, chat_id: int, made_up: list[PastMessage]
) -> set[tuple[int, datetime]]:
    """The author and time of what is stored under its real id."""
    if not made_up:
        return set()
    rows = await fetch_rows(
        conn,
        """
        select m.author_id, m.sent_at from messages m join platform_ids seen on seen.message_id = m.id
        where m.chat_id = %s and m.sent_at = any(%s) and not starts_with(seen.platform_id, %s)
        """,
        [chat_id, [message.time for message in made_up], MADE_UP],
    )
    return set(rows)


async def _erased(
    conn: Connection, made_up: list[PastMessage], authors: dict[str, _Author]
) -> tuple[set[str], set[str]]:
    """Those that were erased, and those that may have been before erases left marks.

    Every chat is searched for those erased after an import, since a group's key can have changed since.
    """
    if not made_up:
        return set(), set()
    erased = await fetch_column(
        conn,
        f"""
        select id from unnest(%s::text[], %s::bigint[], %s::timestamptz[], %s::boolean[]) past (id, author_id, at, unmarked)
        where exists (select from erased where mark = {marks.said("past.author_id", "past.at")}) or unmarked and exists (
            select from platform_ids
            where chat_id = any(array(select id from chats)) and platform_id = past.id and message_id is null
        )
        """,
        [
            [message.id for message in made_up],
            [authors[message.author.key].id for message in made_up],
            [message.time for message in made_up],
            [authors[message.author.key].unmarked_until is not None for message in made_up],
        ],
    )
    # A platform holds messages for a day until a bot fetches them.
    since = await fetch_value(conn, "select min(applied_at) - interval '1 day' from schema_migrations")
    doubtful = {
        m.id for m in made_up if (until := authors[m.author.key].unmarked_until) and since <= m.time <= until
    }
    return set(erased), doubtful
