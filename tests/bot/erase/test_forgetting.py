import asyncio

import pytest

from remembot.search.phrase import Phrase
from tests.harness import ANA, BEN, Gate, parrot
from tests.scripts import diligent
from tests.waiting import until

SECRETS = ("zorblak", "vintrop", "quindrel")


@pytest.fixture(autouse=True)
def indiscreet_models(model):
    model.answer, model.background = parrot(*SECRETS), diligent(*SECRETS)


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("art", "I like ART.", True),
        ("art", "a party to start", False),
        ("new york", "in New\nYork today", True),
        ("москва", "Это МОСКВА!", True),
        ("кот", "который", False),
        ("披萨", "我爱意大利披萨啊", True),
        ("Rex", "我的狗叫Rex啊", True),
        ("50%", "only 50% done", True),
        ("a.c", "abc", False),
        ("c++", "I write C++17", True),
        ("ana's", "Ana’s book", True),
        ("istanbul", "İstanbul", True),
        ("café", "cafe\u0301", True),
    ],
)
def test_a_phrase_matches_literally_and_as_whole_words(phrase, text, matches):
    assert Phrase(phrase).occurs_in(text) is matches


async def test_one_fact_goes_at_once_with_the_replies_that_repeated_it(bot):
    await bot.tell(ANA, "/remember my doctor is zorblak")
    await bot.tell(ANA, "/remember my bike is called quindrel")
    await bot.tell(ANA, "Hello there")
    assert "Forgotten: my doctor is zorblak" in await bot.tell(ANA, "/forget My doctor is Zorblak.")
    assert await bot.tables_holding("zorblak") == []
    prompt = await bot.prompt(ANA, "And my bike?")
    assert "quindrel" in prompt and "Hello there" in prompt


async def test_more_than_that_is_previewed_and_then_leaves_no_trace(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "I saw zorblak on Monday")
    await bot.tell(ANA, "My bike is called vintrop")
    await bot.tell(ANA, "Zorblak, or zorblak, is my doctor", group)
    await bot.tell(BEN, "Who is that?", group)
    await bot.tell(BEN, "Say it again", group)
    await bot.consolidate()
    await bot.tell(ANA, "Thanks")
    assert {"store", "segments", "messages", "checkpoint_blobs"} <= set(await bot.tables_holding("zorblak"))

    assert "I saw zorblak on Monday" in await bot.tell(ANA, "/forget ZORBLAK")
    assert "Cancelled" in await bot.tell(ANA, "/no")
    assert "nothing to confirm" in await bot.tell(ANA, "/yes")
    await bot.tell(ANA, "/forget zorblak")
    assert "nothing to confirm" in await bot.tell(BEN, "/yes")
    assert "Forgotten" in await bot.press(ANA, "Yes")
    assert await bot.tables_holding("zorblak") == []
    orphans = (
        "select count(*) from message_terms t where not exists (select from messages where id = t.message_id)"
    )
    assert await bot.value(orphans) == 0

    await bot.consolidate()
    assert await bot.tables_holding("zorblak") == []
    assert "segments" in await bot.tables_holding("vintrop"), "the summary was not rebuilt from what is left"
    assert "Say it again" in await bot.prompt(BEN, "Hello", group)


async def test_a_reply_that_shares_no_word_with_the_erased_text_stays(bot):
    await bot.tell(ANA, "My doctor is zorblak")
    bot.model.answer = lambda body: "Bake for twenty minutes."
    await bot.tell(ANA, "How long for bread?")
    await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/yes")
    assert await bot.rows("select text from messages order by id") == [
        ("How long for bread?",),
        ("Bake for twenty minutes.",),
    ]


async def test_a_fact_used_everywhere_is_followed_into_other_peoples_turns(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "/remember my doctor is zorblak")
    await bot.press(ANA, "Everywhere")
    await bot.tell(ANA, "Who treats me?", group)
    assert "zorblak" in await bot.tell(BEN, "Pardon?", group)
    await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_forget_all_takes_everything_of_ones_own_and_nothing_else(bot):
    group = bot.telegram.group()
    await bot.tell(BEN, "/remember my boat is called quindrel")
    await bot.tell(ANA, "/remember my doctor is zorblak")
    await bot.tell(ANA, "My bike is called vintrop", group)
    await bot.tell(BEN, "Nice one", group)
    await bot.consolidate()
    await bot.tell(ANA, "/forget all")
    assert await bot.tables_holding("zorblak")
    await bot.tell(ANA, "/yes")
    for word in ("zorblak", "vintrop", '"Ana'):
        assert await bot.tables_holding(word) == []
    assert "quindrel" in await bot.prompt(BEN, "My boat?")
    assert "Heard" in await bot.tell(ANA, "Hello again")


