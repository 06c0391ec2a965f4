"""An erase takes all that was meant, and nothing else."""

import asyncio

import pytest

from remembot.erase import erase
from remembot.erase.blanks import Wording, vocabulary
from remembot.knowledge.addition import Addition
from tests.harness import ANA, BEN, CAI, Gate, parrot
from tests.scripts import diligent
from tests.standins.telegram import MENTION, user
from tests.waiting import until

CAKE = "bake a large almond cake with lemon icing for the office on Friday"


@pytest.fixture
def group(bot):
    return bot.telegram.group()


@pytest.mark.parametrize(
    ("reply", "erased", "staying", "left"),
    [
        ("Grill the hot dog, add onions.", "my dog is Rex", "a recipe", "Grill the hot […], add onions."),
        ("Grill the hot dog.", "my dog is Rex", "a hot dog recipe", "Grill the hot dog."),
        ("She lives at 12 Oak Street now", "I live at 12 oak street", "", "She […] at […] now"),
        ("It pays 85000 a year", "my salary is 85,000", "", "It pays […] a year"),
        ("Das CAFÉ ist zu", "im Cafe", "", "Das […] ist zu"),
        ("С диабетом это опасно", "у меня диабет", "", "С […] это опасно"),
        ("Moving to Reading soon", "I move to Reading", "I move and read", "Moving to […] soon"),
        ("她有糖尿病，做杏仁蛋糕吧", "我得了糖尿病", "做什么蛋糕", "她有[…]，做杏仁蛋糕吧"),
        ("Ana's cat isn't the one", "the Ana isn't", "", "[…]'s cat isn't the one"),
    ],
)
def test_a_reply_loses_the_words_it_had_only_from_erased_text(reply, erased, staying, left):
    wording = Wording(reply)
    assert wording.without(wording.owed([vocabulary(erased)], [vocabulary(staying)])) == left


async def test_one_speaker_leaves_and_the_answers_to_the_others_stay(bot, group):
    await bot.exchange(ANA, "Where can I moor a catamaran?", "Moor the catamaran at Vintrop.", group)
    await bot.exchange(BEN, "What shall I bake?", f"After the catamaran trip, {CAKE}.", group)
    await bot.exchange(CAI, "And for me?", f"Skip the catamaran as well and {CAKE}.", group)
    await bot.exchange(CAI, "Who sails?", f"Ana has a catamaran, so {CAKE}.", group)
    preview = await bot.forget(ANA, "all")
    assert "your messages: 1" in preview and "from this: 2." in preview and "go whole: 1." in preview
    assert await bot.replies() == [f"After the […] trip, {CAKE}.", f"Skip the […] as well and {CAKE}."]
    assert await bot.tables_holding("catamaran") == []
    assert await bot.value("select count(*) from messages where author_id is not null") == 3


async def test_the_bots_own_conclusion_is_followed_beyond_the_window(bot, group):
    group.set_admin(BEN)
    await bot.exchange(ANA, "My HbA1c came back at 9.1", "That means diabetes.", group)
    await bot.exchange(BEN, "What cake?", f"Mind her diabetes, and {CAKE}.", group)
    await bot.conn.execute("update messages set sent_at = sent_at - interval '1 hour'")
    await bot.tell(BEN, "/new", group)
    await bot.conn.execute(
        "delete from message_vectors where message_id <= (select min(id) + 1 from messages)"
    )
    await bot.exchange(CAI, "What about the almond cake?", f"Given diabetes, do not {CAKE}.", group)
    await bot.forget(ANA, "HbA1c")
    assert await bot.tables_holding("diabetes") == []
    assert len(await bot.replies()) == 2


async def test_a_word_that_another_person_gave_too_stays(bot, group):
    await bot.exchange(ANA, "I see doctor Zorblak", "Noted.", group)
    await bot.exchange(BEN, "Is Zorblak any good?", "Zorblak is well liked.", group)
    await bot.forget(ANA, "zorblak")
    assert await bot.replies() == ["Zorblak is well liked."]


async def test_what_a_reply_had_from_a_summary_is_followed_even_once_that_is_rewritten(stopped_bot):
    bot, group = stopped_bot, stopped_bot.telegram.group()
    bot.model.background = diligent("zorblak", "vintrop")
    await bot.start(context_tokens=2048)
    message = await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    await bot.exchange(CAI, "My bike is vintrop", "Noted.", group)
    await bot.consolidate()
    await bot.conn.execute("delete from message_vectors")
    for n in range(4):
        await bot.exchange(BEN, f"Filler {n} " + "words " * 60, "Fine.", group)
    await bot.exchange(BEN, "What was said?", f"Zorblak and vintrop, so {CAKE}.", group)
    assert "Talked of zorblak" in bot.prompts()[-1] and "My doctor" not in bot.prompts()[-1]
    await bot.forget(CAI, "my bike")
    bot.model.background = diligent()
    await bot.consolidate()
    group.edit(message, f"{MENTION} never mind")
    await bot.idle()
    assert (await bot.replies())[-2:] == [f"[…] and […], so {CAKE}.", "Fine."]


