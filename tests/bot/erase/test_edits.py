"""An edit erases what it removed, and keeps what it did not change."""

import pytest

from remembot.erase.corrections import Correction
from tests.harness import ANA, BEN, Gate
from tests.scripts import diligent
from tests.standins.model import ToolCall, in_turn
from tests.standins.telegram import MENTION
from tests.waiting import until

CHANGES = "select (select sum(erasures) from chats), array(select xmin::text from messages order by id)"


@pytest.fixture
def chat(bot):
    return bot.telegram.private(ANA)


async def edit(bot, chat, message, text=None, **fields):
    chat.edit(message, text, **fields)
    await bot.idle()


async def files(bot):
    return [text for (text,) in await bot.rows("select text from passages order by id")]


@pytest.mark.parametrize(
    ("old", "new", "retracts", "fact_stands"),
    [
        ("I eat pork. Any recipie?", "I eat pork. Any recipe?", False, True),
        ("I eat pork evry day", "I eat pork every day", False, True),
        ("I eat pork", "I eat pork. Any ideas?", False, True),
        ("I eat pork", "I do not eat pork", False, False),
        ("I eat pork", "I eat beef", True, False),
        ("I eat pork. My boat is red.", "My boat is red.", True, False),
    ],
)
def test_what_an_edit_takes_back(old, new, retracts, fact_stands):
    correction = Correction(old, new)
    assert (correction.retracts, correction.leaves_standing("I eat pork")) == (retracts, fact_stands)


async def test_a_reaction_changes_nothing_even_past_the_rate_limit(stopped_bot):
    bot, chat = stopped_bot, stopped_bot.telegram.private(ANA)
    await bot.start(rate_limits=True, messages_per_minute=2)
    sent = [chat.say(ANA, "/remember my cat is Miso")]
    sent += [chat.send_file(ANA, "a.txt", text, media_group_id="1") for text in (b"First.", b"Second.")]
    await bot.idle()
    before = await bot.rows(CHANGES)
    for message in sent * 2:
        chat.edit(message)
    await bot.idle()
    assert (await bot.rows(CHANGES), await files(bot)) == (before, ["First.", "Second."])
    await edit(bot, chat, sent[0], "/remember my cat is Mochi")
    assert await bot.facts() == ["my cat is Mochi"]


async def test_a_corrected_caption_keeps_the_file_and_the_answer(bot, chat):
    message = chat.send_file(ANA, "a.txt", b"Room four.", "wher is the clinic?")
    await bot.idle()
    await edit(bot, chat, message, "where is the clinic?")
    assert await bot.rows("select text from messages order by id") == [("where is the clinic?",), ("Fine.",)]
    assert await files(bot) == ["Room four."]


async def test_each_member_of_an_album_is_edited_by_itself(bot, chat):
    first, second, third = (
        chat.send_file(ANA, "a.txt", text, caption, media_group_id="1")
        for text, caption in ((b"One.", "my old lease"), (b"Two.", None), (b"Three.", "from zorblak street"))
    )
    await bot.idle()
    await edit(bot, chat, second, document=bot.telegram.upload(b"Too.") | {"file_name": "a.txt"})
    await edit(bot, chat, third, "from elm street")
    await edit(bot, chat, first)
    assert await bot.value("select text from messages order by id") == "my old lease\n\nfrom elm street"
    assert await files(bot) == ["One.", "Three.", "Too."] and await bot.tables_holding("zorblak") == []


async def test_a_file_replaced_before_the_answer_is_the_one_that_is_read(bot, chat):
    bot.model.answer = gate = Gate()
    message = chat.send_file(ANA, "a.txt", b"Wrong zorblak.", "what is it?")
    await gate.reached()
    chat.edit(message, document=bot.telegram.upload(b"Right one.") | {"file_name": "a.txt"})
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert await files(bot) == ["Right one."] and "zorblak" not in bot.prompts()[-1]


async def test_an_attachment_removed_on_discord_is_erased(discord_bot, discord):
    message = await discord.person("Ana").send_file("a.txt", b"Doctor zorblak.", "who is it?")
    await message.channel.shows("Fine.")
    await message.edit("who is it?", attachments=[])
    await until(lambda: discord_bot.value("select count(*) = 0 from documents"))
    assert await discord_bot.tables_holding("zorblak") == []


async def test_only_the_facts_that_it_changes_go_and_a_requested_one_keeps_its_reach(bot, chat):
    bot.model.background = diligent("zorblak")
    drawn = await bot.exchange(ANA, "My doctor is zorblak", "Fine.")
    asked = chat.say(ANA, "Remember that my bike is vintorp")
    await bot.idle()
    await bot.consolidate()
    await bot.conn.execute("update memories set reach = 'everywhere' where segment_id is null")
    await edit(bot, chat, drawn, "My doctor is zorblak. Is that far?")
    await edit(bot, chat, asked, "Remember that my bike is vintrop")
    assert await bot.facts() == ["my bike is vintrop", "My doctor is zorblak"]
    assert await bot.value("select count(*) from memories where reach = 'everywhere'") == 2
    await edit(bot, chat, drawn, "My doctor is not zorblak")
    assert await bot.facts() == ["my bike is vintrop"] and await bot.tables_holding("vintorp") == []


async def test_others_answers_lose_only_the_removed_words(bot):
    group = bot.telegram.group()
    message = await bot.exchange(ANA, "My dentist in Porto is zorblak", "A good choice of dentist.", group)
    await bot.exchange(BEN, "Who?", "Her dentist in Porto is zorblak, she says.", group)
    await edit(bot, group, message, f"{MENTION} My dentist in Porto is private")
    assert await bot.replies() == ["Her dentist in Porto is […], she says.", "Fine."]


async def test_someone_who_is_no_longer_allowed_can_take_words_out_but_put_none_in(bot, chat):
    message = await bot.exchange(ANA, "My dentist in Porto is zorblak", "Noted.")
    await bot.restart(allow="telegram:2")
    await edit(bot, chat, message, "My dentist in Porto is vintrop")
    assert await bot.value("select text from messages order by id") == "My dentist in Porto is […]"


async def test_a_reaction_to_a_yes_leaves_the_fact_that_it_confirmed(bot, chat):
    bot.model.answer = in_turn(ToolCall("remember", {"text": "Ana's cat is Miso"}), "Shall I?")
    await bot.tell(ANA, "keep my cat's name, Miso")
    await edit(bot, chat, await bot.exchange(ANA, "/yes", ""))
    assert await bot.facts() == ["Ana's cat is Miso"]


async def test_a_fact_said_twice_goes_with_its_last_source(bot, chat):
    for left, message in enumerate(
        [await bot.exchange(ANA, "Remember that my doctor is zorblak", "Noted.") for _ in range(2)]
    ):
        await edit(bot, chat, message, "never mind")
        assert len(await bot.facts()) == 1 - left
