"""Candidates and their ranking."""

import numpy as np
import pytest

from remembot.db.pool import fetch_value
from remembot.transcript import candidates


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


async def test_in_a_crowd_an_answer_is_found_several_messages_from_its_question(transcript):
    await transcript.chatter(20)
    await transcript.say("Ana", "where shall we hold the reunion?")
    await transcript.chatter(5)
    await transcript.say("Ben", "the old boathouse")
    await transcript.chatter(20)
    assert "the old boathouse" in (await transcript.texts("Where did Ben want the reunion?"))[:3]


async def test_talk_near_the_person_asked_about_ranks_higher(transcript):
    await transcript.say("Ben", "morning all", days_ago=300)
    await transcript.say("Cai", "the tickets are in the drawer", days_ago=300)
    await transcript.chatter(60, days_ago=200)
    await transcript.say("Cai", "the tickets are in the car")
    texts = await transcript.texts("Where was Ben told the tickets are?")
    assert texts.index("the tickets are in the drawer") < texts.index("the tickets are in the car")


@pytest.mark.parametrize("unembedded", [0, 250])
async def test_a_large_chat_loses_none_of_the_nearest_to_its_sample(transcript, monkeypatch, unembedded):
    monkeypatch.setattr(candidates, "_LARGE", 100)
    monkeypatch.setattr(candidates, "_ONE_IN", 2)
    await transcript.chatter(unembedded, names=["Ana"])
    vectors = np.random.default_rng(0).choice([-1, 1], (300, 64)) / 8
    for n, vector in enumerate(vectors):
        await transcript.say("Ana", f"filler{n}", days_ago=400 - n, vector=list(vector))
    nearest = {f"filler{n}" for n in np.argsort(-vectors @ vectors[-1])[:10]}
    assert nearest <= set(await transcript.texts("anything", vector=list(vectors[-1])))


async def test_a_long_match_outranks_the_short_remarks_around_it(transcript):
    long = "The lease runs until March. " + "It says so somewhere in all of that which they had us do. " * 20
    for text in ["hm", long, "ok"]:
        await transcript.say("Ana", text, chat="Ana")
    assert (await transcript.texts("the lease", chat="Ana"))[0] == long


async def test_a_chat_without_a_word_can_be_searched(transcript):
    for text in ["", "…", "the"]:
        await transcript.say("Ana", text, vector=[1, 0])
    assert set(await transcript.texts("Ana?", vector=[1, 0])) == {"", "…", "the"}


async def test_the_keyword_index_passes_over_other_chats(transcript):
    await transcript.chatter(300, about="tea", chat="elsewhere")
    await transcript.say("Ana", "tea")
    await transcript.conn.execute("analyze message_terms")
    fetched = "select pg_stat_get_xact_tuples_fetched('message_terms'::regclass)"
    async with transcript.conn.transaction():
        earlier = await fetch_value(transcript.conn, fetched)
        assert await transcript.texts("tea") == ["tea"]
        assert await fetch_value(transcript.conn, fetched) - earlier < 10
