"""/stop, /retry, a failing model, and limits."""

import time

import pytest

from remembot.people.limits import set_budget
from tests.harness import ANA, BEN, Gate
from tests.standins.model import PROVIDER_DETAIL, Cut, Reply, Status, in_turn, undated
from tests.waiting import until


async def test_stop_ends_ones_own_running_answer_and_the_chat_goes_on(bot):
    group = bot.telegram.group()
    bot.model.answer = gate = Gate()
    bot.address(group, ANA, "Write a novel")
    await gate.reached()
    assert "not working on anything" in (await group.ask(BEN, "/stop")).text
    assert await bot.tell(ANA, "/stop", group) == "Stopped."
    bot.model.answer = lambda body: "A short story."
    assert "A short story." in await bot.tell(ANA, "/retry", group)
    assert bot.prompts()[-1].count("Write a novel") == 1


async def test_a_stopped_question_stays_stopped_through_an_erase(bot):
    group = bot.telegram.group()
    earlier = bot.address(group, ANA, "frist")
    await bot.idle()
    bot.model.answer = gate = Gate()
    for person, text in ((ANA, "second"), (BEN, "Write a novel"), (BEN, "/stop")):
        bot.address(group, person, text)
    group.edit(earlier, "first")
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert group.texts[-1] == "Stopped."


async def test_retry_replaces_the_last_answer(bot):
    assert "no message" in await bot.tell(ANA, "/retry")
    bot.model.answer = in_turn("Hello.", "A poor zorblak answer.", "A better answer.")
    await bot.tell(ANA, "Hi")
    await bot.tell(ANA, "A question")
    assert await bot.tell(ANA, "/retry") == "A better answer."
    await bot.tell(ANA, "Thanks")
    history = [undated(message) for message in bot.model.calls[-1]["messages"][1:]]
    assert history == ["Hi", "Hello.", "A question", "A better answer.", "Thanks"]
    assert await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize("failure", [Status(500), None, Cut("Half a zorblak")])
async def test_a_failed_call_gives_one_notice_and_stays_out_of_the_history(bot, failure, monkeypatch):
    monkeypatch.setattr("remembot.models.chat.RETRY_PAUSES", (0,))
    await bot.tell(ANA, "/remember my cat is called vintrop")
    bot.model.answer = lambda body: failure
    notice = await bot.tell(ANA, "What is my cat called?")
    assert "language model" in notice and "vintrop" in notice and PROVIDER_DETAIL not in notice
    assert len(bot.telegram.private(ANA).texts) == 2
    bot.model.answer = lambda body: "Back."
    assert await bot.tell(ANA, "/retry") == "Back."
    assert await bot.rows("select text from messages order by id") == [
        ("What is my cat called?",),
        ("Back.",),
    ]


async def test_reasoning_is_never_stored_and_a_cut_answer_says_so(bot):
    bot.model.answer = lambda body: Reply(
        "<think>zorblak</think>Here:\n```\ncode", reasoning="zorblak", finish="length"
    )
    answer = await bot.tell(ANA, "Write code")
    assert "length limit" in answer and "zorblak" not in answer
    assert bot.telegram.private(ANA).posts[0].marked("pre") == ["code"]
    assert await bot.tables_holding("zorblak") == []


async def test_a_flood_gets_one_notice_and_starves_nobody(stopped_bot):
    bot = stopped_bot
    await bot.start(rate_limits=True, messages_per_minute=2)
    bot.model.answer = gate = Gate()
    chat, now = bot.telegram.private(ANA), int(time.time())
    for n in range(40):
        chat.say(ANA, f"spam {n}", date=now)
        await gate.reached()
    await chat.next_answer("more than 2 messages")
    bot.telegram.private(BEN).say(BEN, "hello")
    await gate.reached(2)
    gate.open()
    await bot.idle()
    assert len(chat.texts) == 3 and len(bot.model.calls) == 3


async def test_a_spent_budget_stops_model_calls_for_that_person_and_then_for_all(stopped_bot):
    bot = stopped_bot
    await bot.start(rate_limits=True, daily_tokens_per_person=50)
    assert "Fine." in await bot.tell(ANA, "hello")
    await bot.restart()
    assert "used up your budget" in await bot.tell(ANA, "again")
    assert " of 50" in await bot.tell(ANA, "/usage")
    assert "Fine." in await bot.tell(BEN, "hello")
    await set_budget(bot.conn, "telegram:1", 0)
    assert "Fine." in await bot.tell(ANA, "and now?")
    await set_budget(bot.conn, "total", 100)
    assert "used up my budget" in await bot.tell(ANA, "more")
    assert len(bot.model.calls) == 3


async def test_background_work_waits_while_the_overall_budget_is_spent(stopped_bot):
    bot = stopped_bot
    await bot.conn.execute("insert into activity (hour, tokens) values (now(), 50)")
    await bot.start(rate_limits=True, daily_tokens=10, consolidate_every=0.05, consolidate_idle=0)
    await bot.tell(ANA, "I teach geography")
    await bot.conn.execute("update message_vectors set embedder_id = 0")
    await until(lambda: bot.value("select min(embedder_id) from message_vectors"), "a tick")
    assert await bot.value("select count(*) from segments") == 0
    await set_budget(bot.conn, "total", 0)
    await until(lambda: bot.prompts("memory"))
