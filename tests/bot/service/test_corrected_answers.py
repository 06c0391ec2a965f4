"""Correcting one's last question by an edit gets a corrected answer."""

import base64
import time

import pytest

from tests.bot.service.test_fragments import answers, busy, quoting
from tests.community import Community
from tests.harness import ANA, BEN
from tests.standins.model import Status, in_turn
from tests.standins.telegram import MENTION
from tests.waiting import until


@pytest.fixture
async def chat(bot):
    """Ana's, after its first answer, which has a footer."""
    await bot.tell(ANA, "hello")
    bot.model.answer = quoting
    return bot.telegram.private(ANA)


async def asked(bot, chat, text, **fields):
    message = bot.address(chat, ANA, text, **fields)
    await bot.idle()
    return message


async def test_the_new_answer_takes_the_place_of_the_old(bot, chat):
    message = await asked(bot, chat, "capital of Austria?")
    for text in ("capital of Australia?", "zorblak vintrop", "2+2", "2*2"):
        chat.edit(message, text)
        assert await answers(bot, chat) == [f"Re: {text}"] == (await bot.replies())[1:]
    assert "Austr" not in bot.prompts()[-1] and await bot.tables_holding("zorblak") == []
    await asked(bot, chat, "next")
    assert 'you: "Re: 2*2"' in await bot.prompt(ANA, "why?", reply_to=chat.posts[1])


async def test_a_shorter_answer_takes_down_the_rest_of_a_long_one(bot, chat):
    bot.model.answer = in_turn("word " * 2000, "Short.")
    message = await asked(bot, chat, "a long story")
    assert len(chat.posts) == 4
    chat.edit(message, "a short story")
    assert await answers(bot, chat) == ["Short."]


async def test_what_is_no_correction_of_the_last_question_asks_no_model(bot, chat):
    earlier, last = await asked(bot, chat, "one"), await asked(bot, chat, "two words")
    chat.edit(earlier, "uno")
    chat.edit(last)
    chat.edit(last, "two\nwords")
    await bot.tell(ANA, "/new")
    chat.edit(last, "dos")
    chat.edit(await asked(bot, chat, "old", date=int(time.time()) + 1 - 2 * 86400), "viejo")
    await bot.idle()
    assert len(bot.prompts()) == 4


async def test_an_edit_of_a_fragment_corrects_the_shared_answer(bot):
    chat = bot.telegram.private(ANA)
    async with busy(bot, chat):
        first, _ = chat.say(ANA, "a recipe with chicken"), chat.say(ANA, "for four")
    await bot.idle()
    chat.edit(first, "a recipe with chickpeas")
    assert await answers(bot, chat) == ["Re: a recipe with chickpeas + for four"]


async def test_an_edit_while_the_answer_is_being_sent_corrects_it_too(bot, chat):
    with bot.telegram.stalling("sendMessage"):
        message = chat.say(ANA, "capital of Austria?")
        await until(lambda: len(bot.telegram.called("sendMessage")) == 2)
        chat.edit(message, "capital of Australia?")
        await bot.telegram.all_confirmed()
    assert await answers(bot, chat) == ["Re: capital of Australia?"]


async def test_a_question_that_got_only_a_notice_is_answered_below_it(bot, chat, monkeypatch):
    monkeypatch.setattr("remembot.models.chat.RETRY_PAUSES", (0,))
    bot.model.answer = lambda body: Status(400)
    message = await asked(bot, chat, "one")
    bot.model.answer = quoting
    chat.edit(message, "two")
    assert (await answers(bot, chat))[1:] == ["Re: two"]


async def test_others_talk_since_stays_and_a_chat_that_is_off_gets_no_answer(bot, chat):
    group = bot.telegram.group()
    message = await asked(bot, group, "lunch today in room one")
    await bot.tell(BEN, "mine", group)
    group.edit(message, f"{MENTION} lunch today in room two")
    await bot.idle()
    assert group.texts[0].endswith("room two") and len(group.texts) == 2
    prompt = await bot.prompt(BEN, "and?", group)
    assert prompt.rindex("room two") < prompt.index("Re: mine") and "room one" not in prompt
    group.set_admin(BEN)
    await bot.tell(BEN, "/channel off", group)
    group.edit(message, f"{MENTION} three")
    await bot.idle()
    assert group.texts[0].endswith("room two")


@pytest.mark.parametrize("listening", ["on", "off"])
async def test_adding_the_mention_that_was_forgotten_gets_one_answer(bot, chat, listening):
    group = bot.telegram.group()
    group.set_admin(ANA)
    await bot.tell(ANA, f"/channel listen {listening}", group)
    message = group.say(ANA, "when is lunch?")
    group.edit(message, "when is dinner?")
    for _ in range(2):
        group.edit(message, f"{MENTION} when is dinner?")
        assert await answers(bot, group) == ["Re: when is dinner?"]
    assert len(bot.prompts()) == 2


async def test_corrections_count_towards_the_rate(stopped_bot):
    bot, chat = stopped_bot, stopped_bot.telegram.private(ANA)
    await bot.start(rate_limits=True, messages_per_minute=1)
    message = await asked(bot, chat, "one")
    for text in ("two", "three", "four", "five"):
        chat.edit(message, text)
        await bot.idle()
    assert len(bot.prompts()) <= 2  # a new minute may have begun
    assert await bot.value("select text from messages order by id") == "five"


async def test_the_pictures_are_seen_again_as_they_now_stand(stopped_bot):
    bot, chat = stopped_bot, stopped_bot.telegram.private(ANA)
    await bot.start(vision_model="chat")

    async def seen():
        await bot.idle()
        _, *pictures = bot.model.calls[-1]["messages"][-1]["content"]
        return {base64.b64decode(each["image_url"]["url"].partition(",")[2]) for each in pictures}

    first = chat.send_photo(ANA, b"cat", "which is biger?", media_group_id="1")
    second = chat.send_file(ANA, "zorblak.png", b"dog", media_group_id="1")
    await bot.idle()
    chat.edit(first, "which is smaller?")
    assert await seen() == {b"cat", b"dog"} and "smaller" in bot.prompts()[-1]
    chat.edit(first, "which is smaller?", photo=[bot.telegram.upload(b"cow") | {"width": 9, "height": 9}])
    assert await seen() == {b"cow", b"dog"} and len(chat.posts) == 1
    chat.edit(second)
    chat.say(ANA, "/retry")
    assert await seen() == {b"cow", b"dog"} and len(bot.prompts()) == 4
    assert "zorblak.png" in await bot.forget(ANA, "zorblak") and await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize("mode", ["mention", "threads"])
async def test_on_discord_too(discord_bot, mode):
    bot, server = discord_bot, Community(discord_bot)
    bot.model.answer, mention = quoting, bot.discord.bot.mention
    await bot.slash(server.mod, "channel", mode, server.general)
    message = await server.say(server.ana, f"{mention} capital of Austria?", server.general)
    (answer,) = [
        m for room in (server.general, *server.general.threads) for m in room.replies if "Re:" in m.text
    ]
    await message.edit(f"{mention} capital of Australia?")
    await server.settle()
    assert answer.text == "Re: capital of Australia?" and answer.channel.replies[-1] is answer
    assert len(bot.prompts()) == 2
