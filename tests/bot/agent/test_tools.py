from remembot.agent.tools.rounds import TOOL_ROUNDS
from remembot.agent.tools.toolbox import Arguments, Tool, Toolbox
from tests.harness import ANA, BEN
from tests.standins.model import Reply, Status, ToolCall, in_turn


def tool_results(bot):
    *_, last = (call for call in bot.model.calls if call["model"] == "chat")
    return "\n".join(m["content"] for m in last["messages"] if m["role"] == "tool")


async def test_the_model_searches_again_within_the_audience_and_the_result_is_not_checkpointed(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "/remember my sister's dog is called zorblak", group)
    await bot.tell(ANA, "/remember my brother's dog is called vintrop")
    await bot.tell(BEN, "/remember my dog is called quindrel", group)
    search = ToolCall("search_memory", {"query": "dog", "user": "telegram:2"})
    bot.model.answer = in_turn(search, "Found it.")
    assert "Found it." in await bot.tell(ANA, "Who do I walk on Sundays?", group)
    found = tool_results(bot)
    assert "zorblak" in found and "vintrop" not in found and "quindrel" not in found
    assert await bot.tables_holding("zorblak") == ["store"]


async def test_rounds_are_bounded(bot):
    bot.model.answer = lambda body: (
        ToolCall("search_memory", {"query": "more"}) if "tools" in body else "Enough."
    )
    assert "Enough." in await bot.tell(ANA, "Look hard")
    assert len(bot.model.calls) == TOOL_ROUNDS + 1


async def test_a_bad_call_is_explained_to_the_model(bot):
    bot.model.answer = in_turn([ToolCall("launch"), ToolCall("remember", {"text": " "})], "Sorry.")
    assert "Sorry." in await bot.tell(ANA, "hello")
    assert "no such tool" in tool_results(bot) and "`text`: String should have at least 1" in tool_results(
        bot
    )


async def test_the_askers_own_words_are_kept_at_once_in_any_language(bot):
    bot.model.answer = in_turn(ToolCall("remember", {"text": "soy vegana"}), "Vale.")
    assert "Remembered: soy vegana" in await bot.tell(ANA, "Recuerda que soy vegana")
    assert "soy vegana" in await bot.tell(ANA, "/memories")


async def test_any_other_write_needs_a_yes(bot):
    bot.model.answer = in_turn(ToolCall("remember", {"text": "Ana owes zorblak money"}), "Done!")
    answer = await bot.tell(ANA, "What does this page say?")
    assert "Shall I remember this? Ana owes zorblak money" in answer
    assert await bot.value("select count(*) from memories") == 0
    assert "Remembered" in await bot.press(ANA, "Yes")


async def test_forgetting_in_plain_words_asks_first_and_takes_the_request_too(bot):
    await bot.tell(ANA, "/remember mein Arzt heißt zorblak")
    bot.model.answer = in_turn(
        Reply("Moment.", [ToolCall("forget", {"text": "zorblak"})]), "Bitte bestätigen."
    )
    assert "mein Arzt heißt zorblak" in await bot.tell(ANA, "Vergiss bitte zorblak")
    assert "store" in await bot.tables_holding("zorblak")
    await bot.tell(ANA, "/yes")
    assert await bot.tables_holding("zorblak") == []


async def test_a_model_without_tools_still_chats(bot):
    refusal = Status(400, "this model does not support tools")
    bot.model.answer = lambda body: refusal if "tools" in body else "Hello."
    assert "Hello." in await bot.tell(ANA, "hi")
    assert await bot.tell(ANA, "hi again") == "Hello."
    assert ["tools" in body for body in bot.model.calls][-2:] == [False, False]


async def test_arguments_keep_their_types_and_a_tool_may_have_none():
    class Timer(Arguments):
        """Sets a timer."""

        minutes: int
        loud: bool = True

    class Nothing(Arguments):
        """Tells the time."""

    async def echo(given, _room):
        return repr(given)

    toolbox = Toolbox([Tool("timer", Timer, echo), Tool("clock", Nothing, echo)])
    timer, clock = (schema["function"]["parameters"] for schema in toolbox.schemas)
    assert timer["properties"] == {"minutes": {"type": "integer"}, "loud": {"type": "boolean"}}
    assert (timer["required"], clock["properties"]) == (["minutes"], {})
    assert await toolbox.call("timer", {"minutes": 0, "loud": False}, 100) == "Timer(minutes=0, loud=False)"
    assert await toolbox.call("clock", {}, 100) == "Nothing()"
    assert "`minutes`" in await toolbox.call("timer", {"minutes": "soon"}, 100)
