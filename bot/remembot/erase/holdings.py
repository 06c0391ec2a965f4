"""Every table that can hold a person's words, with how it is previewed, erased and exported.

A test fails for a column of text that is neither named here nor known to hold nobody's words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.memory.records import MEMORIES
from remembot.outside.approvals import ALL_ITS_TEXT
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.phrase import Phrase


@dataclass(frozen=True)
class OwnRows:
    """Rows with an `id`, each one person's and the source of nothing else. An erase deletes those that match."""

    text: str
    owned: str = "person_id = any(%(accounts)s)"
    preview: str | None = None
    """The wording of a row's line, with `{text}`. None for what is too fleeting to mention."""
    readable: Callable[[Audience], str] = lambda audience: str(audience.private)


@dataclass(frozen=True)
class Holding:
    table: str
    words: str
    """Its columns of people's words, with spaces between."""
    erased: OwnRows | str
    """Or the table that it is previewed and erased with. For one that others derive from, that is itself: `Selection` has a field for it."""
    exported: tuple[str, Callable[[Audience], str]] | None = None
    """The key in the export, and its query. None for what is derived, or lasts minutes."""


def _own_chat(audience: Audience) -> str:
    """For their own eyes, their private chats count whole, whichever one they ask from."""
    return "c.private" if audience.private else "false"


def _memories(audience: Audience) -> str:
    return f"""
        select f.id, s.value ->> 'text' as text, s.value ->> 'kind' as kind, s.value ->> 'topic' as topic,
            f.importance, nullif(s.value ->> 'date', '') as date, f.requested, f.reach, f.learned_at,
            array(select message_id from memory_sources where memory_id = f.id order by 1) as sources
            {", c.key as chat, f.used_at, f.superseded_by" if audience.private else ""}
        from {MEMORIES} join chats c on c.id = f.chat_id where {audience.memories("f")} order by f.id
    """


def _messages(audience: Audience) -> str:
    return f"""
        select m.id, c.key as chat, m.sent_at as time, m.answers is not null as from_bot,
            nullif(m.author_name, '') as name, m.text, m.answers, m.forwarded
        from messages q join chats c on c.id = q.chat_id join messages m on m.id = q.id or m.answers = q.id
        where q.author_id = any(%(accounts)s) and ({audience.messages("m")} or {_own_chat(audience)})
        order by c.id, m.sent_at, m.turn, m.id
    """


def _documents(audience: Audience) -> str:
    return f"""
        select d.name, d.url, c.key as chat, d.added_at,
            array(select p.text from passages p join document_versions v on v.id = p.version_id
                where v.document_id = d.id and ({_own_chat(audience)} or d.message_id is not null) order by p.id) as passages
        from documents d join chats c on c.id = d.chat_id
        where d.person_id = any(%(accounts)s) and ({"true" if audience.private else audience.documents("d")}) order by d.id
    """


def _summaries(audience: Audience) -> str:
    return f"""
        select c.key as chat, s.first_at, s.last_at, s.summary from segments s join chats c on c.id = s.chat_id
        where {_own_chat(audience)} and s.summary <> ''
        and c.id in (select chat_id from messages where author_id = any(%(accounts)s)) order by s.id
    """


def _reminders(audience: Audience) -> str:
    return f"""
        select r.id, r.text, c.key as chat, r.asked_at, r.rings_at as due_at, r.repeat
        from reminders r join chats c on c.id = r.chat_id where {audience.reminders("r")} order by r.id
    """


HOLDINGS = [
    Holding("store", "value", "store", ("memories", _memories)),
    Holding("messages", "text author_name", "messages", ("messages", _messages)),
    Holding(
        "documents",
        "name title origin url root options sent_as unread",
        "documents",
        ("documents", _documents),
    ),
    Holding("segments", "summary", "segments", ("private_chat_summaries", _summaries)),
    Holding("reminders", "text author_name", "reminders", ("reminders", _reminders)),
    Holding("passages", "text section anchor", "documents"),
    Holding("pictures", "file", OwnRows("file ->> 'name'", preview="forget.picture")),
    Holding("echoes", "words", "messages"),
    Holding("owed_erases", "text", "messages"),
    Holding("checkpoints", "checkpoint", "messages"),
    Holding("checkpoint_blobs", "blob", "messages"),
    Holding("requests", "argument attachments reply author_name", "requests"),
    Holding("offers", "note", "messages"),
    Holding("confirmations", "argument", OwnRows("argument")),
    Holding("outside_calls", "arguments result", OwnRows(ALL_ITS_TEXT)),
    Holding(
        "pieces",
        "payload",
        OwnRows(
            "payload::jsonb #>> '{content,text}'",
            "author in (select key from people where id = any(%(accounts)s))",
        ),
    ),
]


class OwnRow(NamedTuple):
    table: str
    rule: OwnRows
    id: int
    text: str


async def own_rows(
    conn: Connection, accounts: list[int], phrase: Phrase | None, shown_to: Audience | None = None
) -> list[OwnRow]:
    """Those that hold the phrase, or with none all."""
    found = []
    for holding in HOLDINGS:
        if isinstance(rule := holding.erased, OwnRows):
            query = f"select id, coalesce({rule.text}, '') from {holding.table} it where {rule.owned}"
            query += f" and {rule.readable(shown_to)}" if shown_to else ""
            rows = await fetch_rows(
                conn, query, (shown_to.params if shown_to else {}) | {"accounts": accounts}
            )
            found += [
                OwnRow(holding.table, rule, id, text)
                for id, text in rows
                if not phrase or phrase.occurs_in(text)
            ]
    return found


async def erase_own_rows(conn: Connection, accounts: list[int], phrase: Phrase | None) -> None:
    for table, rule, id, _ in await own_rows(conn, accounts, phrase):
        await conn.execute(
            f"delete from {table} where id = %(id)s and {rule.owned}", {"id": id, "accounts": accounts}
        )


async def held_about(conn: Connection, asker: Asker, audience: Audience) -> dict[str, Any]:
    audience = replace(audience, auditing=True)
    accounts = f"""
        select key, language, memory_on, nullif(forgotten_before, '-infinity') as forgotten_before
            {", zone as timezone" if audience.private else ""} from people
        where id = {"any(%(accounts)s)" if audience.private else "%(person)s"} order by id
    """
    queries = {"accounts": accounts} | {
        h.exported[0]: h.exported[1](audience) for h in HOLDINGS if h.exported
    }
    params = audience.params | {"person": asker.person_id}
    return {"format": 1} | {
        name: await fetch_column(conn, f"select row_to_json(held) from ({query}) held", params)
        for name, query in queries.items()
    }
