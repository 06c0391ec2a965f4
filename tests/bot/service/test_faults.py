"""What people see when the platform, the database or the bot itself fails."""

import asyncio
import time

import psycopg
import pytest

from remembot.agent.graph import Agent
from remembot.jobs import presence, queue, requests
from remembot.service import delivery, intake
from remembot_adapters.shared.streaming import Pace
from remembot_adapters.telegram import sender
from tests.harness import ANA, Gate, parrot
from tests.waiting import until

CUT_ALL = """
    select count(pg_terminate_backend(pid)) from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid()
"""


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    monkeypatch.setattr(presence, "HEARTBEAT_SECONDS", 0.1)
    monkeypatch.setattr(presence, "RECONNECT_SECONDS", 0)
    monkeypatch.setattr(queue, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(queue, "FIRST_RETRY_SECONDS", 0.0001)
    monkeypatch.setattr(sender, "GROUP_PACE", Pace(0, 5, 0, 0.5))


def first_lines(chat):
    return [text.split("\n")[0] for text in chat.texts]


def streaming(monkeypatch):
    """Has the next turn show half an answer, and returns a future for that turn."""
    reply, started = Agent.reply, asyncio.Future()

    async def half_first(agent, turn):
        if not started.done():
            turn.on_text("Half")
            started.set_result(turn)
        return await reply(agent, turn)

    monkeypatch.setattr(Agent, "reply", half_first)
    return started


def freeze_and_be_replaced(bot):
    """Stops the whole loop, as SIGSTOP would, while another worker answers everything."""
    with psycopg.connect(bot.settings["database_url"], autocommit=True) as conn:
        conn.execute(
            "delete from requests; delete from procrastinate_jobs; delete from procrastinate_workers"
        )
    time.sleep(1.1)


async def short_lease(monkeypatch, bot):
    monkeypatch.setattr(presence, "GONE_SECONDS", 1)
    since = await bot.value("select now()")
    await until(
        lambda: bot.value(
            "select min(last_heartbeat) > %s + interval '0.1s' from procrastinate_workers", since
        )
    )


async def test_a_platform_outage_of_any_length_sets_nothing_aside(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = parrot("one1", "two2")
    bot.telegram.refuse(502, "Bad Gateway", times=12)
    chat.say(ANA, "one1")
    await until(lambda: bot.model.calls)
    await bot.tell(ANA, "two2")
    assert first_lines(chat) == ["Heard: one1", "Heard: one1 two2"] and len(bot.model.calls) == 2


async def test_a_message_that_always_fails_or_kills_is_set_aside_and_its_chat_goes_on(bot, monkeypatch):
    reply, tried = Agent.reply, []

    async def choke(agent, turn):
        tried.append(turn.text)
        if "fails" in turn.text:
            raise ValueError
        return await reply(agent, turn)

    monkeypatch.setattr(Agent, "reply", choke)
    chat, bot.model.answer = bot.telegram.private(ANA), (gate := Gate())
    chat.say(ANA, "first")
    await gate.reached()
    for text in ("shared its turn", "fails", "/help", "with it", "kills", "was beside it", "last"):
        chat.say(ANA, text)
    await bot.telegram.all_confirmed()
    for text, crashes in (("kills", 5), ("was beside it", 3)):
        await bot.conn.execute(
            "update procrastinate_jobs set attempts = 1, args = args || jsonb_build_object('crashes', %s)"
            " where (args -> 'id')::int = (select id from messages where text = %s)",
            [crashes, text],
        )
    gate.open()
    await bot.idle()
    shown = [text[:5] for text in chat.texts if "/forget" not in text]
    assert shown == ["Fine.", "Fine.", "Somet", "Fine.", "Somet", "Fine.", "Fine."]
    assert tried[:5] == ["first", "shared its turn\nfails", "shared its turn", "fails", "fails"]
    assert tried[5:] == ["with it", "was beside it", "last"]


async def test_a_message_that_cannot_be_stored_gets_a_notice_and_holds_up_nothing(bot, monkeypatch, caplog):
    monkeypatch.setattr(intake, "RETRY_SECONDS", 0)
    await bot.conn.execute("alter table messages add check (text not like '%zorblak%')")
    chat = bot.telegram.private(ANA)
    chat.say(ANA, "zorblak")
    chat.say(ANA, "Hello")
    await until(lambda: len(chat.texts) == 2)
    assert sorted(text[:5] for text in chat.texts) == ["Fine.", "Somet"]
    assert caplog.text.count("Could not store a message") == 3


async def test_a_database_that_is_read_only_for_a_while_loses_no_message(bot, caplog):
    async def set_read_only(state):
        await bot.conn.execute(
            f"alter database {bot.conn.info.dbname} set default_transaction_read_only = {state}"
        )

    chat = bot.telegram.private(ANA)
    await bot.tell(ANA, "Hello")
    await set_read_only("on")
    await bot.value(CUT_ALL)
    chat.say(ANA, "Are you there?")
    await until(lambda: caplog.text.count("unavailable (ReadOnlySqlTransaction)") > 3)
    assert bot.telegram.unconfirmed
    await set_read_only("off")
    await bot.idle()
    assert first_lines(chat) == ["Fine.", "Fine."]


async def test_connections_cut_before_the_save_and_after_the_send_double_nothing(bot, monkeypatch):
    chat, complete, cuts = bot.telegram.private(ANA), requests.complete, []

    async def cut_first(conn, *arguments):
        if len(cuts) < 2:
            cuts.append(await bot.value("select pg_terminate_backend(%s, 5000)", conn.info.backend_pid))
            await bot.value(CUT_ALL)
        return await complete(conn, *arguments)

    monkeypatch.setattr(requests, "complete", cut_first)
    bot.model.answer = gate = Gate()
    chat.say(ANA, "Remember that my doctor is zorblak")
    await gate.reached()
    await bot.value(CUT_ALL)
    gate.open()
    await bot.idle()
    assert first_lines(chat) == ["Fine."] and len(cuts) == 2
    assert await bot.rows("select (select count(*) from store), (select count(*) from messages)") == [(1, 2)]


async def test_a_shutdown_lets_a_send_end_and_the_next_start_finishes_a_half_streamed_answer(
    stopped_bot, monkeypatch
):
    work = queue.Queue.work
    monkeypatch.setattr(queue.Queue, "work", lambda *a, **options: work(*a, **options | {"grace_seconds": 0}))
    bot, started = stopped_bot, streaming(monkeypatch)
    await bot.start()
    group, private, gate = bot.telegram.group(), bot.telegram.private(ANA), Gate()
    bot.model.answer = gate
    bot.address(group, ANA, "A long one, please")
    await started
    await gate.reached()
    await until(lambda: bot.value("select posted <> '{}' from requests"))
    with bot.telegram.stalling("sendMessage"):
        private.say(ANA, "/help")
        await until(lambda: len(bot.telegram.called("sendMessage")) == 2)
        stopping = asyncio.create_task(bot.stop())
        await until(lambda: bot.value("select count(*) from procrastinate_jobs where attempts = 1"))
    await stopping
    assert await bot.value("select count(*) from requests") == 1
    gate.open()
    await bot.start()
    await bot.idle()
    assert first_lines(group) == ["Fine."] and group.posts[0].earlier_texts[0].startswith("Half")
    assert len(bot.telegram.called("sendMessage")) == 2


async def test_a_worker_that_wakes_up_late_sends_no_reply_and_touches_no_preview(bot, monkeypatch, caplog):
    await short_lease(monkeypatch, bot)
    group, private, started = bot.telegram.group(), bot.telegram.private(ANA), streaming(monkeypatch)
    bot.model.answer = gate = Gate()
    bot.address(group, ANA, "A long one, please")
    await gate.reached()
    await until(lambda: bot.value("select posted <> '{}' from requests"))
    bot.telegram.refuse(429, "Too Many Requests", methods=["sendMessage"], retry_after=3)
    private.say(ANA, "/help")
    await until(lambda: len(bot.telegram.called("sendMessage")) == 2)
    # Right after one preview, the next is sure to be waiting out its pause when the freeze comes.
    started.result().on_text("Half and")
    edits = len(await until(lambda: bot.telegram.called("editMessageText")))
    started.result().on_text("Half and more")

    freeze_and_be_replaced(bot)
    gate.open()
    await until(lambda: caplog.text.count("went to another worker") == 2)
    assert private.texts == [] and len(group.texts) == 1
    assert len(bot.telegram.called("editMessageText")) == edits
    assert "Fine." in await bot.tell(ANA, "Are you back?")


async def test_a_worker_that_was_only_slow_keeps_its_job(bot, monkeypatch):
    await short_lease(monkeypatch, bot)
    chat, bot.model.answer = bot.telegram.private(ANA), (gate := Gate())
    chat.say(ANA, "hello")
    await gate.reached()
    time.sleep(1.1)  # noqa: ASYNC251
    gate.open()
    await bot.idle()
    assert first_lines(chat) == ["Fine."] and len(bot.model.calls) == 1


async def test_a_reply_erased_while_it_waits_out_a_429_is_written_afresh(bot, monkeypatch):
    monkeypatch.setattr(delivery, "RECHECK_SECONDS", 0.1)
    group, private = bot.telegram.group(), bot.telegram.private(ANA)
    await bot.tell(ANA, "/remember my doctor is zorblak", group)
    bot.model.answer = parrot("zorblak")
    monkeypatch.setattr(sender, "GROUP_PACE", Pace(60, 60, 60, 60))
    bot.telegram.refuse(429, "Too Many Requests", retry_after=2)
    bot.address(group, ANA, "Who is my doctor?")
    await until(lambda: "Heard: zorblak" in bot.telegram.called("sendMessage")[-1]["text"])
    private.say(ANA, "/forget zorblak")
    private.say(ANA, "/yes")
    await bot.idle()
    assert first_lines(group)[1:] == ["Heard:"]
