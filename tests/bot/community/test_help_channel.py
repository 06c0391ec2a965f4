"""Where the bot answers without being addressed."""

from tests.harness import parrot
from tests.standins.discord import FORUM


async def test_each_new_forum_post_is_answered_and_the_talk_after_it_is_not(server):
    ana, ben, forum = server.ana, server.ben, await server.discord.add_channel("help", FORUM)
    rules = (await server.post(server.mod, forum, "Rules", "Be kind")).channel
    assert "whole forum" in (await server.admin("everything", rules)).text
    post = (await server.post(ana, forum, "help", "pls")).channel
    assert len(post.texts) == 1
    await server.say(ana, "And where is that setting?", post)
    assert len(post.texts) == 2
    for person, text in [
        (ana, "lol"),
        (ben, "Have you tried a new cable?"),
        (ana, "Which cable do you mean?"),
    ]:
        await server.say(person, text, post)
    assert len(post.texts) == 2
    await server.say(ben, "is that right", post, reply_to=post.replies[0])
    assert len(post.texts) == 3
    await server.admin("off here", rules)
    assert (await server.post(ben, forum, "Printer", "It jams")).channel.texts


async def test_a_help_channel_answers_posts_but_not_reactions_or_talk_between_people(server):
    ana, ben, channel, model = server.ana, server.ben, server.general, server.bot.model
    await server.admin("everything", channel)
    question = await server.say(ana, "my printer jams on every page", channel)
    assert len(model.calls) == 1
    for text in [
        "lol",
        "lmao",
        "thanks so much!",
        "same here",
        "👍",
        "哈哈哈哈",
        f"{ana.mention} did you clean it?",
    ]:
        await server.say(ben, text, channel)
    await server.say(ben, "Mine did that until I cleaned the rollers", channel, reply_to=question)
    await server.say(ben, "What model is it?", await server.discord.add_thread(channel, start=question))
    assert len(model.calls) == 1
    model.answer = lambda body: "Is it a laser printer?"
    for text in ["打印机卡纸了怎么办", "yes"]:
        await server.say(ben, text, channel)
    await server.say(ana, "The scanner is dead", await server.discord.add_thread(channel, owner=ana))
    assert len(model.calls) == 4


async def test_answers_in_a_new_thread_where_the_conversation_goes_on(server):
    ana, channel, bot = server.ana, server.general, server.bot
    await server.admin("threads", channel)
    question = await server.say(ana, "Why does the zorblak build fail?", channel)
    (thread,) = channel.threads
    assert (thread.id, thread.name) == (question.id, question.text) and thread.texts[0].startswith("Fine.")
    await server.say(ana, "And on Windows?", thread)
    assert len(thread.texts) == 2 and "zorblak" in bot.prompts()[-1]
    await server.say(server.ben, "It fails for me as well, every time", thread)
    await server.discord.dispatch("MESSAGE_CREATE", question.payload())
    await server.settle()
    assert len(bot.model.calls) == 2 and len(channel.texts) == 1
    await question.delete()
    await server.settle()
    assert await bot.tables_holding("zorblak") == []
    assert "only in a server's text channel" in (await server.admin("threads", thread)).text


async def test_without_leave_to_start_a_thread_the_answer_is_a_reply(server):
    await server.admin("threads", server.general)
    server.discord.refuse("POST .*/threads", 403, 50013)
    question = await server.say(server.ana, "Why does the build fail?", server.general)
    assert server.general.replies[-1].reply_to is question and not server.general.threads


async def test_a_channel_can_have_a_persona_of_its_own(server):
    await server.command(server.mod, "/persona Talk like a pirate.", server.general)
    await server.admin("persona Be a Patient tutor here", server.random)
    prompt = await server.prompt(server.ana, "hello", await server.discord.add_thread(server.random))
    assert "Be a Patient tutor here" in prompt and "pirate" not in prompt
    assert "tutor" not in await server.prompt(server.ana, "hello", server.general)
    await server.admin("persona off", server.random)
    assert "pirate" in await server.prompt(server.ana, "hello", server.random)


async def test_the_above_is_the_askers_own_and_serves_one_turn(server):
    ana, channel, bot = server.ana, server.general, server.bot
    await server.say(server.ben, "my doctor is quindrel", channel)
    await server.say(ana, "my build fails with a zorblak error", channel)
    prompt = await server.prompt(ana, "can you help with the above?", channel)
    assert "zorblak" in prompt and "quindrel" not in prompt
    assert "zorblak" not in await server.prompt(ana, "and now?", channel)
    assert await bot.tables_holding("zorblak") == []

    bot.model.answer = parrot("vintrop")
    line = await server.say(ana, "the log says vintrop", channel)
    await server.command(ana, "/ask what does it mean?", channel)
    assert "vintrop" in channel.texts[-1]
    await line.delete()
    await server.settle()
    assert await bot.tables_holding("vintrop") == []

    await server.say(ana, "my password hint is zorblak", channel)
    server.discord.refuse("GET /channels/.*/messages", 403, 50001)
    assert "zorblak" not in await server.prompt(ana, "is that safe?", channel)
