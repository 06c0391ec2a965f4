import asyncio

from remembot.transcript.segments import MESSAGES_UNTIL_DUE
from tests.harness import ANA, BEN
from tests.scripts import diligent
from tests.waiting import until

FINISHED = "select count(*) > 0 and count(due_at) = 0 from segments"


async def test_a_quiet_thread_becomes_memory_that_a_new_thread_recalls(stopped_bot):
    bot = stopped_bot
    bot.model.background = diligent("披萨", kind="preference")
    await bot.start(consolidate_every=0.05, consolidate_idle=0.1)
    await bot.tell(ANA, "我爱意大利披萨", bot.telegram.group())
    await until(lambda: bot.value(FINISHED))
    assert "我爱意大利披萨" in (await bot.prompt(ANA, "推荐晚餐吃什么")).partition("Recalled notes")[2]
    assert "Talked of 披萨" in await bot.tell(ANA, "/memories")


async def test_a_busy_thread_is_due_without_falling_quiet(stopped_bot):
    bot = stopped_bot
    await bot.start(consolidate_every=0.05)
    await bot.tell(BEN, "Only one message")
    for n in range(MESSAGES_UNTIL_DUE // 2):
        await bot.tell(ANA, f"Thought {n}")
    await until(lambda: bot.value(FINISHED))
    assert not any("Only one" in prompt for prompt in bot.prompts("memory"))


async def test_it_goes_on_where_it_stopped_and_covers_nothing_twice(bot):
    await bot.tell(ANA, "The first thing is zorblak")
    await bot.consolidate()
    calls = len(bot.prompts("memory"))
    await bot.restart()
    assert (await bot.consolidate()).finished == 0
    await bot.tell(ANA, "The second thing is vintrop")
    await bot.consolidate()
    later = bot.prompts("memory")[calls:]
    assert later and all("vintrop" in prompt and "zorblak" not in prompt for prompt in later)


async def test_two_at_once_write_each_memory_once(bot):
    bot.model.background = diligent("zorblak")
    await bot.tell(ANA, "My doctor is zorblak")
    await asyncio.gather(bot.consolidate(), bot.consolidate())
    assert await bot.rows("select count(*), count(segment_id) from memories") == [(2, 1)]


async def test_each_persons_memory_comes_from_their_own_words(bot):
    bot.model.answer = lambda body: "I think of morvex."
    bot.model.background = diligent("zorblak", "vintrop", "quindrel", "morvex")
    group = bot.telegram.group()
    await bot.tell(ANA, "My doctor is zorblak", group)
    await bot.tell(BEN, "Ana's boat is vintrop", group)
    await bot.tell(
        ANA,
        "My bank is quindrel",
        group,
        forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "X"},
    )
    await bot.consolidate()
    listing = await bot.tell(ANA, "/memories")
    assert "My doctor is zorblak" in listing
    assert not any(word in listing for word in ("vintrop", "quindrel", "morvex"))
    assert await bot.rows(
        "select m.text from memory_sources join messages m on m.id = message_id order by m.id"
    ) == [("My doctor is zorblak",), ("Ana's boat is vintrop",)]


async def test_prose_or_an_outage_loses_nothing_and_backs_off(bot):
    await bot.tell(ANA, "My doctor is zorblak")
    waits = []
    for status in (200, 401):
        bot.model.background, bot.model.status = lambda body: "Sure! Here is a summary.", status
        assert (await bot.consolidate()).postponed == 1
        waits.append(await bot.value("select extract(epoch from due_at - now()) from segments"))
    assert waits[1] > 5 >= waits[0]
    bot.model.background, bot.model.status = diligent("zorblak"), 200
    await bot.conn.execute("update segments set due_at = now()")
    await bot.restart()
    await until(lambda: bot.value(FINISHED))
    assert "My doctor is zorblak" in await bot.tell(ANA, "/memories")
