"""Ranking and its SQL on a real database. Vectors are left out unless a test gives them."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from remembot.db.pool import fetch_value, open_pool
from remembot.people import look_up
from remembot.privacy.audience import Audience
from remembot.search.query import Query
from remembot.search.terms import index_terms, query_terms
from remembot.search.vectors import Embedding
from remembot.transcript.search import search_messages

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


async def test_an_answer_is_found_through_its_question(transcript):
    for name, text in [
        ("Cai", "lunch"),
        ("Ana", "which dentist do you use?"),
        ("Ben", "Dr Quill"),
        ("Cai", "brb"),
    ]:
        await transcript.say(name, text)
    found = await transcript.find("Who is Ben's dentist?")
    assert (found[0].message.text, found[0].relevant) == ("Dr Quill", False)


async def test_the_speaker_is_the_one_named_or_else_the_asker(transcript):
    await transcript.say("Ana", "my bike is red", days_ago=50)
    await transcript.say("Benjamin", "my bike is blue", days_ago=40)
    assert (await transcript.texts("What colour is my bike?"))[0] == "my bike is red"
    assert (await transcript.texts("What colour is my bike?", asker="Benjamin"))[0] == "my bike is blue"
    assert (await transcript.texts("What colour is Ben's bike?"))[0] == "my bike is blue"


async def test_a_date_finds_messages_that_share_no_word(transcript):
    for days_ago, text in [(30, "planted beans"), (1, "fixed the roof"), (0, "baked bread")]:
        await transcript.say("Ana", text, days_ago=days_ago)
    assert (await transcript.texts("What did I do yesterday?"))[0] == "fixed the roof"
    assert (await transcript.texts("30天前我做了什么"))[0] == "planted beans"


async def test_a_persons_words_outrank_the_bots_echo_unless_the_bot_is_asked_about(transcript):
    own, echo = "The boiler is a Vaillant", "Noted: the boiler brand is Vaillant. Get it serviced."
    await transcript.say("Ana", own, chat="Ana")
    await transcript.say(None, echo, chat="Ana")
    assert await transcript.texts("Which boiler brand was it?", chat="Ana") == [own, echo]
    assert await transcript.texts("What did you tell me about the boiler?", chat="Ana") == [echo, own]


async def test_neighbours_keep_to_the_audience(transcript):
    for name, text in [("Ben", "before"), ("Ana", "the budget is fine"), (None, "reply"), ("Ben", "budget")]:
        await transcript.say(name, text, vector=[1, 0])
    await transcript.say("Ana", "secret budget", chat="Ana", vector=[1, 0])
    options = {"question": "the budget 100 days ago", "vector": [1, 0]}
    assert set(await transcript.texts(chat="Ana", **options)) == {"the budget is fine", "secret budget"}
    assert set(await transcript.texts(**options)) == {"before", "the budget is fine", "reply", "budget"}
    assert await transcript.texts(chat="elsewhere", **options) == []


async def test_the_window_and_later_turns_are_left_out(transcript):
    old, seen, asking, _ = [await transcript.say("Ana", f"tea {n}") for n in range(4)]
    assert await transcript.texts("tea", before=asking, skip=[seen]) == ["tea 0"]
    assert await transcript.texts("tea", before=asking, skip=[old, seen]) == []


async def test_only_one_embedders_vectors_are_compared(transcript):
    for days_ago, text, vector, embedder in [
        (90, "near", [1, 0], 1),
        (80, "far", [0, 1], 1),
        (70, "same size", [1, 0], 2),
        (60, "other size", [1, 0, 0], 2),
    ]:
        await transcript.say("Ana", text, days_ago=days_ago, vector=vector, embedder=embedder)
    found = await transcript.find("anything", vector=[1, 0])
    assert [one.message.text for one in found if one.relevant] == ["near"] == [found[0].message.text]
    assert (await transcript.texts("other size", vector=[1, 0]))[0] == "other size"


async def test_a_rare_word_is_found_among_common_ones_and_repetitions_count_once(transcript):
    for n in range(260):
        await transcript.say("Ben", "the team meeting" if n % 2 else f"team meeting number {n}")
    await transcript.say("Ben", "quince", days_ago=200)
    for _ in range(12):  # enough for PostgreSQL to try a generic plan
        texts = await transcript.texts("quince at the team meeting")
        assert texts[0] == "quince" and texts.count("the team meeting") == 1


async def test_the_latest_of_many_equal_matches_is_found(transcript):
    for n in range(260):
        await transcript.say("Ana", f"weight {n}", days_ago=300 - n)
    assert (await transcript.texts("my weight"))[0] == "weight 259"


@pytest.mark.parametrize("question", ["?", "the", "Ana", "' or 1=1; -- {%s}", "猫" * 5000])
async def test_a_question_with_nothing_to_go_on_finds_nothing_relevant(transcript, question):
    await transcript.say("Ana", "hello", vector=[0, 1])
    assert [found.relevant for found in await transcript.find(question, vector=[1, 0])] == [False]
