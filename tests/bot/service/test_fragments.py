"""What one person has waiting when a turn starts shares an answer."""

from contextlib import asynccontextmanager

import pytest

from remembot.jobs import joining
from tests.community import Community
from tests.harness import ANA, BEN, Gate
from tests.standins.model import ToolCall, asked_in, in_turn
from tests.waiting import until


def quoting(body):
    """Repeats what it is asked to reply to."""
    return "Re: " + " + ".join(asked_in(body))


@asynccontextmanager
async def busy(bot, chat, script=quoting):
    """What is said in the block waits behind a turn, whose answer is the chat's first."""
    bot.model.answer = gate = Gate(lambda body: "Hello.")
    bot.address(chat, ANA, "hey")
    await gate.reached()
    bot.model.answer = script
    yield
    await bot.telegram.all_confirmed()
    gate.open()


async def answers(bot, chat):
    await bot.idle()
    return [text.partition("\n")[0] for text in chat.texts[1:]]


@pytest.fixture
def chat(bot):
    return bot.telegram.private(ANA)


async def test_fragments_get_one_answer_and_stay_messages_of_their_own(bot, chat):
    async with busy(bot, chat):
        for text in ("find me a recipe", "with chicken", "I mean chickpeas"):
            chat.say(ANA, text)
    assert await answers(bot, chat) == ["Re: find me a recipe + with chicken + I mean chickpeas"]
    assert len(bot.prompts()) == 2 and bot.prompts()[-1].count("with chicken") == 1
    assert await bot.tell(ANA, "/retry") == "Re: find me a recipe + with chicken + I mean chickpeas"
    assert await bot.tell(ANA, "thanks") == "Re: thanks"
    history = [message["content"] for message in bot.model.calls[-1]["messages"][3:-1]]
    assert history == ["find me a recipe\n\nwith chicken\n\nI mean chickpeas", chat.texts[-2]]


async def test_in_a_group_each_person_gets_their_own_answer(bot):
    group = bot.telegram.group()
    async with busy(bot, group):
        sent = [bot.address(group, *said) for said in [(ANA, "a1"), (BEN, "b1"), (ANA, "a2"), (BEN, "b2")]]
    assert await answers(bot, group) == ["Re: a1 + a2", "Re: b1 + b2"]
    assert [post.reply_to for post in group.posts[1:]] == [message["message_id"] for message in sent[2:]]
    prompt = await bot.prompt(BEN, "and?", group)
    assert [prompt.count(f'"{text}"') for text in ("a1", "a2", "b1", "b2")] == [1] * 4


async def test_a_command_and_a_reply_to_something_else_part_them(bot, chat):
    async with busy(bot, chat):
        one, two = chat.say(ANA, "one"), chat.say(ANA, "two")
        chat.say(ANA, "/new")
        chat.say(ANA, "three", reply_to=one)
        chat.say(ANA, "four")
        chat.say(ANA, "five", reply_to=two)
    first, _, *rest = await answers(bot, chat)
    assert [first, *rest] == ["Re: one + two", "Re: three + four", "Re: five"]
    assert "a reply to:" in bot.prompts()[-2] and '"Ana": "one"' in bot.prompts()[-2]


async def test_a_backlog_is_answered_in_bounded_groups(bot, chat, monkeypatch):
    monkeypatch.setattr(joining, "MOST_MESSAGES", 3)
    monkeypatch.setattr(joining, "MOST_CHARACTERS", 10)
    async with busy(bot, chat):
        for text in ("a", "b", "c", "d", "a long question", "another long one"):
            chat.say(ANA, text)
    assert await answers(bot, chat) == ["Re: a + b + c", "Re: d + a long question", "Re: another long one"]


