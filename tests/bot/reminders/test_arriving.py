import asyncio
from datetime import timedelta

from remembot.db.pool import open_pool
from remembot.reminders import records
from remembot.reminders.ringing import ring_due
from tests.bot.reminders.clock import make_due, pending, ring, taken
from tests.harness import ANA, BEN, Gate
from tests.waiting import until


def arrived(chat):
    return [text for text in chat.texts if "⏰" in text]


async def test_it_comes_by_itself_past_a_slow_turn_and_can_be_snoozed_and_done(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = gate = Gate()
    await bot.tell(ANA, "/remind in 2 seconds tea")
    chat.say(ANA, "Think hard")
    assert (await chat.next_answer("⏰")).text == "⏰ Reminder: tea"
    gate.open()
    assert "Snoozed until" in await bot.press(ANA, "Snooze 1 hour")
    assert 59 < await bot.value("select extract(epoch from rings_at - now()) / 60 from reminders") <= 60
    await ring(bot)
    assert "Done: tea" in await bot.press(ANA, "Done")
    assert await bot.value("select count(*) from reminders") == 0


async def test_snoozing_leaves_the_next_time_of_a_repeating_one(bot):
    await bot.tell(ANA, "/remind every 2 hours stretch")
    await ring(bot)
    following = await pending(bot)
    await bot.press(ANA, "Snooze 10 min")
    await ring(bot)
    assert "Next:" in await bot.press(ANA, "Done") and await pending(bot) == following
    await ring(bot)
    await bot.press(ANA, "Stop repeating")
    assert await pending(bot) == []


async def test_it_notifies_its_owner_and_nobody_else(stopped_bot):
    bot = stopped_bot
    await bot.start(platforms=["telegram", "discord"])
    group, dee, eli = bot.telegram.group(), bot.discord.person("Dee"), bot.discord.person("Eli")
    await bot.tell(ANA, "/remind in 1 day pay @ben_himself", group)
    told = await bot.slash(dee, "remind", f"in 1 day pay {eli.mention} @everyone", bot.discord.general)
    assert told.ephemeral and "in this chat" in told.text
    await ring(bot)
    # The stand-ins fail a test for any other mention that would count.
    (mention,) = [entity for entity in group.posts[-1].entities if entity["type"] == "text_mention"]
    assert mention["user"]["id"] == ANA["id"] and group.posts[-1].marked("text_mention") == ["Ana"]
    assert "someone else" in str([await bot.press(BEN, "Done", group), bot.telegram.toasts])
    reminder = bot.discord.general.replies[-1]
    assert reminder.text.startswith(f"{dee.mention} ⏰") and not reminder.ephemeral
    await dee.press(reminder, "Done")
    await until(lambda: "Done" in reminder.text)


async def test_times_missed_with_no_worker_come_once_and_late_however_many_processes_look(
    stopped_bot, database_url
):
    bot, chat = stopped_bot, stopped_bot.telegram.private(ANA)
    await bot.start()
    await bot.tell(ANA, "/remind every hour drink")
    await bot.stop()
    async with open_pool(database_url, 4) as pool:

        async def look():
            async with pool.connection() as conn:
                return await ring_due(conn)

        for ago in (timedelta(days=3), timedelta(0)):
            await make_due(bot, ago)
            assert sum(await asyncio.gather(*(look() for _ in range(4)))) == 1
    await bot.start()
    await bot.idle()
    (text,) = arrived(chat)
    assert "This is late" in text and len(await pending(bot)) == 1


async def test_one_that_the_platform_holds_up_says_that_it_is_late_and_an_erase_stops_it(bot):
    chat = bot.telegram.private(ANA)
    await bot.tell(ANA, "/remind in 1 day drink")
    bot.telegram.refuse(502, "Bad Gateway")
    with bot.telegram.stalling("sendMessage"):
        await make_due(bot)
        await until(lambda: "⏰" in str(bot.telegram.calls))
        await bot.conn.execute("update requests set sent_at = sent_at - interval '1 hour'")
    assert "This is late" in (await chat.next_answer("⏰")).text

    await bot.tell(ANA, "/remind in 1 day zorblak")
    await bot.tell(ANA, "/forget zorblak")
    bot.telegram.refuse(429, "Too Many Requests", retry_after=2)
    await make_due(bot)
    await until(lambda: "Reminder: zorblak" in str(bot.telegram.calls))
    await bot.tell(ANA, "/yes")
    assert len(arrived(chat)) == 1 and await bot.tables_holding("zorblak") == []


async def test_a_blocked_bot_or_a_deleted_channel_ends_it_quietly(stopped_bot):
    bot = stopped_bot
    await bot.start(platforms=["telegram", "discord"])
    channel = await bot.discord.add_channel("plans")
    await bot.slash(bot.discord.person("Dee"), "remind", "every hour zorblak", channel)
    await channel.delete()

    async def gone():
        return not await bot.tables_holding("zorblak")

    await until(gone)
    await bot.tell(ANA, "/remind every hour zorblak")
    bot.telegram.refuse(403, "Forbidden: bot was blocked by the user")
    await ring(bot)
    assert await gone() and await bot.value("select count(*) from failed_turns") == 0


async def test_none_comes_for_someone_who_is_no_longer_allowed_and_old_ones_are_dropped(bot):
    await bot.tell(ANA, "/remind in 1 day zorblak")
    await bot.tell(ANA, "/remind every hour drink")
    await bot.restart(allow="telegram:2")
    await make_due(bot)
    await taken(bot)
    await bot.idle()
    assert arrived(bot.telegram.private(ANA)) == [] and "drink" in await bot.tell(ANA, "/reminders")
    await bot.conn.execute("update reminders set touched_at = now() - interval '8 days'")
    await records.drop_idle(bot.conn)
    assert await bot.rows("select text from reminders") == [("drink",)]
