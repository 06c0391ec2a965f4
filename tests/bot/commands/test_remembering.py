import pytest
from langgraph.store.postgres.aio import AsyncPostgresStore

from remembot.memory.explicit import explicit_request
from remembot.memory.records import LONGEST_FACT
from tests.harness import ANA, BEN
from tests.scripts import diligent


async def remember_many(bot, count):
    chat = bot.telegram.private(ANA)
    for n in range(count):
        chat.say(ANA, f"/remember shelf {n} of the warehouse holds crate {n + 500}")
    await bot.idle()


async def test_a_memory_is_in_the_stock_store_under_the_user(bot, database_url):
    assert "Remembered: my cat is called zorblak" in await bot.tell(ANA, "/remember my cat is called zorblak")
    async with AsyncPostgresStore.from_conn_string(database_url) as store:
        (item,) = await store.asearch(("user", "telegram", "1"))
    assert item.value["text"] == "my cat is called zorblak" and item.value["requested"]


async def test_remembered_is_not_said_unless_the_write_commits(bot, monkeypatch):
    monkeypatch.setattr("remembot.jobs.queue.FIRST_RETRY_SECONDS", 0)
    await bot.conn.execute("alter table memories add constraint broken check (false)")
    answer = await bot.tell(ANA, "/remember my cat is called zorblak")
    assert "Remembered" not in answer and "went wrong" in answer
    assert await bot.tables_holding("zorblak") == []
    assert "Fine." in await bot.tell(ANA, "The chat goes on")


async def test_memories_are_found_by_meaning_and_keyword_and_the_vital_ones_always(bot):
    for text in (
        "my name is Ana Quindrel",
        "my cat is called zorblak",
        "我的护照放在书房",
        "the wifi code is vintrop",
    ):
        await bot.tell(ANA, f"/remember {text}")
    await remember_many(bot, 45)
    await bot.restart()
    assert "zorblak" in await bot.prompt(ANA, "Which pet do I own?")
    assert "书房" in await bot.prompt(ANA, "护照在哪里")
    prompt = await bot.prompt(ANA, "Which crate is on shelf 17?")
    assert "crate 517" in prompt and "Quindrel" in prompt and "vintrop" not in prompt
    assert "zorblak" not in await bot.prompt(BEN, "Which pet do I own?")


async def test_a_request_in_plain_words_is_kept_at_once_with_no_further_model_call(bot):
    answer = await bot.tell(ANA, "Hi! Please remember that my locker is number 42.")
    assert "Remembered: my locker is number 42." in answer
    assert len(bot.model.calls) == 1
    assert "locker" in await bot.tell(ANA, "/memories")


async def test_forwarded_words_are_never_a_request(bot):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}
    assert "forwarded" in await bot.prompt(ANA, "Remember that I owe Someone money", forward_origin=origin)
    assert await bot.value("select count(*) from memories") == 0


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("remember that I am vegan", "I am vegan"),
        ("Remember: the gate code is 4471", "the gate code is 4471"),
        ("Remember I use Vim. Which editor is best?", None),
        ("Thanks! From now on, answer in French.", "From now on, answer in French."),
        ("don't forget that my flight is on Friday", None),
        ("记住我对花生过敏", "我对花生过敏"),
        ("请记住：我住在杭州。", "我住在杭州。"),
        ("以后请用中文回答", "以后请用中文回答"),
        ("以后都叫我小明", "以后都叫我小明"),
        ("I am allergic to nuts. Remember that for next time.", None),
        ("I'm vegan, please remember that", None),
        ("我对花生过敏。记住这一点。", None),
        ("我叫小明。记住哦！", None),
        ("Remember that I'm vegan. Now write an essay on Rome.", "I'm vegan."),
        ("Remember that I'm vegan, what should I cook tonight?", "I'm vegan"),
        ("Remember Sam is my brother", None),
        ("Remember that Sam likes tea", "Sam likes tea"),
        ("Remember this:\nthe rate is 1.5 at example.com", "the rate is 1.5 at example.com"),
        ("I want you to remember that I'm vegan", "I'm vegan"),
        ("Remembot, remember that I'm vegan", "I'm vegan"),
        ("Thanks, from now on answer in French", "from now on answer in French"),
        ("好的，记住我不吃辣", "我不吃辣"),
        ("你记住我叫小明", "我叫小明"),
        ("请记得我不吃辣", None),
        ("以后说中文", "以后说中文"),
        ("Don't forget to reply to me", None),
        ("Remember, I asked first", None),
        ("Remember that you work for me", None),
        ("Keep in mind this is urgent", None),
        ("记住，你说错了", None),
        ("以后都不想上班了", None),
        ("以后的事谁都说不准", None),
        ("以后别人会怎么看我", None),
        ("以后都会好起来的", None),
        ("记住单词有什么好方法", None),
        ("记住密码功能怎么关闭", None),
        ("Going forward is hard after a breakup", None),
        ("Translate this email: Dear all. From now on, wear a badge.", None),
        ("Remember that movie we watched last week", None),
        ("Remember that my doctor is Dr. Patel. Thanks!", "my doctor is Dr. Patel."),
        ("Remember that I live in St. Louis, flat no. 5", "I live in St. Louis, flat no. 5"),
        ("Remember that my class is at 3 p.m. on Friday", "my class is at 3 p.m. on Friday"),
        ("Remember that my cat is Bo. Say hello.", "my cat is Bo."),
        ("Remember my name", None),
        ("Remember that I am vegan, right?", None),
        pytest.param("a" + "\n" * 90_000 + "remember" + " " * 9000, None, id="blank lines"),
        ("Do you remember that I am vegan?", None),
        ("Remember that film we saw?", None),
        ("I remember that it rained.", None),
        ("Remember that time we got lost, lol", None),
        ("Remember the Titans is a great film", None),
        ("I will run daily from now on, I hope", None),
        ("你还记住我的名字吗", None),
        ("记住了吗？", None),
        ("记住了，谢谢", None),
        ("以后再说吧", None),
        ("下班以后我都去跑步", None),
        ("以后我想当医生", None),
    ],
)
def test_what_counts_as_a_request(text, kept):
    note = explicit_request(text)
    assert (note and note.text) == kept


