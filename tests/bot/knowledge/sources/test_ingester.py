"""Uploads, URLs and their refreshing, inside the running bot."""

import asyncio
import logging
from dataclasses import replace

import pytest

from remembot.knowledge import documents
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions
from remembot.knowledge.documents import Home
from remembot.knowledge.sources.ingester import PARSED_AT_ONCE
from tests.harness import ANA
from tests.standins.website import Names, Website, html
from tests.waiting import until


@pytest.fixture
async def site():
    async with Website() as server:
        server.pages["/hours"] = html("The shop opens at nine.")
        yield server


@pytest.fixture
def ingester(bot):
    return bot.installation.ingester


async def private_home(bot):
    await bot.tell(ANA, "/remember I like tea")
    return Home(await bot.value("select id from chats"), await bot.value("select id from people"))


def count_loopback_as_public(ingester, verdict):
    ingester.network = replace(ingester.network, resolver=Names("shop.test"), is_public=lambda _: verdict)


async def add(ingester, home, url, **arguments):
    return [told(outcome.result) async for outcome in ingester.add_url(home, url, **arguments)]


def told(result):
    return result.reason if isinstance(result, DocumentRefused) else result.outcome


async def texts(bot):
    return " ".join(text for (text,) in await bot.rows("select text from passages order by id"))


async def age(bot):
    await bot.conn.execute("update documents set checked_at = now() - interval '25 hours'")


async def test_an_upload_is_known_by_its_name_and_read_by_the_settings(stopped_bot, tmp_path):
    await stopped_bot.start(chunk_size=150, chunk_overlap=0)
    outcomes = []
    for place, text in enumerate(["The gate is green. " * 20, "The gate is green. " * 20, "It is red."]):
        (path := tmp_path / str(place)).write_text(text)
        added = await stopped_bot.installation.ingester.add_file(Home(), path, "gate.txt")
        outcomes.append((added.outcome, added.document.origin, added.document.passages))
    assert outcomes == [("added", "gate.txt", 3), ("unchanged", "gate.txt", 3), ("replaced", "gate.txt", 1)]


async def test_a_page_is_fetched_again_only_if_it_or_the_options_changed(bot, ingester, site):
    url, commits = site.url("/hours"), []

    async def note(_conn):
        commits.append(site.requests[-1].headers.get("If-None-Match") is not None)

    assert await add(ingester, Home(), url, before_commit=note) == ["added"]
    assert await add(ingester, Home(), url + "#top", before_commit=note) == ["unchanged"]
    assert await add(ingester, Home(), url, before_commit=note, options=ReadOptions(chunk_size=300)) == [
        "replaced"
    ]
    assert commits == [False, True, False]
    assert await add(ingester, Home(), "shop") == ["url_invalid"]
    (refused,) = [each async for each in ingester.add_url(Home(), url.replace("//", "//ana:secret@"))]
    assert (refused.name, refused.result.reason) == (url, "url_has_login")


@pytest.mark.parametrize("whole_site", [False, True])
async def test_a_chat_reaches_only_public_addresses_now_and_later(bot, ingester, site, whole_site, caplog):
    caplog.set_level(logging.DEBUG, "remembot")
    home = await private_home(bot)
    assert await add(ingester, home, site.url("/hours"), site=whole_site) == ["host_not_public"]
    assert not site.requests

    count_loopback_as_public(ingester, True)
    assert await add(ingester, home, site.url("/hours", host="shop.test"), site=whole_site) == ["added"]
    count_loopback_as_public(ingester, False)
    site.requests.clear()
    await age(bot)
    await bot.installation.refresher.refresh()
    assert not site.requests and "nine" in await texts(bot)
    assert "host_not_public" in caplog.text and "shop.test" not in caplog.text


async def test_the_scheduler_refreshes_old_pages_and_a_failure_keeps_the_old_text(stopped_bot, site):
    bot = stopped_bot
    await bot.start(consolidate_every=0.1)
    site.pages |= {"/": html("Welcome.", "hours", "prices"), "/prices": html("Tea costs two coins.")}
    assert await add(bot.installation.ingester, Home(), site.url(), site=True) == ["added"] * 3
    assert not await bot.installation.refresher.is_due(bot.conn)

    site.pages |= {"/hours": 500, "/prices": html("Tea costs three coins.")}
    await age(bot)

    async def refreshed():
        return "three" in (text := await texts(bot)) and "two" not in text

    await until(refreshed)
    assert "nine" in await texts(bot)
    assert not await bot.installation.refresher.is_due(bot.conn)


async def test_a_page_removed_during_its_refresh_stays_removed(bot, ingester, site):
    await add(ingester, Home(), site.url("/hours"))

    async def remove_then_answer(request):
        await documents.remove(bot.conn, [await bot.value("select id from documents")])
        site.pages["/hours"] = html("The shop opens at ten.")
        return await site.answer(request)

    site.pages["/hours"] = remove_then_answer
    await age(bot)
    await bot.installation.refresher.refresh()
    assert isinstance(site.pages["/hours"], str)
    assert await bot.tables_holding("shop opens") == []


async def test_only_a_few_documents_are_parsed_at_once(ingester, tmp_path, monkeypatch):
    (path := tmp_path / "note").write_text("Hello.")
    reading, go_on, most = set(), asyncio.Event(), 0

    async def read(_path, name, *_):
        nonlocal most
        reading.add(name)
        most = max(most, len(reading))
        await go_on.wait()
        await asyncio.sleep(0.05)
        yield Chunk("Hello.")
        reading.remove(name)

    monkeypatch.setattr(ingester._reader, "read", read)
    adding = asyncio.gather(*(ingester.add_file(Home(), path, f"{n}.txt") for n in range(8)))
    await until(lambda: len(reading) >= PARSED_AT_ONCE)
    go_on.set()
    assert len(await adding) == 8 and most == PARSED_AT_ONCE
