"""Admins' choices, quoted messages, and what the bot cannot read."""

import base64

import pytest

from tests.harness import ANA, BEN, CAI, parrot
from tests.scripts import diligent
from tests.standins.telegram import MENTION
from tests.waiting import until


@pytest.fixture
def group(telegram):
    group = telegram.group()
    group.set_admin(ANA)
    return group


async def overhear(bot, chat, person, text):
    message = chat.say(person, text)
    await bot.idle()
    return message


async def test_admins_choose_when_the_bot_answers(bot, group):
    topic = group.topic()
    await overhear(bot, group, BEN, "Just chatting about zorblak")
    assert group.texts == [] and await bot.tables_holding("zorblak") == []
    assert "Only an admin" in await bot.tell(BEN, "/channel everything", group)
    await bot.tell(ANA, "/channel everything", group)
    await overhear(bot, topic, BEN, "How do I log in?")
    assert len(topic.texts) == 1
    await bot.press(ANA, "Off", group)
    assert await bot.tell(BEN, "Hello?", group) == ""
    assert "no memories" in await bot.tell(BEN, "/memories", group)
    group.set_admin(ANA, False)
    assert "Only an admin" in await bot.press(ANA, "Everything", group)


async def test_listening_is_announced_and_gives_context_but_no_facts(bot, group):
    bot.model.background = diligent("zorblak")
    assert "I keep everyone's messages" in await bot.tell(ANA, "/channel listen on", group)
    await overhear(bot, group, BEN, "Remember that my doctor is zorblak")
    assert len(group.texts) == 1
    assert '"Ben" wrote: "Remember that my doctor is zorblak"' in await bot.prompt(
        CAI, "What did he say?", group
    )
    await bot.consolidate()
    assert "store" not in await bot.tables_holding("zorblak")
    await bot.tell(BEN, "/forget all")
    await bot.tell(BEN, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_only_admins_set_a_persona_or_start_afresh(bot, group):
    assert "Only an admin" in await bot.tell(BEN, "/new", group)
    assert "Only an admin" in await bot.tell(BEN, "/persona Be rude.", group)
    await bot.tell(ANA, "/persona Talk like a pirate.", group)
    assert "pirate" in await bot.prompt(BEN, "hello", group.topic())
    assert "pirate" not in await bot.prompt(BEN, "hello")
    await bot.tell(ANA, "/persona off", group)
    assert "pirate" not in await bot.prompt(BEN, "hello", group)
    assert "afresh" in await bot.tell(ANA, "/new", group)


async def test_choices_and_access_follow_a_group_that_becomes_a_supergroup(stopped_bot):
    bot, group = stopped_bot, stopped_bot.telegram.group(basic=True)
    await bot.start(allow=group.key, owners="telegram:1")
    await bot.tell(ANA, "/persona Talk like a pirate.", group)
    assert "pirate" in await bot.prompt(BEN, "hello", group.upgrade(ANA))


async def test_the_message_replied_to_reaches_the_model_and_its_authors_erase_reaches_it(bot, group):
    bot.model.answer = parrot("zorblak")
    original = await overhear(bot, group, BEN, "The codename is zorblak")
    assert "zorblak" in await bot.tell(ANA, "Is that safe?", group, reply_to=original)
    await bot.tell(BEN, "/forget zorblak")
    await bot.tell(BEN, "/yes")
    assert "zorblak" not in await bot.prompt(ANA, "And now?", group, reply_to=original)
    assert await bot.tables_holding("zorblak") == []


async def test_replying_to_a_command_or_its_answer_brings_neither_in(bot, group):
    command = await overhear(bot, group, ANA, "/remember my doctor is zorblak")
    for quoted in (command, group.posts[0]):
        assert "zorblak" not in await bot.prompt(BEN, "What is this?", group, reply_to=quoted)


async def test_ask_is_an_ordinary_public_turn_on_discord(discord_bot, discord):
    ana, ben = discord.person("Ana"), discord.person("Ben")
    answer = await discord_bot.slash(ana, "ask", "Who is zorblak?", discord.general)
    assert not answer.ephemeral and "Fine." in answer.text
    assert "zorblak" in await discord_bot.discord_prompt(ben, "Well?", discord.general)


async def test_a_threads_first_message_is_read_and_goes_when_it_is_deleted(discord_bot, discord):
    bot, ana, ben = discord_bot, discord.person("Ana"), discord.person("Ben")
    start = await ana.say("The zorblak build fails", discord.general)
    thread = await discord.add_thread(discord.general, owner=ana, start=start)
    assert "zorblak" in await bot.discord_prompt(ben, "Any idea?", thread)
    await start.delete()
    await until(lambda: bot.value("select count(*) = 0 from messages where text like '%zorblak%'"))
    assert await bot.tables_holding("zorblak") == []


async def test_what_cannot_be_read_is_said(bot):
    chat = bot.telegram.private(ANA)
    chat.send_voice(ANA)
    await bot.idle()
    chat.send_photo(ANA, b"picture")
    await bot.idle()
    assert "cannot listen" in chat.texts[0] and "see images" in chat.texts[1] and not bot.model.calls
    chat.send_photo(ANA, b"picture", "What is a good frame for this?")
    await bot.idle()
    assert "Fine." in chat.texts[2] and "see images" in chat.texts[2] and "cannot read it" in bot.prompts()[0]


async def test_an_album_is_one_turn_for_the_vision_model(stopped_bot, group):
    bot = stopped_bot
    await bot.start(vision_model="memory")
    bot.model.background = lambda body: "Two cats."
    group.send_photo(ANA, b"first picture", f"{MENTION} What are these?", media_group_id="album")
    group.send_photo(ANA, b"second picture", media_group_id="album")
    await bot.idle()
    (call,) = bot.model.calls
    urls = [part["image_url"]["url"] for part in call["messages"][-1]["content"][1:]]
    assert [base64.b64decode(url.partition(",")[2]) for url in urls] == [b"first picture", b"second picture"]
    assert "Two cats." in group.texts[0]
    assert await bot.tables_holding(urls[0].partition(",")[2]) == []


async def test_a_message_that_arrives_with_an_embed_is_answered(discord_bot, discord):
    embed = {"type": "link", "title": "The zorblak report"}
    await discord.person("Ana").say(f"{discord.bot.mention} what is this?", discord.general, embeds=[embed])
    await discord.general.shows("Fine.")
    assert "zorblak" in discord_bot.prompts()[0] and "what is this?" in discord_bot.prompts()[0]


async def test_a_file_that_someone_else_asked_about_goes_with_its_owners_erase(bot, group):
    original = group.send_file(ANA, "pay.txt", b"Salaries are paid in zorblak.")
    assert "zorblak" in await bot.prompt(BEN, "What is in it?", group, reply_to=original)
    assert "zorblak" in await bot.prompt(BEN, "/retry", group)
    await bot.tell(ANA, "/forget all")
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_a_strangers_every_slash_command_is_settled(stopped_bot, discord):
    await stopped_bot.start(platforms=["discord"], allow="")
    ana = discord.person("Ana")
    for _ in range(2):
        assert (await (await ana.slash("ask", "hello", discord.general)).answer("private")).ephemeral