async def test_each_fact_and_file_goes_with_its_own_message(bot, chat):
    async with busy(bot, chat, in_turn(ToolCall("remember", {"text": "boat is vintrop"}), "Done.")):
        chat.say(ANA, "Remember that my doctor is zorblak")
        chat.say(ANA, "keep this, my boat is vintrop")
        chat.send_file(ANA, "a.txt", b"The key is under the quindrel.")
        chat.say(ANA, "and read that, please")
    assert await answers(bot, chat) == ["Done."] and "quindrel" in bot.prompts()[-1]
    assert await bot.facts() == ["my doctor is zorblak", "boat is vintrop"]
    await bot.forget(ANA, "read that")
    await bot.forget(ANA, "zorblak")
    assert await bot.facts() == ["boat is vintrop"] and await bot.tables_holding("zorblak") == []
    assert await bot.tables_holding("quindrel") == ["passages"]


@pytest.mark.parametrize("erased", ["zorblak", "vintrop", "quindrel"])
async def test_erasing_any_one_takes_the_shared_answer_and_no_other_message(bot, chat, erased):
    async with busy(bot, chat, lambda body: "It shares no word with them."):
        chat.say(ANA, "about zorblak")
        chat.send_file(ANA, "a.txt", b"All on vintrop.", "see this")
        chat.say(ANA, "about quindrel")
    await bot.idle()
    await bot.forget(ANA, erased)
    held = {word for word in ("zorblak", "vintrop", "quindrel") if await bot.tables_holding(word)}
    assert await bot.replies() == ["Hello."] and held == {"zorblak", "vintrop", "quindrel"} - {erased}


async def test_stop_ends_the_whole_answer(bot, chat):
    async with busy(bot, chat, endless := Gate()):
        chat.say(ANA, "write a novel")
        chat.say(ANA, "a long one")
    await endless.reached()
    chat.say(ANA, "/stop")
    assert await answers(bot, chat) == ["Stopped."]


async def test_an_interrupted_turn_answers_them_all_once(bot, chat):
    async with busy(bot, chat, endless := Gate()):
        chat.say(ANA, "one")
        chat.say(ANA, "two")
    await endless.reached()
    bot.model.answer = quoting
    await bot.conn.execute("update procrastinate_jobs set abort_requested = true where status = 'doing'")
    assert await answers(bot, chat) == ["Re: one + two"]


@pytest.mark.parametrize(("deleted", "left"), [(0, "two + three"), (2, "one + two")])
async def test_the_rest_are_answered_when_one_is_deleted_meanwhile(discord_bot, deleted, left):
    bot, server = discord_bot, Community(discord_bot)
    bot.model.answer = first = Gate()
    await server.ana.say("hey")
    await first.reached()
    bot.model.answer = second = Gate(quoting)
    sent = [await server.ana.say(text) for text in ("one", "two", "three")]
    await server.heard()
    first.open()
    await second.reached()
    await sent[deleted].delete()
    await server.heard()
    second.open()
    await server.settle()
    assert server.ana.dm.texts[1:] == [f"Re: {left}"]


async def test_each_slash_command_has_its_own_answer(discord_bot):
    bot, server = discord_bot, Community(discord_bot)
    bot.model.answer = gate = Gate(quoting)
    asked = [await server.ana.slash("ask", text) for text in ("one", "two", "three")]
    await until(lambda: bot.value("select count(*) = 3 from requests"))
    gate.open()
    await server.settle()
    assert [each.texts[0].partition("\n")[0] for each in asked] == ["Re: one", "Re: two", "Re: three"]


async def test_a_reminder_asked_for_in_fragments_belongs_to_the_one_with_its_words(bot, chat):
    call = ToolCall("set_reminder", {"text": "call zorblak", "when": "in 2 hours"})
    async with busy(bot, chat, in_turn(call, "Sure.")):
        words = chat.say(ANA, "remind me to call zorblak")
        chat.say(ANA, "in 2 hours")
    await bot.idle()
    assert "I will remind you" in chat.texts[-1] and "reminders" in await bot.tables_holding("zorblak")
    await bot.exchange(ANA, "Thanks", "Welcome.")
    chat.edit(words, "never mind")
    await bot.idle()
    assert await bot.tables_holding("zorblak") == []
