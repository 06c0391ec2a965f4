"""Reading and writing messages."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import datetime

from psycopg.types.range import Int4Range

from remembot.base.contract import Incoming, Text
from remembot.db.pool import Connection, fetch, fetch_column
from remembot.db.steps import Step, run_steps
from remembot.people import rooms
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.query import int_array
from remembot.search.terms import index_terms
from remembot.search.vectors import Embedding, embedding_params


@dataclass(frozen=True)
class Message:
    id: int
    chat_id: int
    author_id: int | None
    author_name: str
    text: str
    sent_at: datetime
    turn: int
    """Its own id, or for a reply that of the question."""
    reply_to: int | None
    forwarded: bool
    open: bool
    transient: bool
    written_at: datetime | None = None
    """For a forward: when it was first written."""

    @property
    def from_bot(self) -> bool:
        return self.author_id is None


MESSAGE_COLUMNS = ", ".join(f"m.{field.name}" for field in fields(Message))

# Follows a CTE `m` that inserts messages.
_INDEXING = f"""
    indexed as (
        select *, {rooms.shelf("shared_in", "sent_at")} as shelf from m where not transient
    ), terms as (
        insert into message_terms (message_id, chat_id, author_id, terms, shared_in, shelf)
        select id, chat_id, author_id, %(terms)s::integer[], shared_in, shelf from indexed
    ), vectors as (
        insert into message_vectors (message_id, chat_id, author_id, shared_in, shelf)
        select id, chat_id, author_id, shared_in, shelf from indexed
    )
"""


@dataclass(frozen=True)
class Given:
    """What the model had before it when it wrote a reply, by id."""

    recent: list[int]
    segments: list[int]
    messages: list[int]
    memories: list[int]
    passages: list[int]
    documents: list[int]
    """Those of the passages, and those whose titles it was told and may have used."""
    cited: list[int]
    borrowed: list[int]
    """Those of `messages` that are from the server's other chats."""
    glimpsed: list[str]
    """As `Turn.above` has them."""
    tools: list[str]
    """The names of those that it used."""
    reminders: list[int]


def adding(met: Step, incoming: Incoming, content: Text, selected: Int4Range | None = None) -> Step:
    """Gives no row if it was seen before, is from before the person's `/forget all`,
    or is overheard from someone whose memory is off."""
    chat = incoming.chat
    shared_in = rooms.stamp("%(room)s", "%(time)s") if chat.server and not chat.restricted else "null::bigint"
    return Step(
        f"""seen as (
            insert into platform_ids select chat_id, %(platform_id)s, nextval('arrivals'), not %(pending)s
            from {met.gives} where forgotten_before <= %(time)s and (memory_on or %(addressed)s)
            on conflict do nothing returning message_id
        ), m as (
            insert into messages (
                id, chat_id, author_id, author_name, text, sent_at, reply_to, forwarded, open, transient, waiting_since,
                shared_in, written_at, selected
            )
            select message_id, met.chat_id, person_id, %(name)s, %(text)s, %(time)s, (
                select quoted.id from platform_ids named join messages quoted on quoted.id = named.message_id
                where named.chat_id = met.chat_id and platform_id = %(reply_to)s for key share of quoted
            ), %(forwarded)s, met.open, not memory_on, case when memory_on and %(addressed)s then now() end,
                case when memory_on then {shared_in} end, %(written_at)s::timestamptz, %(selected)s::int4range
            from seen, {met.gives} met returning id, chat_id, author_id, open, transient, shared_in, sent_at
        ), {_INDEXING}""",
        {
            "room": chat.parent or chat.key,
            "name": incoming.author.name,
            "platform_id": incoming.id,
            "pending": incoming.pending,
            "time": incoming.time,
            "text": content.text,
            "terms": int_array(index_terms(content.text)),
            "reply_to": content.reply_to,
            "forwarded": content.forwarded,
            "written_at": content.origin and content.origin.time,
            "selected": selected,
            "addressed": content.addressed,  # what is overheard is context, and is never summarised
        },
        gives="m",
    )


async def terms_of(texts: Collection[str]) -> dict[str, str]:
    return await asyncio.to_thread(lambda: {text: int_array(index_terms(text)) for text in texts})