async def test_a_retry_follows_nothing_and_breaks_no_chain(bot, group):
    group.set_admin(BEN)
    await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    await bot.exchange(BEN, "Who?", "Zorblak, a quindrel specialist.", group)
    await bot.exchange(CAI, "So?", f"For zorblak the quindrel specialist, {CAKE}.", group)
    # As if Ana's turn had left the window by then.
    await bot.conn.execute("update reply_sources set recent = recent[3:] where cardinality(recent) = 4")
    await bot.tell(BEN, "/retry", group)
    assert (await bot.replies())[1] == f"For zorblak the quindrel specialist, {CAKE}."
    await bot.forget(ANA, "my doctor")
    assert (await bot.replies())[0] == f"For […] the quindrel specialist, {CAKE}."
    await bot.forget(BEN, "who")
    assert await bot.tables_holding("quindrel") == []
    assert await bot.value("select count(*) from reply_sources") == 1


async def test_an_account_that_was_once_linked_leaves_and_breaks_no_chain(bot, group):
    await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    await bot.exchange(BEN, "Who?", "Zorblak.", group)
    await bot.exchange(CAI, "So?", f"For zorblak, {CAKE}.", group)
    await bot.exchange(former := user(99, "Benjamin"), "Hello", "Hello.")
    # As if Ben had then been linked to it, and Ana's turn had left the window before Cai's.
    await bot.conn.execute(
        """
        update reply_sources set accounts = accounts || (select max(id) from people) where cardinality(recent) = 2;
        update reply_sources set recent = recent[3:] where cardinality(recent) = 4
        """
    )
    await bot.tell(BEN, "/retry", group)
    await bot.forget(former, "all")
    await bot.forget(ANA, "my doctor")
    assert await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize(
    ("fact", "wish"),
    [
        ("I am allergic to dogs", "my dog"),
        ("I do not eat pork", "I eat pork"),
        ("I do not eat pork", "pork"),
        ("my flight is on 14 March", "my flight is on 21 March"),
        ("my card is 4111 1111 1111 1111", "my card is 5555 5555 5555 4444"),
    ],
)
async def test_anything_but_a_facts_whole_text_is_asked_about(bot, fact, wish):
    await bot.tell(ANA, f"/remember {fact}")
    (stored,) = await bot.facts()
    assert stored in await bot.tell(ANA, f"/forget {wish}")
    assert await bot.facts() == [stored]


async def test_a_button_takes_its_own_fact_and_none_that_says_more(bot):
    for fact in (
        "I like tea with milk",
        "I like tea",
        "visa 4111 1111 1111 1111",
        "visa 4242 4242 4242 4242 too",
    ):
        await bot.tell(ANA, f"/remember {fact}")
    for id in (2, 3):
        assert "Forgotten" in await bot.tell(ANA, f"/forget memory:{id}")
    assert await bot.facts() == ["I like tea with milk", "visa [card number] too"]


async def test_a_miss_offers_the_nearest_fact_or_message(bot):
    await bot.tell(ANA, "We sleep at 12 Oak Street")
    offer = await bot.tell(ANA, "/forget where my bed is")
    assert "may hold it in other words" in offer and "1. We sleep at 12 Oak Street" in offer
    await bot.press(ANA, "1")
    await bot.press(ANA, "Yes")
    assert await bot.tables_holding("Oak Street") == []


async def test_files_go_by_who_sent_them_and_no_reply_brings_one_back(bot, group):
    hers = group.send_file(ANA, "letter.txt", b"Your doctor is zorblak.", f"{MENTION} who is it?")
    group.send_file(BEN, "ben.txt", b"The boat is at quindrel.", f"{MENTION} and mine?", reply_to=hers)
    await bot.idle()
    assert await bot.value("select count(*) from documents") == 3
    assert "your file letter.txt" in await bot.forget(ANA, "zorblak")
    assert "has been erased" in await bot.tell(CAI, "What is in it?", group, reply_to=hers)
    assert await bot.tables_holding("zorblak") == []
    await bot.forget(ANA, "all")
    assert await bot.rows("select name from documents") == [("ben.txt",)]


async def test_anothers_file_outlasts_the_question_that_it_was_read_for(bot, group):
    hers = group.send_file(ANA, "recipe.txt", b"Add saffron and quindrel.")
    await bot.exchange(BEN, "What is this, zorblak?", "A recipe.", group, reply_to=hers)
    assert "recipe.txt" not in await bot.forget(BEN, "zorblak")
    assert await bot.tables_holding("quindrel")
    await bot.forget(ANA, "all")
    assert await bot.tables_holding("quindrel") == []


async def test_what_the_bot_made_of_a_file_goes_with_it(bot):
    bot.model.answer = lambda body: "That means you have diabetes."
    bot.telegram.private(ANA).send_file(ANA, "lab.txt", b"HbA1c 9.1", "what does this say?")
    await bot.forget(ANA, "HbA1c")
    assert await bot.tables_holding("diabetes") == []


