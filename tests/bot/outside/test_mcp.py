import asyncio
import json
import sys

import psutil
import pytest

from remembot.base.text import estimate_tokens
from remembot.outside import calls, reach
from remembot.outside.approvals import drop_lapsed
from remembot.outside.calls import Occasion
from remembot.outside.mcp import server as mcp_server
from remembot_adapters.app.platforms import AllSettings
from remembot_adapters.setup.checks.outside import check_mcp
from tests.bot.outside.scripts import answering, offered, tool_results
from tests.community import Community
from tests.harness import ANA, BEN, CAI, Gate
from tests.standins.mcp_server import tool
from tests.standins.model import ToolCall, prompt_of
from tests.waiting import until

POST = ToolCall("notes__post_note", {"text": "my doctor\nis zorblak", "copies": 0})
FIND = ToolCall("notes__find_notes", {"query": "ferries"})

PROGRAM = """
import json, os
from mcp.server import MCPServer
server = MCPServer("own")
@server.tool()
def environment() -> str:
    return json.dumps([os.getpid(), dict(os.environ)])
server.run()
"""


@pytest.fixture
def connected(start, notes, monkeypatch):
    monkeypatch.setattr(mcp_server, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(mcp_server, "_LONGEST_PAUSE", 0.05)
    return lambda entry={}, **settings: start(
        mcp={"notes": {"url": notes.url, "readOnly": ["find_notes"]} | entry}, search_url=None, **settings
    )


async def proposed(bot, *then, chat=None):
    bot.model.answer = answering(POST, "Shall do.", *then)
    return await bot.tell(ANA, "Post a note", chat)


async def test_a_server_is_the_owners_unless_its_entry_names_others(connected):
    bot = await connected({"allow": ["telegram:2"], "tools": ["post_note"]})
    for person, may in ((ANA, True), (BEN, True), (CAI, False)):
        await bot.tell(person, "hello")
        assert [name for name in offered(bot.model.calls[-1]) if "__" in name] == ["notes__post_note"] * may
    bot.model.answer = answering(POST, "Sorry.")
    assert await bot.tell(CAI, "Post it") == "Sorry." and "no such tool" in tool_results(bot)
    assert "The tools of notes, at 127.0.0.1" in await bot.tell(CAI, "/privacy")


async def test_a_read_runs_unasked_and_each_write_once_after_its_own_yes(connected, notes):
    bot, notes.result = await connected(), "The vintrop sails at nine.\0" + "More. " * 100_000
    bot.model.answer = answering(FIND, "At nine [1].")
    assert "[1] notes: find_notes" in await bot.tell(ANA, "Any notes on ferries?")
    assert notes.calls == [("find_notes", FIND.arguments)] and "only part" in tool_results(bot)
    assert estimate_tokens(tool_results(bot)) < 8000

    second, notes.result = ToolCall(POST.name, {"text": "again"}), "Posted as vintrop."
    shown = await proposed(bot, [POST, second], "One more.", "Both are up.")
    assert '"text": "my doctor\\nis zorblak",\n  "copies": 0' in shown and len(notes.calls) == 1
    chat = bot.telegram.private(ANA)
    chat.press(ANA, "Yes")
    shown = await bot.press(ANA, "Yes")
    assert notes.calls[1:] == [("post_note", POST.arguments)] and "done already" in tool_results(bot)
    assert '"text": "again"' in shown and "trick me" in shown
    assert "Both are up." in await bot.tell(ANA, "/yes") and bot.prompts()[-1].count("Posted as vintrop") == 2
    assert await bot.replies() == ["At nine.", "Both are up."]
    assert "notes: post_note" in await bot.tell(ANA, "/why")
    await bot.tell(ANA, "/retry")
    assert len(notes.calls) == 3
    assert await bot.tables_holding("vintrop") == [] == await bot.tables_holding("zorblak")


async def test_a_yes_counts_only_for_arguments_that_were_shown_and_still_stand(connected, notes):
    bot = await connected()
    chat, bot.model.answer = bot.telegram.private(ANA), (gate := Gate(answering(POST, "Shall do.")))
    chat.say(ANA, "Post a note")
    await gate.reached()
    chat.say(ANA, "/yes")
    await until(lambda: bot.value("select count(*) = 2 from requests"), "the early yes")
    gate.open()
    await bot.idle()
    assert "I would send exactly this" in chat.texts[-1]

    bot.telegram.refuse(403, "Forbidden: bot was blocked by the user", methods=["sendMessage"], after=1)
    assert "zorblak" not in await proposed(bot)
    assert "I would send exactly this" in await bot.tell(ANA, "/yes")

    group = bot.telegram.group()
    await bot.tell(ANA, "/remember my doctor is zorblak")
    await proposed(bot, chat=group)
    await bot.tell(ANA, "/forget my doctor is zorblak")
    assert await bot.value("select count(*) from outside_calls") == 0
    assert "nothing to confirm" in await bot.press(ANA, "Yes", group)

    await proposed(bot)
    await bot.conn.execute(
        "update confirmations set expires_at = now(); update outside_calls set expires_at = now()"
    )
    assert "nothing to confirm" in await bot.tell(ANA, "/yes") and not notes.calls
    await drop_lapsed(bot.conn)
    assert await bot.value("select count(*) from outside_calls") == 0


async def test_on_a_server_only_the_asker_sees_the_arguments_and_everyone_the_answer(connected, notes):
    server = Community(await connected({"allow": ["*"]}, platforms=["discord"]))
    ana, general = server.ana, server.general
    server.bot.model.answer = answering(POST, "Shall do.", "It is up.")
    await server.prompt(ana, "Post a note", general)
    pointer = general.replies[-1]
    assert "someone else" in (await server.press(server.ben, pointer, "Show me")).text
    assert "zorblak" in (await server.command(ana, "/yes", general)).text and not notes.calls
    question = await server.press(ana, pointer, "Show me")
    assert question.ephemeral and "zorblak" in question.text
    await server.press(ana, question, "Yes")
    assert notes.calls == [("post_note", POST.arguments)]
    assert "It is up." in general.texts[-1] and "zorblak" not in "".join(general.texts)


async def test_a_call_holds_up_no_chat_and_is_not_sent_again_after_a_crash(connected, notes):
    bot, notes.result = await connected(), (hanging := Gate())
    await proposed(bot, "Meanwhile.", "No idea.")
    chat = bot.telegram.private(ANA)
    chat.say(ANA, "/yes")
    await hanging.reached()
    chat.say(ANA, "Still there?")
    await chat.next_answer("Meanwhile.")
    # As a dead worker's job is: cancelled where it stands, and run again.
    await bot.conn.execute("update procrastinate_jobs set abort_requested = true where lock like 'aside:%'")
    await bot.idle()
    assert len(notes.calls) == 1 and "cannot tell whether it ran" in chat.texts[-1]


async def test_a_slow_dead_or_restarted_server_stops_no_chat_and_is_reported(connected, notes, monkeypatch):
    monkeypatch.setattr(calls, "UNASKED_SECONDS", 0.2)
    bot, notes.result = await connected(), Gate()

    async def state():
        status = await bot.installation.status.read(bot.conn)
        return next(
            (f"{it.state} {it.summary}" for it in status.dependencies if it.name == "tool server notes"), ""
        )

    async def has_tools():
        await bot.tell(ANA, "hello")
        return POST.name in offered(bot.model.calls[-1])

    bot.model.answer = answering(FIND, "No luck.")
    assert "It gave no answer" in await bot.tell(ANA, "Any ferries?")
    await until(has_tools, "the server to be used again")

    await proposed(bot)
    notes.result = {"content": [{"type": "text", "text": "The board is full"}], "isError": True}
    notes.sessions.clear()
    assert "reported an error" in await bot.tell(ANA, "/yes") and "board is full" in bot.prompts()[-1]

    await proposed(bot)
    notes.status = 503
    assert "nothing was sent" in await bot.tell(ANA, "/yes") and not await has_tools()
    assert [name for name, _ in notes.calls] == ["find_notes", "post_note"]

    async def reported():
        return await state() == "failing It answered with HTTP 503."

    await until(reported, "the console to know")
    notes.status = 200
    await until(has_tools, "the server to be back")


async def test_a_server_that_never_starts_is_waited_for_only_briefly(start, monkeypatch):
    monkeypatch.setattr(reach, "WARM_UP_SECONDS", 0.1)
    bot = await start(mcp={"mute": {"command": "sh", "args": ["-c", "cat >/dev/null"]}})
    assert "Fine." in await bot.tell(ANA, "hello")


async def test_many_tools_leave_memory_its_room_and_can_all_be_found(connected, notes):
    notes.tools += [tool(f"task_{n}", f"Does task {n} of many. " * 9, text="string") for n in range(70)]
    notes.tools.append(tool("getTideTable", "Gives high and low water.", port="string"))
    bot = await connected({"readOnly": ["*"]}, context_tokens=4096)
    await bot.tell(ANA, "/remember my doctor is zorblak")
    await bot.tell(ANA, "Which task is for my doctor? Post a note on the board.")
    body = bot.model.calls[-1]
    assert POST.name in offered(body) and "zorblak" in prompt_of(body)
    assert estimate_tokens(json.dumps(body["tools"]) + prompt_of(body)) < 1600
    tide = ToolCall("notes__getTideTable", {"port": "青岛"})
    bot.model.answer = answering(ToolCall("find_tools", {"query": "tide"}), tide, "好。")
    await bot.tell(ANA, "青岛几点涨潮？")
    assert [tide.name in offered(body) for body in bot.model.calls[-3:-1]] == [False, True]
    assert notes.calls == [("getTideTable", tide.arguments)]


async def test_a_program_gets_only_its_own_variables_and_is_started_again(mcp_file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "zorblak")
    monkeypatch.setattr(mcp_server, "FIRST_PAUSE", 0.01)
    entry = {"command": sys.executable, "args": ["-c", PROGRAM], "env": {"LANG": "C.UTF-8", "USER": "board"}}
    (server,) = reach.mcp_servers(AllSettings(mcp_config=mcp_file(own=entry)))
    running, asker = asyncio.create_task(server.run()), type("Asker", (), {"language": None})

    async def ask():
        outcome = await server.tools[0].run({}, Occasion(asker, "", approved=True))
        return json.loads("".join(part.text for part in outcome.excerpts))

    try:
        await server.tried.wait()
        pid, variables = await ask()
        assert variables.keys() == {"LANG", "USER", "PATH"} and variables["USER"] == "board"
        psutil.Process(pid).kill()
        again, _ = await ask()
    finally:
        running.cancel()
        await asyncio.wait([running])
    assert again != pid and not psutil.pid_exists(again)


async def test_the_doctor_gives_each_servers_trouble_and_no_secret(mcp_file, notes, site):
    notes.token = "zorblak"
    login = {"url": notes.url, "headers": {"Authorization": "Bearer zorblak"}}
    path = mcp_file(
        fine=login | {"readOnly": ["find_notes"]},
        misspelt=login | {"readOnly": ["find_note"]},
        locked={"url": notes.url, "headers": {"Authorization": "Bearer vintrop"}},
        other={"url": site.url("/")},
        absent={"command": "no-such-program"},
        broken={"command": "sh", "args": ["-c", "echo zorblak; echo zorblak >&2"]},
    )
    found = [f"{it.status} {it.summary} {it.fix}" for it in await check_mcp(AllSettings(mcp_config=path))]
    told = [
        "ok Tools: 2, of which 1",
        "warning It has no tool called find_note",
        "HTTP 401",
        "HTTP 405",
        "not found",
        "exited",
    ]
    assert all(words in line for words, line in zip(told, found, strict=True)), found
    assert "zorblak" not in str(found) and not notes.calls
    path.write_text("{")
    assert "not JSON" in (await check_mcp(AllSettings(mcp_config=path)))[0].summary


@pytest.mark.parametrize(("erased", "sent"), [("zorblak", 0), ("vintrop", 1)])
async def test_a_waiting_call_goes_only_if_it_has_words_that_another_erases(connected, notes, erased, sent):
    bot = await connected()
    group = bot.telegram.group()
    await bot.exchange(BEN, f"Ring {erased}", "Fine.", group)
    await proposed(bot, chat=group)
    await bot.forget(BEN, "all")
    assert await bot.tables_holding(erased) == []
    await bot.tell(ANA, "/yes", group)
    assert len(notes.calls) == sent
