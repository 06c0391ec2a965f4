"""The stand-in's speech model hears what follows `OggS` in a file."""

import pytest

from remembot.models.speech import local, remote
from tests.bot.service.test_fragments import busy
from tests.harness import ANA, BEN, Gate, parrot
from tests.standins.model import Status, in_turn, undated
from tests.standins.telegram import MENTION
from tests.waiting import until


@pytest.fixture
async def bot(stopped_bot, monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0, 0))
    monkeypatch.setattr(local, "is_installed", lambda: False)
    await stopped_bot.start(speech_model="openai:ears")
    return stopped_bot


def voice(words):
    return b"OggS" + words.encode()


async def speak(bot, words, chat=None, person=ANA, **fields):
    message = (chat or bot.telegram.private(person)).send_voice(person, voice(words), **fields)
    await bot.idle()
    return message


async def said(bot):
    return [text for (text,) in await bot.rows("select text from messages where author_id > 0 order by id")]


async def test_the_words_are_the_message(bot):
    chat = bot.telegram.private(ANA)
    await speak(bot, "Remember that my boat is called *zorblak*")
    assert chat.texts[0].startswith("🎤 Remember that my boat is called *zorblak*\n\nFine.")
    assert await said(bot) == ["Remember that my boat is called *zorblak*"]
    assert await bot.facts() == ["my boat is called *zorblak*"] and await bot.replies() == ["Fine."]
    await speak(bot, "My kayak is called quindrel")
    await bot.tell(ANA, "/new")
    assert "quindrel" in await bot.prompt(ANA, "What is my kayak called?")
    await bot.consolidate()
    assert "quindrel" in "".join(bot.prompts("memory"))
    assert await bot.tables_holding("OggS") == []
    await bot.forget(ANA, "quindrel")
    assert await bot.tables_holding("quindrel") == []


async def test_a_spoken_password_is_masked(bot):
    await speak(bot, "My password is hunter2zorblak and it fails")
    assert "zorblak" not in str(bot.prompts()) + str(bot.telegram.private(ANA).texts)
    assert await bot.tables_holding("zorblak") == []


async def test_it_is_transcribed_once_though_the_turn_runs_again(bot):
    chat, gate = bot.telegram.private(ANA), Gate()
    bot.model.answer = gate
    chat.send_voice(ANA, voice("Hello zorblak"))
    await gate.reached()
    await bot.telegram.group().ask(ANA, "/memory on")  # which starts their turns over
    gate.open()
    await bot.idle()
    assert gate.waiting == 2 and chat.texts[-1].startswith("🎤 Hello zorblak")
    assert "zorblak" in await bot.prompt(ANA, "/retry")
    assert len(bot.model.speech_calls) == 1


