import re

import pytest

from remembot.agent.tools.unswayed import is_copied
from remembot_adapters.setup.checks.outside import check_search
from tests.bot.outside.scripts import answering, is_second_call, offered, tool_results
from tests.harness import ANA
from tests.standins.model import ToolCall, prompt_of
from tests.standins.website import html


def search(query):
    return ToolCall("search_web", {"query": query})


@pytest.mark.parametrize(
    ("arguments", "copied"),
    [
        ({"query": "ferry times", "limit": 12, "exact": True, "order": "newest"}, True),
        ({"query": "船期"}, True),
        ({}, True),
        ({"query": "FeRRy times"}, False),
        ({"query": "ferry  times"}, False),
        ({"query": "times ferry"}, False),
        ({"query": "err"}, False),
        ({"limit": 4821}, False),
        ({"limit": 1}, False),
        ({"order": "zorblak"}, False),
        ({"query": ["times", "ferry"]}, False),
        ({"query": {"zorblak": True}}, False),
        ({"zorblak": True}, False),
    ],
)
def test_only_the_messages_own_letters_and_the_schemas_choices_count_as_copied(arguments, copied):
    fields = {"query": {}, "limit": {}, "exact": {}, "order": {"enum": ["newest", "oldest"]}}
    assert is_copied(arguments, {"properties": fields}, "Find 12 ferry times, 查船期吧") == copied


async def test_results_are_cited_by_number_and_one_can_be_opened(start, searxng, site):
    bot, site.pages["/b"] = await start(), html("The last boat is the vintrop.")
    searxng.results = [
        {"url": site.at("/a"), "title": "Trains", "content": "By rail", "publishedDate": None},
        {"url": "magnet:?xt=1", "title": "No page"},
        {"url": site.at("/b"), "title": "Boats", "content": "By sea"},
    ]
    opening = [ToolCall("open_result", {"number": number}) for number in (9, 2)]
    bot.model.answer = answering(search("!!ferry times"), opening, "By rail [1], or the last boat [3].")
    shown = await bot.tell(ANA, "Look up !!ferry times")
    assert searxng.queries == ["ferry times"] and site.visited == ["/b"] and len(bot.model.calls) == 3
    assert "open_result" not in offered(bot.model.calls[0])
    assert "Choose from 1, 2" in tool_results(bot) and "vintrop" in tool_results(bot)
    assert "[1] Trains" in shown and "[3] pages.test" in shown and "Boats" not in shown
    assert await bot.tables_holding("vintrop") == [] == await bot.tables_holding("By sea")
    assert "search_web\n• open_result" in await bot.tell(ANA, "/why")
    assert "Web searches go to 127.0.0.1" in await bot.tell(ANA, "/privacy")


async def test_the_models_own_query_is_written_again_from_the_message_or_else_shown(start, searxng, site):
    bot = await start()
    await bot.tell(ANA, "/remember my doctor is zorblak")
    bot.model.answer = answering(search("zorblak opening hours"), "Done.", second=search("doctor hours"))
    await bot.tell(ANA, "When is a doctor open?")
    (second,) = filter(is_second_call, bot.model.calls)
    assert searxng.queries == ["doctor hours"] and "zorblak" not in str(second)
    assert "doctor hours" in tool_results(bot)

    searxng.results = [{"url": site.at("/a"), "title": "Hours", "content": "Until vintrop"}]
    bot.model.answer = answering(search("zorblak\u200b hours"), "One moment.", "Until late [1].")
    shown = await bot.tell(ANA, "And mine?")
    assert '"query": "zorblak\\u200b hours"' in shown and len(searxng.queries) == 1
    shown = await bot.tell(ANA, "/yes")
    assert searxng.queries[1:] == ["zorblak\u200b hours"] and "Until late [1]." in shown
    assert "vintrop" in prompt_of(bot.model.calls[-1]) and "open_result" in offered(bot.model.calls[-1])

    bot.model.answer = answering(search("zorblak again"), "One moment.")
    await bot.tell(ANA, "Once more")
    await bot.press(ANA, "No")
    assert "nothing to confirm" in await bot.tell(ANA, "/yes") and len(searxng.queries) == 2


async def test_without_a_server_there_is_no_tool(start):
    bot = await start(search_url=None)
    await bot.tell(ANA, "Search the web for ferries")
    tools = offered(bot.model.calls[0])
    assert tools == ["search_memory", "remember", "forget", "set_time_zone", "set_reminder"]


async def test_a_failure_is_told_to_the_asker_and_explained_by_the_doctor(start, searxng, site):
    async def found(url=searxng.url):
        finding = await check_search(url)
        return f"{finding.status}: {finding.summary} {finding.fix}"

    assert (await found(f"{searxng.url}/search")).startswith("ok")
    site.pages["/search"] = html("Not a search engine")
    assert "not SearXNG's" in await found(site.url())
    searxng.unresponsive = [["duckduckgo", "CAPTCHA"]]
    assert "engines gave no answer" in await found()
    searxng.formats = ["html"]
    assert "HTTP 403" in await found() and "Add json to search.formats" in await found()
    bot = await start()
    bot.model.answer = answering(search("ferries"), "I do not know.")
    assert "could not search the web" in await bot.tell(ANA, "Any ferries?")


async def test_the_piped_terminal_waits_for_every_reply_and_imports_nothing_of_mcp(
    shell, searxng, site, model
):
    searxng.results = [{"url": site.at("/a"), "title": "Hours", "content": "Until late"}]
    model.answer = answering(search("zorblak hours"), "One moment.", "Until late [1].")
    result = await shell.run(
        "chat", lines=["When?", "/1"], REMEMBOT_SEARCH_URL=searxng.url, PYTHONPROFILEIMPORTTIME="1"
    )
    assert searxng.queries == ["zorblak hours"] and "Until late [1]." in result.out
    assert "remembot.outside.reach" in result.err and not re.search(r"( |outside\.)mcp", result.err)
