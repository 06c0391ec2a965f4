"""What people see when the model's server behaves as real ones do."""

import pytest
from langchain_core.messages import HumanMessage

from tests.harness import ANA, BEN
from tests.scripts import diligent
from tests.standins.model import Reply, Status, ToolCall, in_turn


@pytest.mark.parametrize("message", ["Content Exists Risk", "Invalid request"])
async def test_a_filtered_message_is_set_aside_and_its_chat_goes_on(bot, message):
    bot.model.filters, group = ("zorblak", message), bot.telegram.group()
    bot.model.background = diligent("vintrop")
    await bot.tell(BEN, "My boat is vintrop", group)
    assert "refuses that message" in await bot.tell(ANA, "Tell me about zorblak", group)
    calls = len(bot.model.calls)
    assert "vintrop" in await bot.prompt(BEN, "What is my boat?", group) and len(bot.model.calls) == calls + 1
    await bot.restart()
    assert "Fine." in (reply := await bot.tell(BEN, "And now?", group)) and "by Ana" in reply
    assert "vintrop" in bot.prompts()[-1]
    assert (await bot.consolidate()).postponed == 0 and await bot.facts() == ["My boat is vintrop"]


async def test_so_is_a_filtered_memory(bot):
    bot.model.filters = "zorblak", "DataInspectionFailed"
    await bot.tell(ANA, "/remember my hero is zorblak")
    await bot.tell(ANA, "/remember my boat is vintrop")
    assert "Fine." in await bot.tell(ANA, "Who am I?") and "vintrop" in bot.prompts()[-1]
    await bot.consolidate()
    assert await bot.value("select count(reconcile_at) from memories") == 0


@pytest.mark.parametrize("afterwards", ["Noted.", None, "Nine minutes. Noted.", Status(401)])
async def test_what_is_written_beside_a_call_and_what_the_call_keeps_are_never_lost(bot, afterwards):
    bot.model.answer = in_turn(
        Reply("Nine minutes.", [ToolCall("remember", {"text": "I like eggs"})]), afterwards
    )
    assert (await bot.tell(ANA, "How long? Note this: I like eggs")).count("Nine minutes.") == 1
    assert await bot.facts() == ["I like eggs"]


async def test_a_call_with_no_words_around_it_still_counts(bot):
    bot.model.answer = in_turn(ToolCall("remember", {"text": "I like eggs"}), None)
    assert "Remembered" in await bot.tell(ANA, "Note this: I like eggs")


async def test_reasoning_with_only_a_closing_tag_is_never_shown_and_is_learned_once(bot):
    async def previews():
        seen = []
        await bot.installation.models.answering.answer([HumanMessage("Hi")], on_text=seen.append)
        return seen

    bot.model.answer = lambda body: "the secret plan\n</think>Answer"
    assert "secret" not in "".join(await previews())
    await bot.restart()
    bot.model.answer = in_turn("No reasoning this time", "the secret plan\n</think>Answer")
    assert "secret" not in "".join(await previews() + await previews())
    bot.model.answer = lambda body: "Never again"
    assert [await previews() for _ in range(21)][-1]
    await bot.restart()
    assert await previews()


async def test_the_prompt_is_kept_to_what_the_server_reads(stopped_bot):
    bot = stopped_bot
    bot.model.pages = {"/api/ps": {"models": [{"name": "chat", "context_length": 4096}]}}
    await bot.start()
    assert len(await bot.prompt(ANA, "word " * 5000)) < 3.5 * 3072