async def test_an_edit_keeps_the_words_until_it_takes_the_recording_away(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = parrot("zorblak")
    plain = await speak(bot, "Good morning")
    chat.edit(plain)
    await bot.idle()
    audio = bot.telegram.upload(voice("Call zorblak")) | {"duration": 1, "file_name": "memo.opus"}
    message = chat.say(ANA, caption="Sumarise", audio=audio)
    await bot.idle()
    chat.edit(message, caption="Summarise")
    await bot.idle()
    assert await said(bot) == ["Good morning", "Summarise\n\n[memo.opus]\nCall zorblak"]
    chat.edit(message, audio=audio | bot.telegram.upload(voice("Call mum")))
    await bot.idle()
    assert await bot.tables_holding("zorblak") == []


async def test_video_notes_files_and_albums(bot):
    chat = bot.telegram.private(ANA)
    chat.say(ANA, video_note=bot.telegram.upload(voice("one")) | {"duration": 1, "length": 240})
    await bot.idle()
    first = chat.send_file(
        ANA, "a.opus", voice("two"), media_type="application/octet-stream", media_group_id="g"
    )
    chat.send_file(ANA, "b.ogg", voice(""), media_group_id="g")
    chat.send_file(ANA, "c.ogg", voice("three"), media_group_id="g")
    await bot.idle()
    assert "b.ogg: I heard no words" in chat.texts[-1]
    chat.edit(first)
    await bot.idle()
    assert await said(bot) == ["one", "[b.ogg]\n\n[a.opus]\ntwo\n\n[c.ogg]\nthree"]
    chat.say(ANA, video=bot.telegram.upload(voice("four")) | {"duration": 1, "width": 9, "height": 9})
    await bot.idle()
    assert "cannot watch" in chat.texts[-1]


async def test_voice_notes_in_a_row_share_an_answer(bot):
    chat = bot.telegram.private(ANA)
    async with busy(bot, chat):
        chat.send_voice(ANA, voice("one"))
        chat.send_voice(ANA, voice("two"))
        chat.say(ANA, "three")
    await bot.idle()
    assert chat.texts[1:] == ["🎤 one\n\n🎤 two\n\nRe: one + two + three"]


async def test_a_forwarded_voice_is_not_the_senders(bot):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Marta"}
    await speak(bot, "Remember that I am a pilot", forward_origin=origin)
    assert await said(bot) == ["[Forwarded from Marta]\n\n[voice.ogg]\nRemember that I am a pilot"]
    assert "forwarded" in bot.prompts()[0] and await bot.facts() == []


async def test_what_cannot_be_heard_gets_a_line_and_no_guess(bot):
    chat = bot.telegram.private(ANA)
    await speak(bot, "")
    await speak(bot, "On and on", seconds=901)
    assert len(bot.model.speech_calls) == 1
    bot.model.hears = in_turn(Status(400), "One, two, three.")
    await speak(bot, "junk")
    assert await bot.value("select count(*) from failed_turns") == 0
    bot.model.hears = lambda call: Status(401)
    await speak(bot, "Hello")
    for text, line in zip(chat.texts, ["no words", "at most 15 min", "damaged", "not working"], strict=True):
        assert line in text
    assert not bot.model.calls and "key was refused" in await bot.value("select cause from failed_turns")
    await speak(bot, "Hello", caption="What is two and two?")
    assert "Fine." in chat.texts[-1] and "not working" in chat.texts[-1]


async def test_listening_counts_towards_the_budget(bot):
    await bot.restart(daily_tokens=500)
    await speak(bot, "Hello", seconds=60)
    await speak(bot, "Hello again")
    assert len(bot.model.speech_calls) == 1 and "did not listen" in bot.telegram.private(ANA).texts[-1]


async def test_a_recording_that_is_replied_to_is_its_speakers(bot):
    group = bot.telegram.group()
    bot.model.answer = parrot("zorblak")
    note = await speak(bot, "Remember that my doctor is zorblak", group)
    assert not bot.model.speech_calls
    shown = await bot.tell(BEN, "/ask What does she say?", group, reply_to=note)
    assert "🎤 Remember that my doctor is zorblak" in shown and "Heard: zorblak" in shown
    assert "Heard: zorblak" in await bot.tell(BEN, "And again?", group, reply_to=note)
    assert len(bot.model.speech_calls) == 1 and await bot.facts() == []
    await bot.forget(ANA, "zorblak")
    assert await bot.tables_holding("zorblak") == []
    assert "zorblak" not in await bot.tell(BEN, "Once more?", group, reply_to=note)


async def test_an_erase_reaches_the_words_in_a_reply_that_is_not_yet_delivered(bot):
    group = bot.telegram.group()
    note = await speak(bot, "My doctor is zorblak", group)
    bot.telegram.refuse(429, "Too Many Requests", retry_after=2)
    bot.address(group, BEN, "What does she say?", reply_to=note)
    await until(lambda: bot.value("select count(*) from requests where reply::text like '%zorblak%'"))
    for text in ("/forget zorblak", "/yes"):
        await bot.telegram.private(ANA).ask(ANA, text)
    await bot.idle()
    assert "zorblak" not in str(group.texts) and "erased" in group.texts[-1]


async def test_a_forget_is_not_undone_by_a_recording_that_had_not_been_heard(bot):
    chat, group = bot.telegram.private(ANA), bot.telegram.group()
    bot.model.hears = gate = Gate(lambda call: "My doctor is zorblak")
    overheard = await speak(bot, "", group)
    note = group.send_voice(ANA, caption=MENTION)
    await gate.reached()
    await chat.ask(ANA, "/forget zorblak", date=note["date"] + 2)
    await chat.ask(ANA, "/yes")
    gate.open()
    await bot.idle()
    assert "older than" in await bot.tell(BEN, "What does she say?", group, reply_to=overheard)
    assert await bot.tables_holding("zorblak") == []


async def test_listening_holds_up_no_other_chat_and_can_be_stopped(bot):
    chat = bot.telegram.private(ANA)
    bot.model.hears = gate = Gate(lambda call: "zorblak")
    chat.send_voice(ANA)
    await gate.reached()
    assert "Fine." in (await bot.telegram.private(BEN).ask(BEN, "Hello")).text
    assert "Stopped" in await bot.tell(ANA, "/stop")
    gate.open()
    assert await bot.tables_holding("zorblak") == []


async def test_privacy_names_the_speech_server(bot):
    await bot.restart(speech_model="https://speech.example/v1#ears")
    notice = await bot.tell(ANA, "/privacy")
    assert "speech.example" in notice and "not the sound" in notice


async def test_on_discord(stopped_bot, discord):
    bot = stopped_bot
    await bot.start(platforms=["discord"], speech_model="openai:ears")
    ana = discord.person("Ana")
    note = await ana.send_voice(voice("My doctor is zorblak"))
    await until(bot.replies)
    await bot.idle()
    assert undated(bot.model.calls[0]["messages"][-1]).endswith("\nMy doctor is zorblak")
    await note.delete()
    await until(lambda: bot.value("select count(*) = 0 from messages"))
    assert await bot.tables_holding("zorblak") == []


async def test_in_the_terminal(shell, model):
    (shell.folder / "memo.ogg").write_bytes(voice("Remember that I row"))
    result = await shell.run("chat", lines=["@memo.ogg"], REMEMBOT_SPEECH_MODEL="openai:ears")
    assert "> 🎤 Remember that I row" in result.out and "Remembered: I row" in result.out
