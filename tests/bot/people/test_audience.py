from tests.harness import ANA, BEN, Gate, parrot
from tests.waiting import until

QUESTION = "What are the codename and the budget?"


async def test_a_private_chat_stays_out_of_groups_and_groups_out_of_each_other(bot):
    group, other = bot.telegram.group(), bot.telegram.group()
    await bot.tell(ANA, "/remember the codename is zorblak")
    await bot.tell(ANA, "The budget is vintrop")
    await bot.tell(ANA, "/remember the team's codename is quindrel", group)
    shown = await bot.prompt(ANA, QUESTION, group) + await bot.tell(ANA, "/memories", group)
    assert "quindrel" in shown and "zorblak" not in shown and "vintrop" not in shown
    assert "private chat" in shown
    assert "quindrel" not in await bot.prompt(ANA, QUESTION, other)
    assert "quindrel" not in await bot.prompt(ANA, QUESTION, group.topic())
    assert "quindrel" not in await bot.prompt(BEN, QUESTION, group)
    assert "quindrel" in await bot.prompt(ANA, QUESTION)


async def test_only_ones_own_messages_follow_one_to_the_private_chat(bot):
    bot.model.answer = lambda body: "The plan is quindrel."
    group = bot.telegram.group()
    await bot.tell(BEN, "The budget is vintrop", group)
    await bot.tell(ANA, "The codename is zorblak", group)
    await bot.tell(BEN, "The budget and the codename suit me, vintrop it is", group)
    prompt = await bot.prompt(ANA, QUESTION)
    assert "zorblak" in prompt and "vintrop" not in prompt and "quindrel" not in prompt


async def test_the_owner_of_a_fact_chooses_its_reach(bot):
    group, other = bot.telegram.group(), bot.telegram.group()
    await bot.tell(ANA, "/remember the codename is zorblak", group)
    toast = group.press(BEN, "Everywhere")
    await until(lambda: toast in bot.telegram.toasts)
    assert "someone else" in bot.telegram.toasts[toast]
    assert "zorblak" not in await bot.prompt(ANA, QUESTION, other)
    await bot.press(ANA, "Everywhere", group)
    assert "zorblak" in await bot.prompt(ANA, QUESTION, other)
    assert "zorblak" not in await bot.prompt(BEN, QUESTION, other)
    assert "zorblak" not in await bot.press(ANA, "Only in private", group)
    assert "zorblak" not in await bot.prompt(ANA, QUESTION, group)
    assert "zorblak" in await bot.prompt(ANA, QUESTION)


async def test_no_command_shows_a_private_memory_in_a_group(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "/remember the codename is zorblak")
    await bot.tell(ANA, "The codename, zorblak, is secret")
    id = await bot.value("select id from memories")
    for command in (
        "/memories codename",
        f"/memories_show {id}",
        f"/reach {id} here",
        "/forget codename",
        "/yes",
    ):
        assert "zorblak" not in await bot.tell(ANA, command, group)
    assert await bot.tables_holding("zorblak") == []


async def test_anonymous_senders_get_answers_but_no_memory(bot):
    group = bot.telegram.group()
    admin = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    assert "no personal memory" in await bot.tell(
        admin, "/remember I am the admin", group, sender_chat=group.info
    )
    assert "Fine." in await bot.tell(admin, "Remember that I am the admin", group, sender_chat=group.info)
    await bot.consolidate()
    assert await bot.value("select count(*) from memories") == 0


async def test_a_fact_crosses_channels_only_if_its_channel_was_and_is_open(discord_bot, discord):
    bot, ana = discord_bot, discord.person("Ana")
    hidden_thread = await discord.add_thread(discord.general, private=True)
    open_thread = await discord.add_thread(discord.general)
    places = {
        "zorblak": discord.general,
        "vintrop": discord.staff,
        "quindrel": hidden_thread,
        "morvex": open_thread,
    }
    for secret, channel in places.items():
        assert (await bot.slash(ana, "remember", f"a codename is {secret}", channel)).ephemeral

    async def heard(channel):
        prompt = await bot.discord_prompt(ana, QUESTION, channel)
        return {secret for secret in places if secret in prompt}

    assert await heard(discord.random) == {"zorblak", "morvex"}
    assert await heard(discord.staff) == {"zorblak", "morvex", "vintrop"}
    await discord.staff.set_open(True)
    await discord.general.set_open(False)
    await until(lambda: bot.value("select not open from chats where key = %s", discord.general.key))
    assert await heard(discord.random) == set()
    assert await heard(None) == set(places)


async def test_an_ephemeral_reply_shows_all_and_a_public_one_does_not(discord_bot, discord):
    bot, ana, ben = discord_bot, discord.person("Ana"), discord.person("Ben")
    bot.model.answer = parrot("zorblak")
    await bot.slash(ana, "remember", "the codename is zorblak")
    listing = await bot.slash(ana, "memories", channel=discord.general)
    assert listing.ephemeral and "zorblak" in listing.text
    await ana.ask("/memories", discord.general)
    assert "zorblak" not in (await discord.general.shows("private chat")).text
    assert "zorblak" not in await bot.discord_prompt(ben, QUESTION, discord.general)
    assert await ben.autocomplete("forget", "code") == []
    ((label, value),) = await ana.autocomplete("forget", "code", discord.general)
    assert label == "the codename is zorblak"
    assert "no longer there" in (await bot.slash(ben, "forget", value)).text
    assert "Forgotten" in (await bot.slash(ana, "forget", value)).text


async def test_a_group_keeps_its_memory_when_it_becomes_a_supergroup(bot):
    group = bot.telegram.group(basic=True)
    await bot.tell(ANA, "/remember the codename is zorblak", group)
    await bot.tell(ANA, "The budget is vintrop", group)
    prompt = await bot.prompt(ANA, QUESTION, group.upgrade(ANA))
    assert "zorblak" in prompt and "vintrop" in prompt


async def test_a_command_waiting_in_a_private_thread_stays_there(discord_bot, discord):
    bot, ana = discord_bot, discord.person("Ana")
    thread = await discord.add_thread(discord.general, private=True)
    bot.model.answer = gate = Gate()
    await ana.ask("hello", thread)
    await gate.reached()
    waiting = await ana.slash("remember", "the codename is zorblak", thread)
    await until(lambda: bot.value("select count(*) = 2 from requests"))
    await discord.staff.set_open(True)
    await until(lambda: bot.value("select open from chats"))
    gate.open()
    assert "in this chat" in (await waiting.answer()).text
    assert "zorblak" not in await bot.discord_prompt(ana, QUESTION, discord.random)
