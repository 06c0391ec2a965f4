"""Health checks, metrics and logs."""

import asyncio
import json
import logging
import socket

import psycopg
import pytest
from aiohttp import web
from procrastinate.worker import Worker

from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot.base.logs import JsonFormatter
from remembot.jobs import watch
from remembot.service import background, monitor
from remembot.service.processes import list_processes
from remembot_adapters.discord import receiver
from remembot_adapters.telegram import client, poller
from remembot_adapters.web.site import open_server
from tests.harness import ANA, Gate
from tests.probing import addresses, becomes, get, scrape
from tests.waiting import until


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(monitor, "REPORT_SECONDS", 0.05)
    monkeypatch.setattr(monitor, "_PROBE_SECONDS", 1)


def failing(parts):
    return [name for name, part in parts.items() if not part["ok"]]


async def test_a_process_reports_itself_until_it_stops(bot):
    (address,) = await addresses(bot.conn)
    await becomes(f"{address}/readyz", 200)

    async def polling():
        (process,) = await list_processes(bot.conn)
        return process.parts["telegram"].state == "polling" and process

    process = await until(polling)
    assert process.alive and process.roles == ["gateway", "scheduler", "worker"]
    await bot.stop()
    assert await list_processes(bot.conn) == []


async def test_a_poll_that_never_returns_is_unhealthy_and_is_given_up(stopped_bot, telegram, monkeypatch):
    monkeypatch.setattr(poller, "STUCK_SECONDS", 0.5)
    monkeypatch.setattr(client, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(client, "_CONNECT_SECONDS", 0.3)
    await stopped_bot.start()
    (address,) = await addresses(stopped_bot.conn)
    with telegram.stalling("getUpdates"):
        assert failing(await becomes(f"{address}/healthz", 503)) == ["telegram"]
        stuck = telegram._gates["getUpdates"]
        telegram._gates["getUpdates"] = released = asyncio.Event()
        released.set()  # Only new polls get through.
        assert await stopped_bot.tell(ANA, "Hello") and not stuck.is_set()
    await becomes(f"{address}/healthz", 200)


async def test_a_dead_gateway_is_unhealthy(discord_bot, discord, monkeypatch):
    monkeypatch.setattr(receiver, "RECONNECT_SECONDS", 0.1)
    (address,) = await addresses(discord_bot.conn)
    await becomes(f"{address}/readyz", 200)
    discord.resumable = False  # A new session takes five seconds.
    await discord.close_gateway(4000)
    assert failing(await becomes(f"{address}/healthz", 503)) == ["discord"]


async def test_a_worker_that_takes_no_job_is_unhealthy_but_a_slow_one_is_not(stopped_bot, model, monkeypatch):
    monkeypatch.setattr(watch, "PICK_UP_SECONDS", 0.5)
    model.answer = gate = Gate()
    await stopped_bot.start()
    (address,) = await addresses(stopped_bot.conn)
    chat = stopped_bot.telegram.private(ANA)
    chat.say(ANA, "one")
    await gate.reached()
    chat.say(ANA, "two")
    await asyncio.sleep(1)  # Twice the patience.
    await becomes(f"{address}/healthz", 200)
    gate.open()
    await stopped_bot.idle()
    await stopped_bot.stop()

    monkeypatch.setattr(Worker, "_fetch_and_process_jobs", lambda _: asyncio.sleep(0))
    await stopped_bot.start(roles=["gateway", "worker"])
    (address,) = await addresses(stopped_bot.conn)
    chat.say(ANA, "three")
    await until(lambda: _fails(address, "telegram worker"))


async def _fails(address, part):
    status, text = await get(f"{address}/healthz")
    return status == 503 and part in failing(json.loads(text)["parts"])


async def test_a_stuck_scheduler_is_unhealthy(stopped_bot, monkeypatch):
    ticks = []

    async def hang_after_one(_conn, _idle):
        ticks.append(1)
        await asyncio.sleep(3600 * (len(ticks) > 1))
        return []

    monkeypatch.setattr(watch, "_TICK_SECONDS", 0.1)
    monkeypatch.setattr(background, "due_chats", hang_after_one)
    await stopped_bot.start(consolidate_every=0.1)
    (address,) = await addresses(stopped_bot.conn)
    await until(lambda: _fails(address, "scheduler"))


async def test_without_the_database_it_is_healthy_but_not_ready(bot, postgres):
    (address,) = await addresses(bot.conn)
    await becomes(f"{address}/readyz", 200)
    name, own = bot.conn.info.dbname, bot.conn.info.backend_pid
    async with await psycopg.AsyncConnection.connect(postgres, autocommit=True) as admin:
        await admin.execute(f"alter database {name} allow_connections false")
        query = "select pg_terminate_backend(pid) from pg_stat_activity where datname = %s and pid <> %s"
        await admin.execute(query, [name, own])
        assert failing(await becomes(f"{address}/readyz", 503)) == ["database"]
        assert (await get(f"{address}/healthz"))[0] == 200
        assert (await scrape(address))["remembot_up", "database"] == 0
        await admin.execute(f"alter database {name} allow_connections true")
    await becomes(f"{address}/readyz", 200)
    assert await bot.tell(ANA, "Hello")


def test_an_outage_is_not_held_against_a_part():
    watcher = monitor.Monitor(pool=None)
    watcher.pulses["part"] = Pulse("waiting", within=0)
    assert not watcher.healthy
    watcher.pulses["part"].beat("waiting", within=60)
    watcher.pulses["part"]._at -= 100
    assert not watcher.healthy
    watcher.database = monitor.Health(False, "unreachable")
    assert watcher.healthy and not watcher.ready


async def test_metrics_count_what_happened_and_name_nobody(bot, model):
    (address,) = await addresses(bot.conn)
    before = await scrape(address)
    await bot.tell(ANA, "/remember My doctor is zorblak")
    model.answer = gate = Gate()
    chat = bot.telegram.private(ANA)
    chat.say(ANA, "Who is my doctor?", date=int((await bot.value("select now()")).timestamp()) - 30)
    await gate.reached()
    chat.say(ANA, "Hello")
    await bot.telegram.all_confirmed()
    busy = await scrape(address)
    assert [busy["remembot_queue_depth", "reply", state] for state in ("running", "waiting")] == [1, 1]
    assert busy["remembot_queue_age_seconds",] >= 29
    gate.open()
    await bot.idle()
    logging.getLogger("remembot.service.responder").error("A failure")
    after = await scrape(address)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["remembot_turn_seconds_count",] == grown["remembot_recall_seconds_count", "memory"] == 2
    assert (
        grown["remembot_memory_hits_total",] == grown["remembot_errors_total", "error", "remembot.work"] == 1
    )
    assert grown["remembot_tokens_total",] > 0 and grown["remembot_table_bytes", "messages"] > 0
    assert after["remembot_queue_age_seconds",] == 0 < after["remembot_database_bytes",]
    assert not any(word in str(after) for word in ("zorblak", "telegram:", "Ana"))


async def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetupError) as caught:
        async with open_server(web.Application(), *taken.getsockname()):
            pass
    assert "already in use" in str(caught.value) and "REMEMBOT_HTTP_PORT" in str(caught.value)


def test_a_json_log_is_one_line_and_as_discreet():
    error = ValueError("zorblak")
    record = logging.LogRecord("x", 40, "", 0, "key\n%s", ('sk-"12345678',), (ValueError, error, None))
    line = JsonFormatter(['sk-"12345678']).format(record)
    entry = json.loads(line)
    assert "\n" not in line and entry.pop("time").endswith("+00:00")
    assert entry == {
        "level": "ERROR",
        "logger": "x",
        "message": "key\n[secret]",
        "exception": "builtins.ValueError",
    }
