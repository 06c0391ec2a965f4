"""A statement is recalled with what took it back, even if the question would not find that."""

import numpy as np
import pytest

from remembot.db.pool import fetch_rows
from remembot.transcript.sketches import PACKED, Sketches, differing_bits, share_differing

QUESTION = "What errands do I have?"
STALE = "errands: return the Vaillant thermostat"
RETRACTION = "returned the Vaillant thermostat"


def turned(bits):
    """A vector that differs from `turned(0)` in so many of its 64 signs."""
    return [-0.125] * bits + [0.125] * (64 - bits)


async def say_apart(transcript, name, text, **options):
    """No other message of the test is its neighbour."""
    await transcript.chatter(8, **options | {"vector": None})
    return await transcript.say(name, text, **options)


@pytest.mark.parametrize(
    ("question", "stale", "retraction"),
    [
        (
            "What errands are there?",
            "errands: return the Vaillant thermostat",
            "returned the Vaillant thermostat",
        ),
        ("¿Qué recados hay?", "recados: devolver el termostato Vaillant", "termostato Vaillant devuelto"),
        ("有什么任务", "任务：退还威能温控器", "威能温控器退还了"),
    ],
)
async def test_a_follow_up_is_known_by_its_rare_words_in_any_language(
    transcript, question, stale, retraction
):
    await transcript.say("Ben", stale)
    await transcript.say("Cai", "ok")
    await transcript.say("Ben", retraction)
    assert {f.message.text for f in await transcript.find(question) if f.relevant} == {stale, retraction}


async def test_only_its_authors_later_words_correct_a_statement(transcript):
    await transcript.say("Ana", "bought a Vaillant thermostat")
    await transcript.say("Ana", STALE)
    await transcript.say("Ben", RETRACTION)
    assert [found.message.text for found in await transcript.find(QUESTION) if found.relevant] == [STALE]


async def a_retraction_that_is_no_candidate(transcript, **options):
    await transcript.say("Ana", STALE, days_ago=300, vector=turned(8), chat="group")
    await transcript.chatter(110, days_ago=200, vector=turned(4))
    return await say_apart(transcript, "Ana", RETRACTION, vector=turned(24), **options)


async def test_a_retraction_far_from_the_question_is_found_through_the_statement(transcript):
    await a_retraction_that_is_no_candidate(transcript)
    texts = await transcript.texts(QUESTION, vector=turned(0))
    assert (texts[0], texts[10]) == (STALE, RETRACTION)


async def test_a_retraction_in_the_window_or_yet_to_come_is_left_out(transcript):
    id = await a_retraction_that_is_no_candidate(transcript)
    assert RETRACTION not in await transcript.texts(QUESTION, vector=turned(0), skip=[id])
    assert RETRACTION not in await transcript.texts(QUESTION, vector=turned(0), before=id)


async def test_a_private_retraction_is_shown_only_in_private(transcript):
    await a_retraction_that_is_no_candidate(transcript, chat="Ana")
    assert RETRACTION not in await transcript.texts(QUESTION, vector=turned(0))
    assert RETRACTION in await transcript.texts(QUESTION, vector=turned(0), chat="Ana")


async def test_a_repetition_does_not_hide_the_retraction_after_it(transcript):
    repetition, retraction = "must return the Vaillant thermostat to Quillon", "Quillon took the thermostat"
    for text in [STALE, repetition, retraction]:
        await transcript.say("Ana", text)
    assert {f.message.text for f in await transcript.find(QUESTION) if f.relevant} == {
        STALE,
        repetition,
        retraction,
    }


async def career(transcript, *steps):
    """Each statement makes a fact that supersedes the one before. Returns the messages' ids."""
    ids, fact = [], None
    for text, chat in steps:
        ids.append(await say_apart(transcript, "Ana", text, chat=chat))
        fact = await transcript.fact(ids[-1], replaces=fact)
    return ids


async def relevant(transcript, **options):
    return [f.message.text for f in await transcript.find("Do I work at Acme?", **options) if f.relevant]


async def test_a_superseded_fact_brings_the_latest_source_though_they_share_nothing(transcript):
    await career(
        transcript, ("I work at Acme", "group"), ("got laid off", "group"), ("joined Globex", "group")
    )
    assert await relevant(transcript) == ["I work at Acme", "joined Globex"]


async def test_a_superseded_fact_keeps_to_the_audience(transcript):
    await career(transcript, ("I work at Acme", "group"), ("got laid off", "group"), ("joined Globex", "Ana"))
    assert await relevant(transcript) == ["I work at Acme", "got laid off"]
    assert await relevant(transcript, chat="Ana") == ["I work at Acme", "joined Globex"]
    assert await relevant(transcript, asker="Cai") == ["I work at Acme"]


async def test_a_deleted_correction_is_gone(transcript):
    _, later = await career(transcript, ("I work at Acme", "group"), ("got laid off", "group"))
    await transcript.conn.execute("delete from messages where id = %s", [later])
    assert await relevant(transcript) == ["I work at Acme"]


@pytest.mark.parametrize("dimensions", [3, 64, 100, 384])
async def test_sketches_are_compared_as_postgresql_compares_them(transcript, dimensions):
    one, other = (
        "".join(map(str, bits)) for bits in np.random.default_rng(1).integers(2, size=(2, dimensions))
    )
    ((packed, sent, expected),) = await fetch_rows(
        transcript.conn,
        f"""select {PACKED}, varbit_send(%(other)s::varbit), min(sketch <~> %(other)s::varbit)
        from (values (7::bigint, 8::bigint, %(one)s::varbit)) v (message_id, author_id, sketch)""",
        {"one": one, "other": other},
    )
    sketches = Sketches.unpack(packed, dimensions)
    assert (sketches.ids.tolist(), sketches.authors.tolist()) == ([7], [8])
    assert differing_bits([sent], sketches).tolist() == [[expected]]
    assert share_differing(sent, sketches.sent[0].tobytes()) == expected / dimensions
