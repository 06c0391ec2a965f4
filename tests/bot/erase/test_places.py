"""Chats and servers that are deleted, closed, left or erased, and what happens to them while the bot is away."""

import pytest

from remembot.erase.places import erase_long_left
from tests.harness import ANA, BEN
from tests.scripts import diligent
from tests.standins.discord import CONNECT, HISTORY, VOICE, denial
from tests.waiting import until

LEFT = "select count(*) from chats where left_at is not null"


@pytest.fixture
def ana(discord):
    return discord.person("Ana")


async def gone(bot, word):
    async def nowhere():
        return not await bot.tables_holding(word)

    await until(nowhere, f"{word} to be erased")


async def test_a_channel_that_not_everyone_can_read_is_not_open(discord_bot, discord, ana):
    voice = {"type": VOICE, "bitrate": 64000, "user_limit": 0}
    channels = {
        "zorblak": await discord.add_channel("adult", nsfw=True),
        "vintrop": await discord.add_channel("live", overwrites=[denial(discord.role_id, HISTORY)]),
        "quindrel": await discord.add_channel(
            "call", overwrites=[denial(discord.guild_id, CONNECT)], **voice
        ),
        "morvex": await discord.add_channel("lounge", **voice),
    }
    for word, channel in channels.items():
        await discord_bot.slash(ana, "remember", f"one boat is {word}", channel)
    prompt = await discord_bot.discord_prompt(ana, "My boats?", discord.random)
    assert [word for word in channels if word in prompt] == ["morvex"]


async def test_what_was_learned_where_it_only_seemed_open_stays_there(discord_bot, discord, ana):
    bot = discord_bot
    await bot.slash(ana, "remember", "my boat is zorblak", discord.general)
    await bot.stop()
    await bot.conn.execute("update chats set open_in_doubt = true")
    discord.general.extra = {"nsfw": True}
    await bot.start()
    assert "zorblak" not in await bot.discord_prompt(ana, "My boat?", discord.random)
    discord.general.extra = {}
    await discord.general.set_open(True)
    assert "zorblak" not in await bot.discord_prompt(ana, "My boat?", discord.random)


@pytest.mark.parametrize("away", [False, True])
async def test_a_deleted_channel_goes_with_its_threads_but_not_what_was_asked_for(
    discord_bot, discord, ana, away
):
    bot, thread = discord_bot, await discord.add_thread(discord.general)
    bot.model.background = diligent("zorblak")
    await bot.discord_prompt(ana, "My doctor is zorblak", thread)
    await bot.discord_prompt(ana, "Remember that my bike is vintrop", discord.general)
    await bot.consolidate()
    if away:
        await bot.stop()
    del discord.channels[thread.id]
    await discord.general.delete()
    if away:
        await bot.start()
    await until(lambda: bot.value("select count(*) = 0 from messages"))
    await gone(bot, "zorblak")
    assert "vintrop" not in await bot.discord_prompt(ana, "My bike?", discord.random)
    assert "vintrop" in await bot.discord_prompt(ana, "My bike?")


async def test_deletions_and_edits_made_while_the_bot_was_away_are_found(discord_bot, discord, ana):
    bot, unreadable = (
        discord_bot,
        await discord.add_channel("live", overwrites=[denial(discord.guild_id, HISTORY)]),
    )
    deleted, edited = [
        await ana.ask(f"My doctor is {word}", discord.general) for word in ("zorblak", "vintrop")
    ]
    for n in range(120):
        await ana.say(f"chatter {n}", discord.general)
    await bot.slash(ana, "ask", "Is my boat quindrel?", discord.general)
    await bot.slash(ana, "remember", "my cat is Miso", discord.general)
    await bot.discord_prompt(ana, "My kite is morvex", unreadable)
    await bot.discord_prompt(ana, "My safe is gelmoth")
    await bot.stop()
    await deleted.delete()
    await edited.edit(f"{discord.bot.mention} My doctor is away")
    for message in [m for m in discord.messages.values() if m.channel is ana.dm]:
        await message.delete()
    await bot.start()
    for channel in (discord.general, unreadable, None):
        await bot.discord_prompt(ana, "Hello", channel)
    words = ("zorblak", "vintrop", "gelmoth", "doctor is away", "quindrel", "Miso", "morvex")
    assert [word for word in words if await bot.tables_holding(word)] == list(words[3:])


