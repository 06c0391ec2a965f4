"""Reading a channel's past."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from remembot.jobs import queue
from remembot_adapters.discord.sender import DiscordSender
from tests.standins.discord import FORUM, PRIVATE_THREAD, PUBLIC_THREAD, Channel, snowflake
from tests.waiting import until


def thread_of(parent, name="old", kind=PUBLIC_THREAD, archived=1):
    when = archived and (datetime.now(UTC) - timedelta(archived)).isoformat()
    return Channel(parent.discord, name, kind, parent, id=snowflake(archived + 1), archived_at=when or None)


async def stored(server):
    return {text for (text,) in await server.bot.rows("select text from messages where author_id > 0")}


@pytest.fixture
def pages(monkeypatch):
    """Holds each page that was fetched until it is let through."""
    past, waiting = DiscordSender.past, asyncio.Queue()

    async def held(*arguments):
        page = await past(*arguments)
        waiting.put_nowait(go_on := asyncio.Event())
        await go_on.wait()
        return page

    monkeypatch.setattr(DiscordSender, "past", held)
    return waiting


async def test_the_past_of_a_channel_and_its_public_threads_is_shared_and_can_be_erased(server):
    ana, ben, channel = server.ana, server.ben, server.random
    fix = channel.said_earlier(ben, "Error E42 is fixed by zorblak", 5)
    channel.said_earlier(ana, "That worked", 4, reply_to=fix)
    channel.said_earlier(ben, "too old", 40)
    channel.said_earlier(ben, "/remember a command")
    channel.said_earlier(server.discord.person("CI", bot=True), "a bot's")
    thread_of(channel).said_earlier(ben, "archived", 1.5)
    thread_of(channel, archived=0).said_earlier(ben, "active", 0.5)
    thread_of(channel, kind=PRIVATE_THREAD, archived=0).said_earlier(ben, "private", 0.5)
    await server.admin("listen on", channel)
    await server.say(ana, "Error E42 also needs quindrel", channel)
    await server.admin("share on", channel)
    assert "Say how many days" in (await server.admin("backfill 0", channel)).text
    assert "anywhere on this server" in (await server.admin("backfill 30", channel)).text
    assert "(5 messages)" in channel.texts[-1] and not server.bot.model.calls
    assert await stored(server) == {
        fix.text,
        "That worked",
        "archived",
        "active",
        "Error E42 also needs quindrel",
    }
    assert await server.bot.value("select count(reply_to) from messages") == 1
    prompt = await server.prompt(ana, "How do I fix error E42?", server.general)
    assert "zorblak" in prompt and "quindrel" in prompt
    await server.forget(ben, "zorblak")
    await server.admin("backfill 30 days", channel)
    assert await server.bot.tables_holding("zorblak") == []


async def test_a_forum_is_told_first_and_what_is_not_shared_stays_where_it_was_said(server):
    forum = await server.discord.add_channel("help", FORUM)
    post = thread_of(forum, "Error E42")
    post.said_earlier(server.ben, "Set zorblak", id=post.id)
    rules = (await server.post(server.mod, forum, "Rules", "Be kind")).channel
    server.discord.refuse(f"POST /channels/{forum.id}/threads", 403, 50013)
    await server.admin("backfill 30", rules)
    assert await stored(server) == set()
    await server.admin("backfill 30", rules)
    assert "only where it was said" in forum.threads[-1].history()[0]["content"]
    assert await stored(server) == {"Error E42\n\nSet zorblak", "Rules\n\nBe kind"}
    await server.admin("share on", rules)
    assert "zorblak" not in await server.prompt(server.ana, "How do I fix error E42?", server.general)


async def test_people_who_opted_out_or_erased_are_skipped(server):
    names = ["off", "off for a while", "erased", "erased all", "stays"]
    people = {name: server.discord.person(name) for name in names}
    for name, person in people.items():
        server.general.said_earlier(person, name)
    for name, line in [(names[0], "/memory off"), (names[1], "/memory off"), (names[1], "/memory on")]:
        await server.command(people[name], line)
    await server.command(people["erased"], "/forget something never heard")
    await server.command(people["erased all"], "/remember I like tea")
    await server.forget(people["erased all"], "all")
    await server.admin("backfill 7", server.general)
    assert await stored(server) == {"stays"} and "opted out or erased: 4" in server.general.texts[-1]


async def test_it_shows_progress_and_goes_on_after_a_restart_and_an_outage(server, pages, monkeypatch):
    monkeypatch.setattr(queue, "FIRST_RETRY_SECONDS", 0)
    channel = server.general
    said = [channel.said_earlier(server.ben, f"line {n}", 2 - n / 1000) for n in range(250)]
    await server.mod.slash("channel", "backfill 7", channel)
    first = await pages.get()
    assert "about to read" in channel.texts[0]
    await said[-1].delete()
    await server.heard()
    first.set()
    (await pages.get()).set()
    await pages.get()
    await channel.shows("100 messages")
    await server.ana.ask("Are you there?", channel)
    await channel.shows("Fine.")
    await server.bot.stop()
    server.discord.refuse("GET /channels/.*/messages", 429, after=1, retry_after=0.01)
    await server.bot.start()
    for _ in range(2):
        (await pages.get()).set()
    await channel.shows("I have read the past (249 messages)")
    assert await stored(server) == {message.text for message in said[:-1]} | {"Are you there?"}
    assert not [text for text in channel.texts if "to go" in text]


async def test_an_admin_can_stop_it(server, pages):
    channel = server.general
    for n in range(150):
        channel.said_earlier(server.ben, f"line {n}")
    await server.mod.slash("channel", "backfill 7", channel)
    first = await pages.get()
    await (await server.mod.slash("channel", "backfill stop", channel)).answer("no further")
    first.set()
    await until(lambda: "I stopped reading the past (100 messages)" in channel.texts[-1])
