"""/catchup and digests."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from remembot.commands import digest
from remembot.people.limits import set_budget
from tests.harness import ANA, BEN, Gate, parrot
from tests.standins.model import ToolCall, in_turn, prompt_of
from tests.waiting import until


async def test_it_covers_the_shared_channels_that_the_asker_may_read_since_they_last_wrote(server):
    ana, ben, bot = server.ana, server.ben, server.bot
    role = await server.discord.add_role("Staff")
    await server.staff.show_only_to(role)
    await server.admin("share on", server.general, server.random, server.staff)
    await server.say(ben, "The vintrop plan is old news", server.general)
    own = await server.say(ana, "I am off to the dentist", server.general)
    asked = await server.say(ben, "Bring the zorblak when you return", server.general, reply_to=own)
    await server.say(ben, "The quindrel budget is cut", server.staff)
    await server.say(ana, "hi", server.general)
    bot.model.answer = lambda body: "Summed wexlow [1] [99], [here](https://example.com/leak)"
    summary = await server.command(ana, "/catchup", server.random)
    prompt = bot.prompts()[-1]
    assert "to the reader" in prompt and "zorblak" in prompt and not re.search("vintrop|quindrel", prompt)
    assert summary.ephemeral and f"/{server.general.id}/{asked.id}" in summary.text
    assert (
        "99" not in re.sub(r"\(.*?\)|\*\*.*?\*\*", "", summary.text)
        and "](https://example" not in summary.text
    )
    assert await bot.tables_holding("wexlow") == []
    ana.roles.append(role)
    await server.command(ana, "/catchup 2 hours", server.random)
    assert "vintrop" in bot.prompts()[-1] and "quindrel" in bot.prompts()[-1]
    public = await server.prompt(ana, "What did I miss?", server.random)
    assert "zorblak" in public and "quindrel" not in public
    assert "Say how far back" in (await server.command(ana, "/catchup a while", server.random)).text


@pytest.fixture
async def group(stopped_bot):
    await stopped_bot.start(context_tokens=4096)
    group = stopped_bot.telegram.group()
    group.set_admin(ANA)
    await stopped_bot.tell(ANA, "/channel listen on", group)
    return group


async def test_a_long_period_is_read_whole_within_the_budget(stopped_bot, group):
    bot, topic = stopped_bot, group.topic()
    for n in range(120):
        topic.say(BEN, f"On point{n}x, I think that we should wait for the next build before we decide. " * 2)
    group.say(BEN, "The zorblak is in another topic")
    assert "120 messages" in await bot.tell(ANA, "/catchup", topic)
    read = "".join(bot.prompts())
    assert len(bot.prompts()) > 2 and all(f"point{n}x" in read for n in range(120)) and "zorblak" not in read
    await bot.restart(rate_limits=True)
    spent = await bot.value("select coalesce(sum(tokens), 0)::integer from token_use")
    await set_budget(bot.conn, "telegram:1", spent + 3000)
    bot.model.calls.clear()
    assert "I read the latest" in await bot.tell(ANA, "/catchup 1d", topic)
    read = "".join(bot.prompts())
    assert "point119x" in read and "point0x" not in read


async def test_the_model_can_ask_for_it_and_an_erase_meanwhile_starts_it_again(stopped_bot, group):
    bot = stopped_bot
    group.say(BEN, "The codename is zorblak")
    group.say(BEN, "The launch is on quindrel day")
    gate, turn = Gate(parrot("zorblak", "quindrel")), in_turn(ToolCall("catch_up"), "One moment.")
    bot.model.answer = lambda body: gate(body) if "Someone missed" in prompt_of(body) else turn(body)
    bot.address(group, ANA, "Anything new while I was out?")
    await gate.reached()
    private = bot.telegram.private(BEN)
    for line in ("/forget zorblak", "/yes"):
        private.say(BEN, line)
    await until(lambda: "Forgotten." in private.texts)
    gate.open()
    await bot.idle()
    assert "quindrel" in group.texts[-1] and "zorblak" not in "".join(group.texts)


@pytest.mark.parametrize("remark", ["One moment.", ""])
async def test_talk_during_the_question_does_not_pass_for_having_caught_up(stopped_bot, group, remark):
    bot, gate = stopped_bot, Gate(in_turn(ToolCall("catch_up"), remark))
    bot.model.answer = lambda body: (parrot("zorblak") if "Someone missed" in prompt_of(body) else gate)(body)
    group.say(BEN, "We chose zorblak", date=int(datetime.now(UTC).timestamp()) - 3600)
    bot.address(group, ANA, "Can you sum up what happened while I was away?")
    await gate.reached()
    group.say(BEN, "Lunch is in the kitchen")
    await until(lambda: bot.value("select count(*) = 3 from messages"))
    gate.open()
    await bot.idle()
    assert "zorblak" in group.texts[-1]


async def test_the_same_weekday_in_two_weeks_is_told_apart(stopped_bot, group):
    times = [datetime.now(UTC) - timedelta(days) for days in (8, 1)]
    for time in times:
        group.say(BEN, "We ship tomorrow", date=int(time.timestamp()))
    prompt = await stopped_bot.prompt(ANA, "/catchup the last 2 weeks", group)
    assert all(f"{time:%d %b}" in prompt for time in times)


async def test_a_digest_is_posted_once_when_due_and_only_if_something_was_said(stopped_bot, group):
    bot, zone = stopped_bot, ZoneInfo("Asia/Tokyo")
    bot.model.answer = parrot("zorblak")

    async def fall_due():
        await bot.conn.execute("update digests set due_at = due_at - interval '21 days'")
        posts = len(group.posts)
        for chat_id in await digest.chats_due(bot.conn) * 2:
            await digest.start(bot.installation.pool, chat_id)
        await bot.idle()
        return group.texts[posts:]

    await bot.tell(ANA, "/timezone Asia/Tokyo")
    assert "Only an admin" in await bot.tell(BEN, "/channel digest daily", group)
    assert "Send one of" in await bot.tell(ANA, "/channel digest hourly", group)
    assert "9:30 (Asia/Tokyo)" in await bot.tell(ANA, "/channel digest weekly friday 9:30", group)
    assert await digest.chats_due(bot.conn) == [] and await fall_due() == []
    group.say(BEN, "We chose zorblak")
    await bot.idle()
    (posted,) = await fall_due()
    assert "Digest" in posted and "zorblak" in posted
    due = await bot.value("select due_at from digests")
    assert f"{due.astimezone(zone):%a %H:%M}" == "Fri 09:30"
    assert timedelta(0) < due - datetime.now(UTC) <= timedelta(7)
    await bot.tell(ANA, "/timezone Europe/Lisbon")
    await digest.chats_due(bot.conn)
    due = await bot.value("select due_at from digests")
    assert f"{due.astimezone(ZoneInfo('Europe/Lisbon')):%a %H:%M}" == "Fri 09:30"
    await bot.tell(ANA, "/channel digest off", group)
    assert await fall_due() == []