async def test_a_group_that_removed_the_bot_is_unused_at_once_and_erased_after_thirty_days(bot):
    group, other = bot.telegram.group(), bot.telegram.group()
    await bot.tell(ANA, "My doctor is zorblak", group.topic())
    await bot.tell(ANA, "/remember my bike is vintrop", group)
    await bot.tell(ANA, "My boat is quindrel", other)
    for chat, status in ((group, "kicked"), (other, "left"), (other, "member")):
        chat.set_bot_status(BEN, status)
    prompt = await bot.prompt(ANA, "Hello") and await bot.prompt(ANA, "My doctor, bike and boat?")
    assert "zorblak" not in prompt and "vintrop" in prompt and "quindrel" in prompt
    await bot.tell(ANA, "/export")
    assert b"zorblak" in bot.telegram.private(ANA).posts[-1].file[1]
    for days, kept in ((29, True), (2, False)):
        for table, column in (("chats", "left_at"), ("messages", "sent_at")):
            await bot.conn.execute(f"update {table} set {column} = {column} - interval '{days} days'")
        await erase_long_left(bot.conn)
        assert bool(await bot.tables_holding("zorblak")) is kept
    assert await bot.facts() == ["my bike is vintrop"] and await bot.tables_holding("quindrel")


async def test_a_later_message_shows_that_the_bot_is_back(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "My doctor is zorblak", group)
    await bot.conn.execute("update chats set left_at = now() - interval '31 days'")
    await erase_long_left(bot.conn)
    assert await bot.tables_holding("zorblak") and not await bot.value(LEFT)


@pytest.mark.parametrize("away", [False, True])
async def test_removal_from_a_server_is_noticed_and_so_is_the_return(discord_bot, discord, ana, away):
    bot = discord_bot
    await bot.discord_prompt(ana, "My doctor is zorblak", discord.general)
    if away:
        await bot.stop()
    await discord.remove_the_bot()
    if away:
        await bot.start()
    await until(lambda: bot.value(LEFT))
    assert "zorblak" not in await bot.discord_prompt(ana, "My doctor?")
    discord.has_the_bot = True
    await bot.restart()
    await until(lambda: bot.value(f"select ({LEFT}) = 0"))
    assert "zorblak" in await bot.discord_prompt(ana, "My doctor?")


async def test_the_operator_erases_a_group_from_the_command_line(bot, shell):
    group = bot.telegram.group()
    await bot.tell(ANA, "My doctor is zorblak", group.topic())
    await bot.tell(ANA, "/remember my bike is vintrop", group)
    unasked = await shell.run("erase", "chat", group.key)
    assert unasked.status == 1 and "Messages: 2" in unasked.out and "--yes" in unasked.err
    assert await bot.tables_holding("zorblak")
    assert (await shell.run("erase", "chat", group.key, "--yes")).status == 0
    assert await bot.tables_holding("zorblak") == [] and await bot.facts() == ["my bike is vintrop"]


async def test_a_channel_with_its_servers_id_is_deleted_alone(discord_bot, discord, ana):
    first = await discord.add_channel("first")
    discord.channels[discord.guild_id], first.id = first, discord.guild_id
    await discord.dispatch("CHANNEL_CREATE", first.payload())
    await discord_bot.discord_prompt(ana, "My doctor is zorblak", discord.random)
    await discord_bot.discord_prompt(ana, "My bike is vintrop", first)
    await first.delete()
    await gone(discord_bot, "vintrop")
    assert await discord_bot.tables_holding("zorblak")
