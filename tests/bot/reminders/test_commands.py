import json

from remembot.reminders import records
from tests.bot.reminders.clock import THEN, pending, ring
from tests.harness import ANA, BEN
from tests.standins.telegram import user


async def test_an_unknown_zone_is_asked_for_only_when_it_matters_and_a_move_is_followed(bot):
    assert "Fri, 15 Jan 2049" in await bot.tell(ANA, "/remind in 2 days oven", date=THEN)
    question = await bot.tell(ANA, "/remind today at 09:00 call mum", date=THEN)
    assert "which time zone" in question and "I will remind" not in question
    assert await pending(bot) == [("oven", "01-15 12:00")]
    answer = await bot.tell(ANA, "/timezone New York")
    assert "I will remind you on Wed, Jan 13, 2049, 9:00\u202fAM: call mum" in answer
    assert await pending(bot) == [("oven", "01-15 12:00"), ("call mum", "01-13 14:00")]
    await bot.tell(ANA, "/timezone Los Angeles")
    assert await pending(bot) == [("oven", "01-15 12:00"), ("call mum", "01-13 17:00")]

    await bot.tell(BEN, "/remind tomorrow at 9 bins", date=THEN)
    (label,) = bot.telegram.private(BEN).posts[-1].buttons
    assert "14 Jan 2049, 09:00: bins" in await bot.press(BEN, label)


async def test_list_move_reword_and_cancel(stopped_bot):
    bot = stopped_bot
    await bot.start(timezone="Europe/Berlin")
    told = await bot.tell(ANA, "/remind every second Tuesday at 19:00 *bins*", date=THEN)
    assert "Tue, 19 Jan 2049, 19:00, then every 2 weeks on Tue (Europe/Berlin): *bins*" in told
    assert "19 Jan 2049, 20:30, then every 2 weeks" in await bot.tell(
        ANA, "/reminders move 1 20:30", date=THEN
    )
    assert "14 Jan 2049, 20:30 (" in await bot.tell(ANA, "/reminders move #1 tomorrow", date=THEN)
    assert "changed nothing" in await bot.tell(ANA, "/reminders move 1 whenever")
    assert "no longer there" in await bot.tell(BEN, "/reminders cancel 1")
    await bot.tell(ANA, "/reminders reword 1 paper bins")
    assert await pending(bot) == [("paper bins", "01-14 19:30")]
    for n in (*range(10), 9):
        bot.address(bot.telegram.private(ANA), ANA, f"/remind in {n + 2} days thing {n}", date=THEN)
    await bot.idle()
    listed = await bot.tell(ANA, "/reminders")
    assert "(11)" in listed and "thing 8" in listed and "thing 9" not in listed
    assert "thing 9" in await bot.press(ANA, "Next ›")
    await bot.press(ANA, "#12")
    assert "Cancelled: thing 9" in await bot.press(ANA, "Cancel")
    assert "(10)" in await bot.tell(ANA, "/reminders cancel all")
    await bot.tell(ANA, "/yes")
    assert await pending(bot) == []


async def test_refusals_name_their_cause_and_store_nothing(bot, monkeypatch):
    await bot.tell(ANA, "/timezone UTC")
    for words, cause in {
        "sometime pay": "Tell me when",
        "2020-01-01 09:00 pay": "has passed",
        "in 5 minutes": "what to remind you of",
        f"in 5 minutes {'x' * 1001}": "1,000 characters",
    }.items():
        assert cause in (answer := await bot.tell(ANA, f"/remind {words}")) and "no reminder" in answer
    assert await bot.value("select count(*) from reminders") == 0
    monkeypatch.setattr(records, "MOST_EACH", 1)
    await bot.tell(ANA, "/remind in 1 day first")
    assert "the limit" in await bot.tell(ANA, "/remind in 1 day second")
    assert "I will remind" in await bot.tell(BEN, "/remind in 1 day third")


async def test_other_languages(bot):
    ming = user(8, "小明", language="zh-hans")
    await bot.tell(ming, "/timezone 上海")
    told = await bot.tell(ming, "/remind 每周一和周四早上8点 跑步", date=THEN)
    assert "2049年1月14日周四 08:00（之后每周的周一、周四）" in told and not bot.model.calls

    found = {"time_words": "mañana a las 9", "in_english": "tomorrow at 09:00", "text": "llamar a mamá"}
    bot.model.background = lambda body: json.dumps(found)
    await bot.tell(ming, "/remind mañana a las 9 llamar a mamá", date=THEN)
    assert "没有设置" in await bot.tell(ming, "/remind regar las plantas")  # the model made the time up
    assert await pending(bot) == [("跑步", "01-14 00:00"), ("llamar a mamá", "01-14 01:00")]


async def test_a_group_sees_only_what_is_to_come_there(bot):
    group, other = bot.telegram.group(), bot.telegram.group()
    assert "not set yet" in await bot.tell(ANA, "/remind privately in 1 day vintrop", group)
    await bot.tell(ANA, "/remind in 1 day zorblak")
    assert "in private" in await bot.press(ANA, "Try again", group)
    await bot.tell(ANA, "/remind in 1 day quindrel", group)
    await bot.tell(ANA, "/remind in 1 day gelmoth", other)

    def seen(text):
        return [word for word in ("vintrop", "zorblak", "quindrel", "gelmoth") if word in text]

    assert seen(await bot.tell(ANA, "/reminders", group)) == ["quindrel"]
    assert seen(await bot.prompt(ANA, "What is on this week?", group)) == ["quindrel"]
    assert seen(await bot.prompt(BEN, "What has Ana got on?", group)) == []
    assert seen(await bot.tell(ANA, "/reminders 2", group) + await bot.tell(BEN, "/reminders", group)) == []
    assert seen(await bot.tell(ANA, "/forget all", group)) == ["quindrel"]
    assert len(seen(await bot.prompt(ANA, "What is on this week?"))) == 4
    for chat, texts in ((group, 1), (bot.telegram.private(ANA), 4)):
        await bot.tell(ANA, "/export", chat)
        assert len(json.loads(chat.posts[-1].file[1])["reminders"]) == texts

    await bot.press(ANA, "In private instead", other)
    await ring(bot)
    arrived = [
        seen(str([t for t in chat.texts if "⏰" in t])) for chat in (group, other, bot.telegram.private(ANA))
    ]
    assert arrived == [["quindrel"], [], ["vintrop", "zorblak", "gelmoth"]]
