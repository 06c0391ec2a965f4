"""Health and money become facts only on a yes."""

import pytest

from remembot.commands import offer
from tests.harness import ANA, BEN
from tests.scripts import asks_for, diligent, finding
from tests.waiting import until

ALLERGY = "Zorblak makes my throat swell"


async def offered(bot, chat=None):
    """Does the background's work, and returns what Ana is then sent."""
    chat = chat or bot.telegram.private(ANA)
    before = len(chat.posts)
    await bot.consolidate()
    for person_id in await offer.people_to_ask(bot.conn):
        await offer.ask(bot.installation.pool, person_id)
    await bot.idle()
    return "\n".join(post.text for post in chat.posts[before:])


@pytest.fixture
async def bot(bot):
    bot.model.background = diligent("Zorblak", "Vintrop", topic="health")
    return bot


@pytest.mark.parametrize("by_button", [True, False])
async def test_it_is_no_fact_until_a_yes_and_then_is_in_every_prompt(bot, by_button):
    await bot.tell(ANA, ALLERGY)
    assert ALLERGY in await offered(bot)
    assert "store" not in await bot.tables_holding("zorblak")
    assert "Remembered" in await (bot.press(ANA, "Yes") if by_button else bot.tell(ANA, "/yes"))
    for n in range(70):
        await bot.tell(ANA, f"/remember always cook dish {n} for dinner, as my grandmother did")
    assert (
        ALLERGY
        in (await bot.prompt(ANA, "What dish shall I cook for dinner?")).partition("Recalled notes")[2]
    )


async def test_it_is_offered_once_and_one_at_a_time(bot):
    await bot.tell(ANA, ALLERGY)
    await bot.tell(ANA, "I take Vintrop daily")
    assert "Vintrop" not in await offered(bot) and await offered(bot) == ""
    await bot.press(ANA, "No")
    assert "Vintrop" in await offered(bot)
    await bot.tell(ANA, "/no")
    await bot.tell(ANA, f"{ALLERGY} up badly")
    assert await offered(bot) == "" and await bot.facts() == []


async def test_what_was_said_in_a_group_is_offered_in_private_when_there_is_such_a_chat(stopped_bot):
    bot, group = stopped_bot, stopped_bot.telegram.group()
    bot.model.background = diligent("Zorblak", topic="money")
    await bot.start(consolidate_every=0.05, consolidate_idle=0)
    await bot.tell(ANA, "I owe Zorblak a fortune", group)
    await until(lambda: bot.value("select count(*) from offers"))
    await bot.tell(ANA, "hello")
    await until(lambda: any("a fortune" in post.text for post in bot.telegram.private(ANA).posts))
    assert not any("a fortune" in post.text for post in group.posts)


async def test_it_waits_while_a_yes_would_erase_something(bot):
    await bot.tell(ANA, ALLERGY)
    await bot.tell(ANA, "/forget all")
    assert await offered(bot) == ""
    await bot.tell(ANA, "/no")
    assert ALLERGY in await offered(bot)


async def test_an_erase_takes_the_offer(bot):
    await bot.tell(ANA, ALLERGY)
    await offered(bot)
    await bot.tell(BEN, "hello")
    await bot.forget(ANA, "Zorblak")
    assert await bot.tables_holding("zorblak") == []


async def test_a_clause_that_also_tells_of_health_is_no_fact_either(bot):
    drafts = {"text": "I adore my garden"}, {"text": "I have gout", "topic": "health"}
    bot.model.background = finding(*drafts, summary="Has gout and a garden.")
    await bot.tell(ANA, "Despite the gout I have I really adore the garden")
    await bot.consolidate()
    assert "store" not in await bot.tables_holding("gout")


async def test_only_its_owner_retires_an_allergy(bot):
    bot.model.background = diligent("satay", verdict="replaces")
    await bot.tell(ANA, "/remember soy alérgica al cacahuete")
    await bot.tell(ANA, "me encanta el satay")
    await bot.consolidate()
    assert await bot.value("select count(superseded_by) from memories") == 0
    await bot.tell(ANA, "/remember ya no soy alérgica al cacahuete")
    await bot.consolidate()
    assert "soy alérgica" not in (await bot.tell(ANA, "/memories")).replace("no soy", "")


async def test_health_that_a_draft_left_out_does_not_ride_along_in_the_persons_sentence(bot):
    drafting = finding({"text": "I work as a teacher", "topic": "work"}, summary="Is a teacher with zorblak")
    bot.model.background = lambda body: (drafting if asks_for(body, "facts") else diligent(topic="health"))(
        body
    )
    await bot.tell(ANA, "I work as a teacher and I have zorblak")
    await bot.consolidate()
    assert await bot.value("select count(*) from store") == 0 < await bot.value("select count(*) from offers")
