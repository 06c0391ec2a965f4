from dataclasses import replace
from unittest.mock import ANY

import pytest

from remembot.base.contract import Chat, Command, Origin, Person, Text
from tests.standins.discord import FORUM, PUBLIC_THREAD, Channel, overwrite
from tests.waiting import until

pytestmark = pytest.mark.usefixtures("listening")


async def test_a_dm(ana, intake):
    message = await ana.say("你好")
    incoming = await intake.next()
    assert (incoming.chat, incoming.author) == (Chat(ana.dm.key, private=True), Person(ana.key, "Ana"))
    assert (incoming.id, incoming.content, incoming.ephemeral) == (message.id, Text("你好"), False)


async def test_in_a_server_people_address_the_bot_or_are_overheard(discord, ana, intake):
    general = discord.general
    chatter = await ana.say("@everyone lunch?", general)
    await ana.reply(chatter, "anyone?")
    await discord.person("Other", bot=True).ask("/forget all", general)
    await ana.say(f"{discord.bot.mention} from a webhook", general, webhook_id="7")
    await ana.say(f"{discord.bot.mention} a system message", general, type=6)
    await ana.say("/forget meant for another bot", general)
    await ana.ask("by name", general)
    await ana.say(f"<@&{discord.role_id}>, by role", general)
    answer = await discord.bot.say("An answer", general)
    await ana.reply(answer, "by reply")
    await ana.ask("/Forget my cat", general)
    contents = [(await intake.next()).content for _ in range(6)]
    assert [replace(said, quote=None) for said in contents[:5]] + contents[5:] == [
        Text("@everyone lunch?", addressed=False),
        Text("anyone?", reply_to=chatter.id, addressed=False),
        Text("by name"),
        Text("by role"),
        Text("by reply", reply_to=answer.id),
        Command("forget", "my cat"),
    ]
    assert intake.accepted[0].chat == Chat(general.key, private=False, server=discord.key, open=True)


async def test_mentions_become_names_but_a_closed_channel_keeps_its_own(discord, ana, intake):
    ben = discord.person("Ben")
    await ana.ask(
        f"{ben.mention} <@5> <#{discord.random.id}> <#{discord.staff.id}> <:cat:9>", discord.general
    )
    assert (await intake.next()).content.text == "@Ben @someone #random #channel :cat:"


async def test_a_forward_is_never_a_command(ana, intake):
    await ana.forward("/forget all")
    assert (await intake.next()).content == Text("/forget all", forwarded=True, origin=Origin("", ANY))


async def test_threads_follow_their_channel_unless_private(discord, ana, intake):
    forum = await discord.add_channel("help", FORUM)
    for thread, is_open in [
        (await discord.add_thread(discord.general), True),
        (await discord.add_thread(forum), True),
        (Channel(discord, "never announced", PUBLIC_THREAD, discord.general), True),
        (await discord.add_thread(discord.general, private=True), False),
        (await discord.add_thread(discord.staff), False),
    ]:
        await ana.ask("hi", thread)
        restricted = thread.parent is discord.general and not is_open
        expected = Chat(thread.key, False, thread.parent.key, discord.key, is_open, restricted)
        assert (await intake.next()).chat == expected


async def test_a_channel_that_cannot_be_looked_up_is_closed(discord, ana, intake):
    unknown = Channel(discord, "never announced")
    discord.refuse("GET /channels", 403, 50001)
    await ana.ask("hi", unknown)
    assert (await intake.next()).chat == Chat(unknown.key, private=False, server=discord.key, open=False)


async def test_open_channels_are_reported_as_they_change(discord, ana, intake):
    async def reported(*channels):
        await until(lambda: intake.open_channels.get(discord.key) == {channel.key for channel in channels})

    await reported(discord.general, discord.random)
    await discord.random.set_overwrites([overwrite(ana.id, view=False, member=True)])
    await reported(discord.general)
    await discord.add_channel("___hidden___")
    await discord.add_channel("muted", overwrites=[overwrite(discord.role_id, view=False)])
    lobby = await discord.add_channel("lobby", overwrites=[overwrite(discord.guild_id, view=True)])
    await reported(discord.general, lobby)
    await discord.set_everyone_can_view(False)
    await reported(lobby)
    await discord.dispatch("GUILD_DELETE", {"id": discord.guild_id})
    await reported()


async def test_a_slow_chat_keeps_its_order_and_holds_up_nothing_else(discord, ana, intake):
    intake.gate.clear()
    first = await ana.say("one")
    command = await ana.slash("new")
    last = await ana.say("three")
    elsewhere = await ana.ask("elsewhere", discord.general)
    await until(lambda: command.acknowledged and intake.accepted)
    intake.gate.set()
    assert [(await intake.next()).id for _ in range(4)] == [elsewhere.id, first.id, command.id, last.id]


async def test_edits_and_deletes(discord, ana, intake):
    general = discord.general
    message = await ana.ask("see https://example.test", general)
    await discord.dispatch("MESSAGE_UPDATE", message.payload() | {"embeds": [{"title": "A preview"}]})
    await message.edit("never mind")
    await message.delete()
    await discord.dispatch("MESSAGE_DELETE_BULK", {"ids": ["2", "1"]} | general.where())
    await until(lambda: len(intake.deleted) == 2)
    assert [(edit.id, edit.content) for edit in intake.edited] == [
        (message.id, Text("never mind", addressed=False))
    ]
    assert intake.deleted == [(general.key, [message.id]), (general.key, ["1", "2"])]


async def test_a_notice_answers_the_message(discord, ana, intake):
    intake.notice = "Ask the owner."
    message = await ana.ask("hi", discord.general)
    assert (await discord.general.shows("Ask the owner.")).reply_to is message
