"""One channel's talk answering questions in another."""

import re

from tests.harness import Gate, parrot
from tests.standins.discord import FORUM, HISTORY, REQUIRE_TAG, denial
from tests.standins.model import ToolCall, in_turn

FIX, QUESTION = "Error E42 is fixed by setting zorblak", "How do I fix error E42?"


async def test_an_answer_names_and_links_the_message_from_another_channel(server):
    await server.admin("listen on", server.random)
    await server.say(server.ben, "Error E42 came from vintrop", server.random)
    assert "Only an admin" in (await server.command(server.ana, "/channel share on", server.random)).text
    assert "vintrop" not in await server.prompt(server.ana, QUESTION, server.general)
    told = await server.admin("share on", server.random)
    assert "now shared" in told.text and not told.ephemeral
    fix = await server.say(server.mod, FIX, server.random)
    server.bot.model.answer = lambda body: "Set it [1], or see [7]."
    prompt = await server.prompt(server.ana, QUESTION, server.general)
    assert "zorblak" in prompt and "vintrop" not in prompt
    answer = server.general.texts[-1]
    link = f"https://discord.com/channels/{server.discord.guild_id}/{server.random.id}/{fix.id}"
    assert (
        "Mod in " in answer
        and re.search(r"random, .* 20\d\d", answer)
        and link in answer
        and "7]" not in answer
    )
    assert "zorblak" in (await server.command(server.ana, "/why", server.general)).text
    assert "zorblak" not in await server.prompt(server.ana, QUESTION)


async def test_only_what_all_who_see_the_question_may_read_is_read(server):
    discord, role = server.discord, await server.discord.add_role("Verified")
    first, second = [await discord.add_channel(name) for name in ("first", "second")]
    for channel in (first, second):
        await channel.show_only_to(role)
    await server.staff.show_only_to(await discord.add_role("Staff"))
    assert "same people" in (await server.admin("share on", server.random, first)).text
    await server.say(server.ben, FIX, first)
    hidden = await discord.add_thread(server.random, private=True)
    await server.say(server.ben, "Error E42 is quindrel's fault", hidden)
    await server.say(server.ben, "Error E42 is in vintrop", await discord.add_thread(server.random))

    async def known_in(channel):
        prompt = await server.prompt(server.ana, QUESTION, channel)
        return {word for word in ("zorblak", "quindrel", "vintrop") if word in prompt}

    assert (
        await known_in(second) == await known_in(await discord.add_thread(second)) == {"zorblak", "vintrop"}
    )
    assert await known_in(server.general) == await known_in(server.staff) == {"vintrop"}
    await second.set_open(True)
    await server.random.show_only_to(role)
    assert await known_in(second) == set()


async def test_turning_sharing_or_ones_memory_off_hides_messages_at_once(server):
    await server.admin("share on", server.random)
    await server.say(server.ben, FIX, server.random)
    await server.command(server.ben, "/memory off")
    assert "zorblak" not in await server.prompt(server.ana, QUESTION, server.general)
    await server.command(server.ben, "/memory on")
    assert "zorblak" in await server.prompt(server.ana, QUESTION, server.general)
    await server.admin("share off", server.random)
    assert "zorblak" not in await server.prompt(server.ana, QUESTION, server.general)
    await server.say(server.ben, "Error E42 is quindrel's fault", server.random)
    await server.admin("share on", server.random)
    assert "quindrel" not in await server.prompt(server.ana, QUESTION, server.general)
    await server.admin("listen off", server.random)
    assert "zorblak" not in await server.prompt(server.ana, QUESTION, server.general)


