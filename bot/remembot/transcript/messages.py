"""Reading and writing messages."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from remembot.contract import Incoming, Text
from remembot.db.pool import Connection, fetch, fetch_value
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


async def add(
    conn: Connection, asker: Asker, incoming: Incoming, content: Text, *, id: int | None = None
) -> int | None:
    """Returns the message's id, or None if it was seen before or is from before the person's `/forget all`."""
    added: int | None = await fetch_value(
        conn,
        f"""
        with seen as (
            insert into platform_ids select %(chat)s, %(platform_id)s, coalesce(%(id)s::bigint, nextval('arrivals'))
            from people where id = %(author)s and forgotten_before <= %(time)s
            on conflict do nothing returning message_id
        ), m as (
            insert into messages (
                id, chat_id, author_id, author_name, text, sent_at, reply_to, forwarded, open, transient, waiting_since
            )
            select message_id, %(chat)s, %(author)s, %(name)s, %(text)s, %(time)s,
                (select message_id from platform_ids where chat_id = %(chat)s and platform_id = %(reply_to)s),
                %(forwarded)s, %(open)s, %(transient)s, case when %(summarise)s then now() end
            from seen returning id, chat_id, author_id, transient
        ), {_INDEXING}
        select id from m
        """,
        {
            "id": id,
            "chat": asker.chat_id,
            "author": asker.person_id,
            "name": incoming.author.name,
            "platform_id": incoming.id,
            "time": incoming.time,
            "text": content.text,
            "terms": int_array(index_terms(content.text)),
            "reply_to": content.reply_to,
            "forwarded": content.forwarded,
            "open": asker.open,
            "transient": not asker.memory_on,
            "summarise": asker.memory_on and content.addressed,  # what is overheard is context, and no more
        },
    )
    return added


async def add_reply(conn: Connection, asker: Asker, question: Message, text: str, given: Given) -> int:
    id: int = await fetch_value(
        conn,
        f"""
        with m as (
            insert into messages (chat_id, author_name, text, sent_at, answers, open, transient, waiting_since)
            select chat_id, '', %(text)s, sent_at, id, open, transient, case when not transient then now() end
            from messages where id = %(question)s returning id, chat_id, author_id, transient
        ), {_INDEXING}
        insert into reply_sources (reply_id, chat_id, accounts, recent, segments, messages, memories, passages, documents, quoted)
        select id, chat_id, %(accounts)s::bigint[], %(recent)s::bigint[], %(segments)s::bigint[],
            %(messages)s::bigint[], %(memories)s::bigint[], %(passages)s::bigint[], %(documents)s::bigint[], array(
                select author_id from messages where id = any(%(repeated_messages)s::bigint[]) and answers is null
                union select unnest(quoted) from reply_sources where reply_id = any(%(repeated_messages)s::bigint[])
                union select unnest(%(repeated_people)s::bigint[])
            )
        from m returning reply_id
        """,
        {"question": question.id, "text": text, "terms": int_array(index_terms(text))}
        | {name: int_array(ids) for name, ids in (vars(given) | {"accounts": asker.accounts}).items()},
    )
    return id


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


async def set_vector(conn: Connection, message_id: int, embedding: Embedding) -> None:
    await conn.execute(
        "update message_vectors set embedder_id = %(embedder)s, vector = %(vector)s::halfvec where message_id = %(id)s",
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
