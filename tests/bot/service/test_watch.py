"""Owners are told of a lasting failure and of its end, once each, whatever the processes do."""

import asyncio
import json
import re

import pytest

from remembot.base.condition import Condition
from remembot.models import chat, embedder
from remembot.models.errors import ModelError
from remembot.service import monitor, responder
from remembot.service.watch import alerts, lookout
from tests.harness import ANA, BEN
from tests.probing import addresses, scrape
from tests.standins.model import Status
from tests.waiting import until


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(monitor, "REPORT_SECONDS", 0.05)
    monkeypatch.setattr(lookout, "PROBE_SECONDS", 0.05)
    monkeypatch.setattr(embedder, "FIRST_PAUSE", 0.05)
    monkeypatch.setattr(embedder, "LONGEST_PAUSE", 0.05)
    monkeypatch.setattr(chat, "RETRY_PAUSES", ())
    for name, seconds in (("REVIEW", 0.05), ("PATIENCE", 0.3), ("SETTLING", 0.2)):
        monkeypatch.setattr(alerts, f"{name}_SECONDS", seconds)


async def state_of(bot, name):
    status = await bot.installation.status.read(bot.conn)
    return next((each for each in status.dependencies if each.name == name), None)


async def becomes(bot, name, state):
    async def reached():
        found = await state_of(bot, name)
        return found and found.state == state and found

    return await until(reached, f"{name} to be {state}")


async def test_an_outage_on_a_quiet_bot_is_told_once_through_a_restart_and_so_is_its_end(stopped_bot, model):
    bot = stopped_bot
    await bot.start(embedder=f"{model.url}#embed")
    owner = bot.telegram.private(ANA)
    await owner.ask(ANA, await bot.access.issue_claim_code(bot.conn))  # all that she ever writes
    (address,) = await addresses(bot.conn)
    before = await scrape(address)
    model.status = 500
    await bot.tell(BEN, "My dentist is Okonkwo")
    await until(lambda: owner.texts[1:], "the alert")
    assert re.findall(r"(Embedder|Model): .*HTTP 500: the server failed. See its log", owner.texts[1]) == [
        "Embedder",
        "Model",
    ]
    during = await scrape(address)
    assert [during["remembot_dependency_up", name] for name in ("model", "embedder", "budget")] == [0, 0, 1]
    assert any(key[0] == "remembot_dependency_problem" and "HTTP 500" in str(key) for key in during)
    for key, growth in (
        (("remembot_failed_turns_total", "unreachable"), 1),
        (("remembot_turn_seconds_count",), 0),
    ):
        assert during[key] - before[key] == growth

    await bot.stop()
    calls = len(model.calls)
    await bot.start(embedder="Xenova/all-MiniLM-L6-v2")
    await until(lambda: owner.texts[2:], "word of the embedder")
    assert len(model.calls) > calls and (await state_of(bot, "model")).failing
    model.status = 200
    await until(lambda: owner.texts[3:], "word of the model")
    await bot.idle()
    assert owner.texts[2:] == ["Working again: embedder.", "Working again: model."]
    assert len(bot.telegram.private(BEN).texts) == 1


async def test_several_processes_make_one_state_and_one_alert(stopped_bot, monkeypatch):
    bot = stopped_bot
    await bot.start(owners="telegram:1")
    bot.model.answer = lambda body: (
        Status(400, "gemma does not support tools") if "tools" in body else "Fine."
    )
    await bot.tell(ANA, "Hello")

    async def warned():
        return "it is offered no tools" in str((await becomes(bot, "model", "ok")).warnings)

    await until(warned)
    with monkeypatch.context() as patch:
        patch.setattr(responder, "_MOST_FAILURES", 0)
        await bot.tell(BEN, "My dentist is Okonkwo")
    assert "set aside" in (await becomes(bot, "replies", "failing")).summary
    assert await bot.rows("select reason from failed_turns") == [("set_aside",)]
    await until(lambda: bot.value("select count(*) from troubles where since < now() - interval '0.4 s'"))
    assert len(bot.telegram.private(ANA).texts) == 1, "one failure and then silence is no outage"
    await bot.forget(BEN, "all")
    assert await bot.rows("select from failed_turns") == []

    elsewhere = {"name": "model", "state": "failing", "summary": "No route.", "seen_at": 2e10}
    await bot.conn.execute(
        "insert into processes values (gen_random_uuid(), 'far', 7, '{worker}', '', now(), now() + '1 hour', '{}', %s)",
        [json.dumps([elsewhere])],
    )
    assert "Process 7 on far" in (await state_of(bot, "model")).warnings[-1]

    async def review():
        async with bot.installation.pool.connection() as conn:
            await alerts.Alerts(bot.installation.status, bot.access).review(conn)

    await asyncio.gather(*(review() for _ in range(5)))
    await until(lambda: bot.value("select count(*) from troubles where told"))
    await bot.idle()
    assert sum("No route." in text for text in bot.telegram.private(ANA).texts) == 1
    await bot.conn.execute("update processes set seen_at = now() - interval '1 minute' where host = 'far'")
    assert (await state_of(bot, "model")).state == "ok"


async def test_a_probe_that_passes_while_real_requests_fail_is_not_believed_again():
    condition = Condition()

    async def small_request():
        condition.worked()

    for believed in (True, False):
        condition.failed("too large; shrink it")
        await condition.probe(small_request, ModelError)
        assert condition.report("model", "").failing != believed