async def test_all_open_channels_are_told_and_an_admin_learns_why_one_cannot_be_shared(server):
    discord = server.discord
    tags = [{"id": "77", "name": "news", "moderated": False, "emoji_id": None, "emoji_name": None}]
    forum = await discord.add_channel("help", FORUM, flags=REQUIRE_TAG, available_tags=tags)
    adult = await discord.add_channel("adult", nsfw=True)
    fleeting = await discord.add_channel("fleeting", overwrites=[denial(discord.guild_id, HISTORY)])
    assert "announcement: 3" in (await server.admin("share all", server.general)).text
    assert "now shared" in server.general.texts[0] and "now shared" in server.random.texts[0]
    (told,) = forum.threads
    assert "now shared" in told.history()[0]["content"] and not (
        adult.texts or fleeting.texts or server.staff.texts
    )
    await server.say(server.ben, "Good to know that, I suppose", told)
    assert not server.bot.model.calls
    await server.post(server.ben, forum, "Solved", FIX)
    assert "zorblak" in await server.prompt(server.ana, QUESTION, server.general)
    for channel, reason in [
        (adult, "age-restricted"),
        (fleeting, "Read Message History"),
        (server.staff, "cannot see it"),
        (await discord.add_thread(server.general), "with its channel"),
    ]:
        assert reason in (await server.admin("share on", channel)).text
    await server.admin("share all off", server.general)
    assert "zorblak" not in await server.prompt(server.ana, QUESTION, server.general)


async def test_a_channel_that_could_not_be_told_is_not_shared(server):
    server.discord.refuse(f"POST /channels/{server.random.id}/messages", 403, 50013)
    await server.admin("share all", server.general)
    await server.say(server.ben, FIX, server.random)
    assert "zorblak" not in await server.prompt(server.ana, QUESTION, server.general)
    assert await server.bot.tables_holding("zorblak") == []


async def test_an_erase_an_edit_and_a_deletion_follow_the_words(server):
    bot, words = server.bot, ["zorblak", "quindrel", "vintrop"]
    bot.model.answer = parrot(*words)
    await server.admin("share on", server.random, server.general)
    _, edited, deleted = [
        await server.say(server.ben, f"Error E42 needs {word}", server.random) for word in words
    ]
    await server.prompt(server.ana, QUESTION, server.general)
    await server.prompt(server.mod, "Say that again?", server.general)
    assert all(word in server.general.texts[-1] for word in words)
    await server.forget(server.ben, "zorblak")
    await edited.edit("Error E42 needs nothing")
    await deleted.delete()
    await server.settle()
    assert [await bot.tables_holding(word) for word in words] == [[]] * 3


async def test_a_turn_starts_again_only_if_what_it_read_elsewhere_is_erased(server):
    bot = server.bot
    await server.admin("share on", server.random)
    fix = await server.say(server.ben, FIX, server.random)
    for change, calls in [(None, 1), (fix.delete, 2)]:
        bot.model.answer = gate = Gate(parrot("zorblak"))
        await server.ana.ask(QUESTION, await server.discord.add_thread(server.general))
        await gate.reached()
        typo = await server.ben.say("Luch is at noon", server.random)
        await (change() if change else typo.edit("Lunch is at noon"))
        await server.heard()
        gate.open()
        await server.settle()
        assert gate.waiting == calls
    assert await bot.tables_holding("zorblak") == []


async def test_no_fact_is_proposed_from_another_persons_shared_words(server):
    await server.admin("share on", server.random)
    await server.say(server.ben, FIX, server.random)
    server.bot.model.answer = in_turn(ToolCall("remember", {"text": FIX}), "Fine.")
    assert "Not kept" in await server.prompt(server.ana, QUESTION, server.general)
    assert await server.bot.tables_holding("zorblak") == ["messages"]


async def test_a_server_that_shares_nothing_is_searched_as_one_chat(server):
    await server.say(server.ben, f"{server.discord.bot.mention} {FIX}", server.random)
    assert "other channels" not in await server.prompt(server.ana, QUESTION, server.general)
    stamped = "select count(shelf) + count(shared_in) from message_vectors"
    assert await server.bot.value(stamped) == 0
