"""/why, /export, /memory, /privacy and /link."""

import json
import re

from tests.harness import ANA, BEN, CAI, Gate
from tests.scripts import diligent
from tests.waiting import until


async def test_why_shows_what_ones_own_last_answer_was_given(bot):
    group = bot.telegram.group()
    assert "no answer" in await bot.tell(ANA, "/why")
    await bot.tell(ANA, "/remember my cat is called zorblak", group)
    await bot.tell(ANA, "The cat hates the vintrop brand", group)
    await bot.tell(ANA, "What does my cat like?")
    why = await bot.tell(ANA, "/why")
    assert "What does my cat like?" in why and "zorblak" in why and "vintrop" in why
    assert "zorblak" not in await bot.tell(BEN, "/why", group)
    await bot.press(ANA, "Only in private", group)
    assert "zorblak" not in await bot.tell(ANA, "/why", group)


async def test_export_holds_all_of_ones_own_and_in_a_group_only_its_share(bot):
    bot.model.background = diligent("zorblak")
    group, private = bot.telegram.group(), bot.telegram.private(ANA)
    await bot.tell(ANA, "My doctor is zorblak")
    await bot.tell(ANA, "Our team is vintrop", group)
    await bot.tell(BEN, "My boat is quindrel", group)
    await bot.consolidate()
    await bot.tell(ANA, "/export")
    held = json.loads(private.posts[-1].file[1])
    assert [m["text"] for m in held["messages"]] == ["My doctor is zorblak", "Fine.", "Our team is vintrop"]
    (fact,) = (memory for memory in held["memories"] if memory["kind"] != "summary")
    assert fact["sources"] == [held["messages"][0]["id"]] and fact["chat"] == "telegram:1"
    assert "zorblak" in held["private_chat_summaries"][0]["summary"]
    await bot.tell(ANA, "/export", group)
    shared = group.posts[-1].file[1].decode()
    assert "vintrop" in shared and "zorblak" not in shared and "quindrel" not in shared


async def test_memory_off_stops_recall_and_extraction_and_deletes_what_leaves_the_window(stopped_bot):
    bot = stopped_bot
    bot.model.background = diligent("vintrop")
    await bot.start(context_tokens=4096)
    await bot.tell(ANA, "/remember my cat is called zorblak")
    await bot.tell(ANA, "/memory off")
    assert "zorblak" not in await bot.prompt(ANA, "Remember that my cat eats vintrop")
    assert "vintrop" in await bot.prompt(ANA, "What did I just say?")
    assert "is off" in await bot.tell(ANA, "/remember this too")
    await bot.consolidate()
    assert not bot.prompts("memory")
    for n in range(8):
        await bot.tell(ANA, f"Filler {n}. " + "Nothing much happened today. " * 10)
    assert await bot.tables_holding("vintrop") == []
    await bot.tell(ANA, "/new")
    assert await bot.tables_holding("Filler") == []
    await bot.tell(ANA, "/memory on")
    assert "zorblak" in await bot.prompt(ANA, "What is my cat called?")


async def test_the_first_answer_alone_points_to_privacy(stopped_bot):
    bot = stopped_bot
    await bot.start(fallback_url="https://models.example/v1")
    assert "/privacy" in await bot.tell(ANA, "hello")
    assert await bot.tell(ANA, "hello again") == "Fine."
    assert "/privacy" not in bot.prompts()[-1]
    assert "models.example" in await bot.tell(ANA, "/privacy")


async def test_secrets_are_masked_before_anything_is_stored(bot):
    key = "sk-" + "Zq7rT2vX9mK4" * 4
    assert key not in await bot.prompt(ANA, f"Why does {key} fail?")
    await bot.tell(ANA, "/remember my card is 4111 1111 1111 1111")
    assert await bot.tables_holding(key) == [] == await bot.tables_holding("1111 1111")


async def code_from(bot, person):
    return re.search(r"/link (\S+)", await bot.tell(person, "/link"))[1]


async def test_linked_accounts_share_memory_once_both_agree_and_each_keeps_its_own(stopped_bot, discord):
    bot, ana = stopped_bot, discord.person("Ana")
    await bot.start(platforms=["telegram", "discord"])
    await bot.tell(ANA, "/remember my cat is called zorblak")
    await bot.slash(ana, "remember", "my dog is called vintrop")
    question = await bot.slash(ana, "link", (await code_from(bot, ANA)).lower())
    assert ana.key in bot.telegram.private(ANA).texts[-1]
    await (await ana.press(question, "Yes")).answer("other account too")
    assert "zorblak" not in (await bot.slash(ana, "memories")).text
    assert "are linked" in await bot.press(ANA, "Yes")
    await until(lambda: any("are linked" in text for text in ana.dm.texts))
    assert "zorblak" in await bot.discord_prompt(ana, "My pets?")
    assert "zorblak" not in await bot.discord_prompt(ana, "My pets?", discord.general)
    assert "vintrop" in await bot.prompt(ANA, "My pets?")
    await bot.tell(ANA, "/unlink")
    assert re.findall("zorblak|vintrop", await bot.tell(ANA, "/memories")) == ["zorblak"]
    assert re.findall("zorblak|vintrop", (await bot.slash(ana, "memories")).text) == ["vintrop"]


async def test_a_link_code_is_private_short_lived_and_works_once(bot):
    code = await code_from(bot, ANA)
    assert "void" in await bot.tell(BEN, f"/link {code}", bot.telegram.group())
    assert "wrong, used or too old" in await bot.tell(BEN, f"/link {code}")
    code = await code_from(bot, ANA)
    await bot.conn.execute("update link_offers set expires_at = now()")
    assert "wrong, used or too old" in await bot.tell(BEN, f"/link {code}")
    code = await code_from(bot, ANA)
    await bot.tell(BEN, f"/link {code}")
    assert "wrong, used or too old" in await bot.tell(CAI, f"/link {code}")
    await bot.tell(ANA, "/no")
    await bot.tell(BEN, "/yes")
    assert await bot.value("select count(link) from people") == 0


async def test_memory_off_covers_the_message_right_behind_it(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = gate = Gate()
    for text in ("hello", "/memory off", "My doctor is zorblak", "/new"):
        chat.say(ANA, text)
    await bot.telegram.all_confirmed()
    gate.open()
    await bot.idle()
    assert await bot.tables_holding("zorblak") == []