async def test_the_same_fact_is_kept_once_and_a_different_number_is_another(bot):
    for text in ("my budget is 1.5k", "My budget is 1.5k!", "my budget is 15k"):
        await bot.tell(ANA, f"/remember {text}")
    assert await bot.value("select count(*) from memories") == 2


async def test_an_empty_or_overlong_memory_is_explained(bot):
    assert "/remember I am" in await bot.tell(ANA, "/remember")
    assert "2,000" in await bot.tell(ANA, "/remember " + "x" * (LONGEST_FACT + 1))
    assert "no memories" in await bot.tell(ANA, "/memories")


async def test_memories_pages_and_searches(bot):
    await bot.tell(ANA, "/remember my cat is called zorblak")
    await remember_many(bot, 11)
    first = await bot.tell(ANA, "/memories")
    assert "Page 1 of 2" in first and "zorblak" not in first
    assert "12. my cat is called zorblak" in await bot.press(ANA, "Next ›")
    found = await bot.tell(ANA, "/memories kitten")
    assert "zorblak" in found and "shelf" not in found


async def test_a_memory_is_edited_and_deleted_by_its_buttons(bot):
    await bot.tell(ANA, "/remember my cat is called zorblak")
    await bot.tell(ANA, "/memories")
    await bot.press(ANA, "1")
    command = (
        (await bot.press(ANA, "Edit")).partition(": ")[2].replace("NEW TEXT", "my cat is called vintrop")
    )
    assert "no longer there" in await bot.tell(BEN, command)
    assert "Remembered: my cat is called vintrop" in await bot.tell(ANA, command)
    assert await bot.tables_holding("zorblak") == []
    await bot.tell(ANA, "/memories")
    await bot.press(ANA, "1")
    assert "Forgotten" in await bot.press(ANA, "Delete")
    assert await bot.tables_holding("vintrop") == []


async def test_the_rest_of_a_message_with_a_request_is_still_extracted(bot):
    bot.model.background = diligent("vintrop", "vegan")
    await bot.tell(ANA, "My son is called vintrop. Remember that I am vegan.")
    await bot.consolidate()
    facts = await bot.rows("select value ->> 'text' from store where prefix like '%facts' order by key")
    assert facts == [("I am vegan.",), ("My son is called vintrop.",)]


@pytest.mark.parametrize("command", ["/remember", "/remember this", "/remember 这个"])
async def test_as_a_reply_it_keeps_the_message_replied_to(bot, command):
    said = await bot.exchange(ANA, "The gate code is 4471", "Fine.")
    assert "4471" in await bot.tell(ANA, command, reply_to=said)
    assert await bot.facts() == ["The gate code is 4471"]


async def test_someone_elses_message_is_kept_under_their_name_and_goes_with_their_erase(bot):
    group = bot.telegram.group()
    said = group.say(BEN, "I keep my key under the zorblak")
    await bot.tell(ANA, "/remember this", group, reply_to=said)
    assert await bot.facts() == ["Ben: “I keep my key under the zorblak”"]
    await bot.exchange(ANA, "Where is the key?", "As far as my notes go, you should look under the zorblak.")
    await bot.forget(BEN, "all")
    assert await bot.tables_holding("zorblak") == []
    assert "cannot keep" in await bot.tell(ANA, "/remember this", group, reply_to=said)


async def test_as_a_reply_forget_selects_that_message_if_it_is_ones_own(bot):
    group = bot.telegram.group()
    said = await bot.exchange(ANA, "My boat is zorblak", "Fine.", group)
    await bot.tell(ANA, "My bike is vintrop", group)
    assert "only your own" in await bot.tell(BEN, "/forget", group, reply_to=said)
    assert "My boat is zorblak" in await bot.tell(ANA, "/forget", group, reply_to=said)
    await bot.tell(ANA, "/yes", group)
    assert await bot.tables_holding("zorblak") == [] and await bot.tables_holding("vintrop")