async def test_an_old_button_cannot_confirm_a_newer_question(bot):
    chat = bot.telegram.private(ANA)
    await bot.tell(ANA, "I saw zorblak")
    await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/forget all")
    chat.press(ANA, "Yes", chat.posts[-2])
    await bot.idle()
    assert "nothing to confirm" in chat.texts[-2]
    await bot.conn.execute("update confirmations set expires_at = now()")
    assert "nothing to confirm" in await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak")


async def test_nothing_brings_it_back(bot):
    chat = bot.telegram.private(ANA)
    message, command = chat.say(ANA, "I saw zorblak"), chat.say(ANA, "/remember zorblak is my doctor")
    await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/yes")
    bot.telegram.push(message=message)
    bot.telegram.push(message=command)
    chat.edit(message, "I saw zorblak twice")
    chat.edit(command, "/remember zorblak is my dentist")
    assert "zorblak" not in await bot.prompt(ANA, "What about this?", reply_to=message)
    assert await bot.tables_holding("zorblak") == []

    await bot.tell(ANA, "/forget all")
    await bot.tell(ANA, "/yes")
    await bot.tell(ANA, "A late arrival: zorblak", date=message["date"] - 60)
    assert await bot.tables_holding("zorblak") == []


async def test_a_message_sent_right_behind_the_erase_is_still_answered(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = gate = Gate()
    for text in ("first", "/forget all", "/yes", "a new start"):
        chat.say(ANA, text)
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert len(chat.texts) == 4
    assert await bot.rows("select text from messages order by id") == [("a new start",), ("Fine.",)]


async def test_an_erase_during_a_turn_has_the_turn_done_again(bot):
    group, private = bot.telegram.group(), bot.telegram.private(ANA)
    await bot.tell(ANA, "My doctor is zorblak", group)
    bot.model.answer = gate = Gate(parrot(*SECRETS))
    bot.address(group, BEN, "Who is the doctor?")
    await gate.reached()
    await private.ask(ANA, "/forget zorblak")
    await private.ask(ANA, "/yes")
    gate.open()
    await bot.idle()
    assert group.texts[-1].startswith("Heard:") and "zorblak" not in group.texts[-1]
    assert await bot.tables_holding("zorblak") == []


async def test_a_turn_whose_own_message_is_erased_is_dropped(bot):
    group, private = bot.telegram.group(), bot.telegram.private(ANA)
    bot.model.answer = gate = Gate(parrot(*SECRETS))
    bot.address(group, ANA, "Remember that my doctor is zorblak")
    await gate.reached()
    await private.ask(ANA, "/forget zorblak")
    await private.ask(ANA, "/yes")
    gate.open()
    await until(lambda: bot.value("select count(*) = 0 from procrastinate_jobs"))
    assert group.texts == [] and await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize("calls_before", [0, 1])
async def test_an_erase_during_a_summary_has_it_done_again(bot, calls_before):
    await bot.tell(ANA, "My doctor is zorblak")
    await bot.tell(ANA, "My bike is called vintrop")
    script, gate = bot.model.background, Gate(bot.model.background)
    bot.model.background = lambda body: (gate if len(bot.prompts("memory")) > calls_before else script)(body)
    summarising = asyncio.create_task(bot.consolidate())
    await gate.reached()
    await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/yes")
    gate.open()
    await summarising
    assert await bot.tables_holding("zorblak") == []
    assert {"store", "segments"} <= set(await bot.tables_holding("vintrop"))


async def test_an_edit_erases_the_old_text_and_stores_the_new(bot):
    chat = bot.telegram.private(ANA)
    message, command = chat.say(ANA, "My doctor is zorblak"), chat.say(ANA, "/remember my boat is quindrel")
    await bot.tell(ANA, "Thanks")
    await bot.consolidate()
    chat.edit(message, "My doctor is vintrop")
    chat.edit(command, "/remember my boat is morvex")
    await bot.idle()
    assert await bot.tables_holding("zorblak") == [] == await bot.tables_holding("quindrel")
    prompt = await bot.prompt(ANA, "Who is my doctor, and what is my boat?")
    assert "vintrop" in prompt and "morvex" in prompt


async def test_a_message_edited_before_its_answer_is_answered_as_edited(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = gate = Gate(parrot(*SECRETS))
    message = chat.say(ANA, "zorblak")
    await gate.reached()
    chat.edit(message, "vintrop")
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert [text.split("\n")[0] for text in chat.texts] == ["Heard: vintrop"]


async def test_a_message_deleted_on_discord_is_erased(discord_bot, discord):
    bot, ana, ben = discord_bot, discord.person("Ana"), discord.person("Ben")
    message = await ana.ask("My doctor is zorblak", discord.general)
    await bot.discord_prompt(ben, "Who?", discord.general)
    await until(lambda: len(discord.general.texts) == 2)
    await bot.consolidate()
    assert "store" in await bot.tables_holding("zorblak")
    await message.delete()
    await until(lambda: bot.value("select count(*) = 1 from messages"))
    assert await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize(
    ("said", "habit"),
    [("help me make a good cofee", "I could help"), ("ayuda con el cofee", "Espero que sea de ayuda")],
)
async def test_mending_a_typo_takes_no_reply_for_an_everyday_word(bot, said, habit):
    group = bot.telegram.group()
    bot.model.answer = lambda body: habit
    for n in range(3):
        await bot.tell(BEN, f"Tax question {n}", group)
    message = bot.address(group, ANA, said)
    await bot.tell(BEN, "Another tax question", group)
    group.edit(message, "@remembot_test_bot never mind")
    await bot.idle()
    assert await bot.replies() == [habit] * 5  # Ben's four, and the new one to Ana


@pytest.mark.parametrize("wish", ["zorblak", "all"])
async def test_an_echo_is_erased_even_after_its_source_has_expired(bot, wish):
    group = bot.telegram.group()
    group.set_admin(BEN)
    await bot.tell(ANA, "/memory off")
    await bot.tell(ANA, "My doctor is zorblak", group)
    await bot.tell(BEN, "Who?", group)
    await bot.tell(BEN, "/new", group)
    await bot.consolidate()
    assert "segments" in await bot.tables_holding("zorblak")
    await bot.tell(ANA, f"/forget {wish}")
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_deleting_a_fact_takes_the_messages_that_would_bring_it_back(bot):
    await bot.tell(ANA, "my doctor is zorblak")
    await bot.tell(ANA, "/remember my doctor is zorblak")
    assert "your message" in await bot.tell(
        ANA, f"/forget memory:{await bot.value('select id from memories')}"
    )
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_a_word_that_only_a_summary_uses_can_be_forgotten(bot):
    await bot.tell(ANA, "I am due in May")
    await bot.consolidate()
    await bot.conn.execute("update segments set summary = 'Her zorblak.'")
    assert "summaries" in await bot.tell(ANA, "/forget zorblak")
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_people_may_put_it_in_their_own_way(bot):
    await bot.tell(ANA, "I saw zorblak")
    for fact in ("I back up everything on Fridays", "I live at 12 Elm Street"):
        await bot.tell(ANA, f"/remember {fact}")
    for wish in ("zorblak!", "'zorblak'", "about zorblak", "that I saw zorblak", "关于zorblak的事"):
        assert "I saw zorblak" in await bot.tell(ANA, f"/forget {wish}")
    for wish in ("everything", "All.", "全部", "everything about me"):
        assert "everything I hold" in await bot.tell(ANA, f"/forget {wish}")
    assert "Elm Street" in await bot.tell(ANA, "/forget my address")
    assert await bot.value("select count(*) from memories") == 2
    assert "Forgotten: I live" in await bot.press(ANA, "1")


async def test_edits_keep_order_reach_and_a_pending_question(bot):
    group = bot.telegram.group()
    command = bot.address(group, ANA, "/remember my doctr is zorblak")
    await bot.idle()
    await bot.press(ANA, "Only in private", group)
    await bot.tell(ANA, "/forget all", group)
    group.edit(command, "/remember my doctor is zorblak")
    await bot.idle()
    assert await bot.rows("select reach from memories") == [("private",)]
    assert await bot.value("select count(*) from confirmations") == 1

    chat = bot.telegram.private(BEN)
    bot.model.answer = gate = Gate(lambda body: body["messages"][-1]["content"][-6:])
    first = chat.say(BEN, "frist.")
    await gate.reached()
    second, queued, _ = (
        chat.say(BEN, text) for text in ("/ask secnd", "/remember I sail quindrel", "third.")
    )
    for message, text in ((second, "/ask second"), (first, "first."), (queued, "/remember I sail vintrop")):
        chat.edit(message, text)
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert [text[:6] for text in chat.texts] == ["first.", "second", "Rememb", "third."]
    assert await bot.tables_holding("quindrel") == []