@pytest.mark.parametrize("wish", ["zorblak", "all"])
async def test_an_upload_under_way_is_stopped_and_is_in_no_folder(bot, wish, monkeypatch, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    embed, batches, go_on = Addition._embed, [], asyncio.Event()

    async def held_at_the_second_batch(self, texts):
        batches.append(texts)
        if len(batches) > 1:
            await go_on.wait()
        return await embed(self, texts)

    monkeypatch.setattr(Addition, "_embed", held_at_the_second_batch)
    chat = bot.telegram.private(ANA)
    chat.send_file(ANA, "diary.txt", b"Dear zorblak. " * 4000, "/learn")
    await until(lambda: len(batches) > 1)
    assert "passages" in await bot.tables_holding("zorblak") and not list(temporary.iterdir())
    chat.say(ANA, f"/forget {wish}")
    await chat.next_answer("your upload of diary.txt")
    chat.say(ANA, "/yes")
    await chat.next_answer("orgotten")
    assert set(await bot.tables_holding("zorblak")) == set()
    go_on.set()
    await until(lambda: bot.value("select count(*) = 0 from procrastinate_jobs where task_name = 'respond'"))
    assert await bot.tables_holding("zorblak") == []
    assert any("stopped me reading" in text for text in chat.texts) is (wish != "all")


async def test_an_undelivered_answer_is_written_again_instead_of_blanked(bot, group):
    await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    bot.model.answer = lambda body: f"{parrot('zorblak')(body)}, so {CAKE}"
    bot.telegram.refuse(429, "Too Many Requests", retry_after=2)
    bot.address(group, BEN, "Who?")
    await until(lambda: bot.value("select count(*) from requests where reply is not null"))
    for text in ("/forget my doctor", "/yes"):
        await bot.telegram.private(ANA).ask(ANA, text)
    await bot.idle()
    assert "zorblak" not in group.texts[-1] and "[…]" not in group.texts[-1] and CAKE in group.texts[-1]


async def test_with_memory_off_nothing_overheard_is_kept_and_the_rest_leaves_with_the_window(bot, group):
    group.set_admin(BEN)
    await bot.tell(BEN, "/channel listen on", group)
    await bot.tell(ANA, "/memory off")
    group.say(ANA, "my doctor is zorblak")
    await bot.tell(ANA, "my bike is vintrop", group)
    await bot.tell(BEN, "Is it?", group)
    assert await bot.tables_holding("zorblak") == [] != await bot.tables_holding("vintrop")
    for n in range(61):
        group.say(BEN, f"chatter {n}")
    await bot.idle()
    assert await bot.tables_holding("vintrop") == []


async def test_a_reply_written_while_the_erase_reads_is_followed_too_and_no_other_chat_waits(
    bot, group, monkeypatch
):
    await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    await bot.tell(ANA, "/forget my doctor")
    before_locks, locked = Gate(), Gate()

    def held(function, gate):
        async def wait_first(*arguments):
            await gate(None)
            return await function(*arguments)

        return wait_first

    monkeypatch.setattr(erase, "_lock", held(erase._lock, before_locks))
    monkeypatch.setattr(erase, "_change_facts", held(erase._change_facts, locked))
    bot.model.answer = lambda body: f"{parrot('zorblak')(body)}, so {CAKE}"
    bot.telegram.private(ANA).say(ANA, "/yes")
    await before_locks.reached()
    await group.ask(BEN, f"{MENTION} who?")
    await until(lambda: bot.value("select count(*) = 1 from requests"))
    before_locks.open()
    await locked.reached()
    bot.address(group, BEN, "This one waits")
    assert CAKE in (await bot.telegram.private(CAI).ask(CAI, "This one does not")).text
    locked.open()
    await bot.idle()
    assert len(group.texts) == 3 and await bot.tables_holding("zorblak") == []


async def test_a_name_inside_another_name_deletes_no_answer(bot):
    group, him, her = bot.telegram.group(), user(11, "Иван"), user(12, "Иванна")
    answer = "Иванна, поезжайте на трамвае номер пять, а билеты продают прямо у водителя."
    await bot.exchange(him, "Я купил билеты", "Хорошо.", group)
    await bot.exchange(her, "Как доехать до музея?", answer, group)
    await bot.forget(him, "all")
    assert await bot.replies() == [answer.replace("билеты", "[…]")]


@pytest.mark.parametrize(("said", "repeated"), [("+44 7700 900123", "07700900123"), ("555-0199", "5550199")])
async def test_a_number_is_followed_however_it_is_grouped(bot, said, repeated):
    group, answer = bot.telegram.group(), "You can reach her on {} any evening, from 300000 km away."
    await bot.exchange(ANA, f"Ring {said} about the 80000", "Fine.", group)
    await bot.exchange(BEN, "How do I get hold of the organiser?", answer.format(repeated), group)
    await bot.forget(ANA, "all")
    assert await bot.replies() == [answer.format("[…]")]
