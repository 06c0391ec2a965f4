"""A transcript on a real database. Vectors are left out unless a test gives them."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from remembot.db.pool import fetch_value, open_pool
from remembot.people.asker import look_up
from remembot.people.audience import Audience
from remembot.search.query import Query
from remembot.search.terms import index_terms, query_terms
from remembot.search.vectors import Embedding
from remembot.transcript.recall import search_messages

NOW = datetime.now(UTC)


class Transcript:
    """A chat that has a person's name is their private one. The speaker None is the bot."""

    def __init__(self, conn):
        self.conn, self._seconds, self._last = conn, itertools.count(), None

    async def say(self, name, text, *, chat="group", days_ago=100, vector=None, embedder=1):
        id = await fetch_value(
            self.conn,
            """
            with p as (
                insert into people (key) select %(name)s::text where %(name)s::text is not null
                on conflict (key) do update set key = excluded.key returning id
            ), c as (
                insert into chats (key, private) values (%(chat)s, %(chat)s = 'Ana')
                on conflict (key) do update set key = excluded.key returning id
            ), m as (
                insert into messages (chat_id, author_id, author_name, text, sent_at, answers)
                values ((table c), (table p), coalesce(%(name)s, ''), %(text)s, %(time)s, %(answers)s) returning *
            ), t as (insert into message_terms select id, chat_id, author_id, %(terms)s::integer[] from m)
            insert into message_vectors select id, chat_id, author_id from m returning message_id
            """,
            {
                "name": name,
                "chat": chat,
                "text": text,
                "time": NOW - timedelta(days=days_ago) + timedelta(milliseconds=next(self._seconds)),
                "answers": None if name else self._last,
                "terms": index_terms(text),
            },
        )
        if vector:
            await self.conn.execute(
                "update message_vectors set embedder_id = %s, vector = %s::halfvec where message_id = %s",
                [embedder, np.array(vector), id],
            )
        self._last = id
        return id

    async def fact(self, source, *, replaces=None):
        """A fact that its author stated in the message `source`."""
        id = await fetch_value(
            self.conn,
            """
            with stored as (insert into store (prefix, key, value) values ('facts', %(source)s::bigint::text, '{}') returning *),
            f as (
                insert into memories (
                    namespace, key, person_id, chat_id, learned_open, learned_at, importance, standing, requested, terms
                )
                select prefix, key, author_id, chat_id, false, sent_at, 3, false, false, '{}'
                from stored, messages where id = %(source)s returning id
            )
            insert into memory_sources select id, %(source)s from f returning memory_id
            """,
            {"source": source},
        )
        await self.conn.execute("update memories set superseded_by = %s where id = %s", [id, replaces])
        return id

    async def chatter(self, count, *, about="", vector=None, names=("Cai", "Dev"), **options):
        for n in range(count):
            await self.say(names[n % len(names)], f"{about} filler{n}".strip(), vector=vector, **options)

    async def find(self, question, *, asker="Ana", chat="group", vector=None, **limits):
        query = Query(question, query_terms(question), vector and Embedding(1, np.array(vector)))
        return await search_messages(
            self.conn, Audience.of(await look_up(self.conn, asker, chat)), query, **limits
        )

    async def texts(self, question, **options):
        return [found.message.text for found in await self.find(question, **options)]


@pytest.fixture
async def transcript(database_url):
    async with open_pool(database_url, 1) as pool, pool.connection() as conn:
        yield Transcript(conn)