async def reword(conn: Connection, texts: Mapping[int, str], terms: dict[str, str]) -> None:
    """`terms` are those that have been made already. The background embeds the texts again."""
    terms = terms | await terms_of(set(texts.values()) - terms.keys())
    # The strongest lock, so that whoever checks these texts before a commit notices.
    await conn.execute(
        "select from messages where id = any(%s::bigint[]) for update", [int_array(list(texts))]
    )
    await conn.execute(
        """
        with new (id, text, terms) as (select * from unnest(%b::bigint[], %b::text[], %b::text[])),
        m as (update messages m set text = new.text from new where m.id = new.id),
        terms as (update message_terms set terms = new.terms::integer[] from new where message_id = new.id)
        update message_vectors set embedder_id = 0, vector = null from new where message_id = new.id and embedder_id <> 0
        """,
        [list(texts), list(texts.values()), [terms[text] for text in texts.values()]],
    )
    if texts:  # those places now hold other words
        query = (
            "update messages set selected = null where reply_to = any(%s::bigint[]) and selected is not null"
        )
        await conn.execute(query, [int_array(list(texts))])


async def add(conn: Connection, asker: Asker, incoming: Incoming, content: Text) -> bool:
    """Like `adding`, but goes by `asker` on whether memory is on and the chat is open."""
    met = Step(
        """met (person_id, forgotten_before, memory_on, chat_id, open) as (
            select id, forgotten_before, %(memory_on)s::boolean, %(chat_id)s::bigint, %(open)s::boolean
            from people where id = %(person_id)s
        )""",
        vars(asker),
        gives="met",
    )
    return bool(await run_steps(conn, met, adding(met, incoming, content), select="id from m"))


def adding_reply(provided: Step, asker: Asker, question: Message, text: str, given: Given) -> Step:
    return Step(
        f"""m as (
            insert into messages (chat_id, author_name, text, sent_at, answers, open, transient, waiting_since)
            select chat_id, '', %(text)s, sent_at, id, open, transient, case when not transient then now() end
            from messages where id = %(question)s and exists (table {provided.gives})
            returning id, chat_id, author_id, transient, shared_in, sent_at
        ), {_INDEXING}, sources as (
            insert into reply_sources (
                reply_id, chat_id, accounts, recent, segments, messages, memories, passages, documents, cited, borrowed, glimpsed,
                tools, reminders
            )
            select id, chat_id, %(accounts)s::bigint[], %(recent)s::bigint[], %(segments)s::bigint[],
                %(messages)s::bigint[], %(memories)s::bigint[], %(passages)s::bigint[], %(documents)s::bigint[],
                %(cited)s::bigint[], %(borrowed)s::bigint[], %(glimpsed)s::text[], %(tools)s::text[], %(reminders)s::bigint[]
            from m
        )""",
        {"question": question.id, "text": text, "terms": int_array(index_terms(text))}
        | {name: int_array(ids) for name, ids in (vars(given) | {"accounts": asker.accounts}).items()}
        | {"glimpsed": given.glimpsed, "tools": given.tools},
        gives="m",
    )


async def make_transient(conn: Connection, accounts: list[int], *, after: int) -> None:
    """For what was stored while a /memory off sent before it was still in the queue."""
    await conn.execute(
        """
        with changed as (
            update messages set transient = true, waiting_since = null where segment_id is null and id in (
                select unnest(array[q.id, reply.id]) from messages q left join messages reply on reply.answers = q.id
                where q.author_id = any(%s) and q.id > %s
            ) returning id
        ), terms as (delete from message_terms where message_id in (select id from changed))
        delete from message_vectors where message_id in (select id from changed)
        """,
        [accounts, after],
    )


def setting_vector(provided: Step, message_id: int, embedding: Embedding) -> Step:
    return Step(
        f"""embedded as (
            update message_vectors set embedder_id = %(embedder)s, vector = %(vector)s::halfvec
            where message_id = %(id)s and exists (table {provided.gives})
        )""",
        {"id": message_id} | embedding_params(embedding),
    )


async def load(conn: Connection, ids: Collection[int]) -> list[Message]:
    """In the order said. Applies no audience: for text that will be shown, use `load_readable`."""
    query = f"select {MESSAGE_COLUMNS} from messages m where id = any(%s) order by sent_at, turn, id"
    return await fetch(conn, Message, query, [list(ids)])


async def load_readable(conn: Connection, audience: Audience, ids: Collection[int]) -> list[Message]:
    query = f"""
        select {MESSAGE_COLUMNS} from messages m where id = any(%(ids)s) and {audience.messages("m")}
        order by sent_at, turn, id
    """
    return await fetch(conn, Message, query, audience.params | {"ids": list(ids)})


async def passages_behind(conn: Connection, reply_id: int) -> list[int]:
    """Those that a reply cited or, if it cited none, the best that it was given."""
    query = (
        "select unnest(coalesce(nullif(cited, '{}'), passages[:1])) from reply_sources where reply_id = %s"
    )
    return await fetch_column(conn, query, [reply_id])
