"""Reading and writing messages."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from remembot.contract import Incoming, Text
from remembot.db.pool import Connection, fetch
from remembot.db.steps import Step, run_steps
from remembot.people import Asker
from remembot.privacy.audience import Audience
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

    @property
    def from_bot(self) -> bool:
        return self.author_id is None


MESSAGE_COLUMNS = ", ".join(f"m.{field.name}" for field in fields(Message))

# Follows a CTE `m` that inserts messages.
_INDEXING = """
    terms as (
        insert into message_terms select id, chat_id, author_id, %(terms)s::integer[] from m where not transient
    ), vectors as (
        insert into message_vectors select id, chat_id, author_id from m where not transient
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
    repeated_messages: list[int]
    repeated_people: list[int]
    """Those whose memories it repeated."""


def adding(incoming: Incoming, content: Text, id: int | None = None) -> Step:
    """Follows `people.meeting`. `m` has no row if it was seen before, or is from before the person's `/forget all`."""
    return Step(
        f"""seen as (
            insert into platform_ids select c.id, %(platform_id)s, coalesce(%(id)s::bigint, nextval('arrivals'))
            from p, c where p.forgotten_before <= %(time)s
            on conflict do nothing returning message_id
        ), m as (
            insert into messages (
                id, chat_id, author_id, author_name, text, sent_at, reply_to, forwarded, open, transient, waiting_since
            )
            select message_id, c.id, p.id, %(name)s, %(text)s, %(time)s, (
                select quoted.id from platform_ids named join messages quoted on quoted.id = named.message_id
                where named.chat_id = c.id and platform_id = %(reply_to)s for key share of quoted
            ), %(forwarded)s, c.open, not p.memory_on, case when p.memory_on and %(addressed)s then now() end
            from seen, p, c returning id, chat_id, author_id, open, transient
        ), {_INDEXING}""",
        {
            "id": id,
            "name": incoming.author.name,
            "platform_id": incoming.id,
            "time": incoming.time,
            "text": content.text,
            "terms": int_array(index_terms(content.text)),
            "reply_to": content.reply_to,
            "forwarded": content.forwarded,
            "addressed": content.addressed,  # what is overheard is context, and is never summarised
        },
    )


async def add(
    conn: Connection, asker: Asker, incoming: Incoming, content: Text, *, id: int | None = None
) -> bool:
    """Like `adding`, but goes by `asker` on whether memory is on and the chat is open."""
    met = Step(
        """p as (select id, forgotten_before, %(memory_on)s::boolean as memory_on from people where id = %(person_id)s),
        c as (select %(chat_id)s::bigint as id, %(open)s::boolean as open)""",
        vars(asker),
    )
    return bool(await run_steps(conn, met, adding(incoming, content, id), select="id from m"))


def adding_reply(asker: Asker, question: Message, text: str, given: Given) -> Step:
    """Follows `requests.storing_reply`, and gives `m`."""
    return Step(
        f"""m as (
            insert into messages (chat_id, author_name, text, sent_at, answers, open, transient, waiting_since)
            select chat_id, '', %(text)s, sent_at, id, open, transient, case when not transient then now() end
            from messages where id = %(question)s and exists (table stored)
            returning id, chat_id, author_id, transient
        ), {_INDEXING}, sources as (
            insert into reply_sources (reply_id, chat_id, accounts, recent, segments, messages, memories, passages, documents, quoted)
            select id, chat_id, %(accounts)s::bigint[], %(recent)s::bigint[], %(segments)s::bigint[],
                %(messages)s::bigint[], %(memories)s::bigint[], %(passages)s::bigint[], %(documents)s::bigint[], array_remove(array(
                    select author_id from messages where id = any(%(repeated_messages)s::bigint[])
                    union select unnest(quoted) from reply_sources where reply_id = any(%(repeated_messages)s::bigint[])
                    union select unnest(%(repeated_people)s::bigint[])
                ), null)
            from m
        )""",
        {"question": question.id, "text": text, "terms": int_array(index_terms(text))}
        | {name: int_array(ids) for name, ids in (vars(given) | {"accounts": asker.accounts}).items()},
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


def setting_vector(message_id: int, embedding: Embedding) -> Step:
    """Follows `requests.storing_reply`."""
    return Step(
        """embedded as (
            update message_vectors set embedder_id = %(embedder)s, vector = %(vector)s::halfvec
            where message_id = %(id)s and exists (table stored)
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
