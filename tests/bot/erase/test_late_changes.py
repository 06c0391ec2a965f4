"""A deletion or an edit reaches what was made of a message, also once the message has left the window."""

import pytest

from tests.community import Community
from tests.standins.model import ToolCall, in_turn

SAID = "My doctor is zorblak, who works in room nine"
ANSWER = "He tells everyone here that he sees zorblak for that, working behind door nine."


@pytest.fixture
def server(discord_bot):
    return Community(discord_bot)


async def move_on(server):
    server.bot.model.answer = lambda body: "Fine."
    await server.command(server.mod, "/new", server.general)
    await server.prompt(server.mod, "hello", server.general)
    assert not await server.bot.value("select count(*) from messages where transient")


@pytest.mark.parametrize("departed", [False, True])
@pytest.mark.parametrize("deleted", [False, True])
async def test_replies_and_copies_follow(server, departed, deleted):
    bot, mention = server.bot, server.discord.bot.mention
    said = await server.say(server.ben, SAID, server.general)
    bot.model.answer = lambda body: ANSWER
    for person, text in ((server.ana, "who?"), (server.ana, "/remember"), (server.mod, "/learn")):
        await server.say(person, f"{mention} {text}", server.general, reply_to=said)
    if departed:
        await move_on(server)
    await said.edit(SAID)
    await server.settle()
    assert (await bot.replies())[0] == ANSWER
    assert {"messages", "passages", "store"} <= set(await bot.tables_holding("zorblak"))
    await (said.delete() if deleted else said.edit("My doctor works in room nine"))
    await server.settle()
    assert await bot.tables_holding("zorblak") == []
    left = ANSWER.replace("zorblak", "[…]")
    assert (await bot.replies())[0] == (
        left.replace("nine", "[…]").replace("working", "[…]") if deleted else left
    )


async def test_a_reminder_asked_for_with_memory_off_goes_with_its_message(server):
    bot, mention = server.bot, server.discord.bot.mention
    await server.command(server.ana, "/memory off")
    bot.model.answer = in_turn(
        ToolCall("set_reminder", {"text": "see zorblak", "when": "in 2 hours"}), "Yes."
    )
    said = await server.say(server.ana, f"{mention} remind me in 2 hours to see zorblak", server.general)
    await move_on(server)
    assert await bot.tables_holding("zorblak") == ["reminders"]
    await said.delete()
    await server.settle()
    assert await bot.tables_holding("zorblak") == []
