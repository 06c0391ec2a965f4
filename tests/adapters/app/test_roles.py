"""Several processes that share only PostgreSQL."""

import asyncio
import itertools
import json
import signal
import time
from contextlib import suppress

import psycopg
import pytest

from remembot.base.contract import Limit
from remembot.db import election
from remembot.db.pool import open_pool
from remembot.service.peers import DatabasePeers, tidy_paces
from remembot.service.processes import list_processes
from remembot_adapters.cli import main
from remembot_adapters.telegram import pacer as pacing
from tests.probing import addresses, answers, becomes, echo
from tests.standins.telegram import user
from tests.waiting import until


@pytest.fixture
async def conn(database_url):
    async with await psycopg.AsyncConnection.connect(database_url, autocommit=True) as conn:
        yield conn


@pytest.fixture
async def pool(database_url):
    async with open_pool(database_url, 4) as pool:
        yield pool


async def test_a_rolling_restart_under_load_loses_repeats_and_reorders_nothing(shell, telegram, model, conn):
    model.answer = echo
    people = [user(number, f"Person {number}") for number in range(1, 5)]
    sent = []

    async def start(*roles):
        process = await shell.start("run", *roles, **telegram.environment, REMEMBOT_LOG_JSON="on")

        async def address():
            assert process.returncode is None, shell.log.read_text()
            return next(
                (each.address for each in await list_processes(conn) if each.pid == process.pid), None
            )

        url = await until(address, "a process to start", 120)
        return process, await becomes(f"{url}/readyz", 200)

    async def chatter():
        for number in itertools.count():
            sent.append(f"Re {number}")
            for person in people:
                telegram.private(person).say(person, f"number {number}")
            await asyncio.sleep(0.5)

    async def answered(count):
        await until(lambda: all(len(answers(telegram.private(person))) >= count for person in people))

    old = await asyncio.gather(
        start("--role", "gateway"), start("--role", "worker"), start("--role", "worker,scheduler")
    )
    assert [sorted(set(parts) - {"database", "background worker"}) for _, parts in old] == [
        ["telegram"],
        ["telegram worker"],
        ["scheduler", "telegram worker"],
    ]
    talking = asyncio.create_task(chatter())
    _, parts = await start("--role", "gateway", "--role", "worker")
    assert parts["telegram"] == {"ok": True, "state": "standing by"}
    for process, _ in old:
        process.send_signal(signal.SIGTERM)
        assert await process.wait() == 0
        await answered(len(sent) + 1)
    talking.cancel()
    await answered(len(sent))
    await addresses(conn, 1)
    assert [answers(telegram.private(person)) for person in people] == [sent] * len(people)
    entries = [json.loads(line) for line in shell.log.read_text().splitlines() if "No owner yet" not in line]
    assert entries and not [entry for entry in entries if entry["level"] == "ERROR"]


async def test_a_frozen_leader_is_replaced_and_stops_when_it_wakes(database_url, monkeypatch):
    monkeypatch.setattr(election, "LEASE_SECONDS", 1.0)
    events = []

    async def candidate(name, freeze=False):
        async def work():
            events.append(f"{name} leads")
            try:
                while freeze and "second leads" not in events and time.monotonic() < deadline:
                    time.sleep(0.01)  # noqa: ASYNC251
                await asyncio.Event().wait()
            finally:
                events.append(f"{name} stops")

        await election.lead(database_url, "poller", work, lambda: waiting.add(name))

    async def first():
        leading = asyncio.create_task(candidate("first", freeze=True))
        try:
            await until(lambda: events.count("first leads") == 2)
        finally:
            leading.cancel()

    waiting, deadline = set(), time.monotonic() + 30
    frozen = asyncio.create_task(asyncio.to_thread(asyncio.run, first()))
    await until(lambda: events)
    second = asyncio.create_task(candidate("second"))
    await until(lambda: "first" in waiting)
    second.cancel()
    with suppress(asyncio.CancelledError):
        await second
    await frozen
    assert events[:5] == ["first leads", "second leads", "first stops", "second stops", "first leads"]


async def test_bookings_from_anywhere_keep_one_limit(pool, conn):
    peers = [DatabasePeers(pool, "telegram") for _ in range(2)]
    whole = Limit("bot", 3, 100, queues=True)
    answers = await asyncio.gather(*(each.book([whole]) for each in peers * 4))
    assert sorted(round(wait, -2) for _, wait in answers) == [0, 0, 0, 100, 100, 100, 200, 200]
    booked, wait = await peers[0].book([Limit("chat", 1, 50), Limit("bot", 3, 100)])
    assert not booked and wait > 100
    await tidy_paces(conn)
    assert await (await conn.execute("select key, cardinality(calls) from paces")).fetchall() == [
        ("telegram:bot", 8)
    ]


@pytest.mark.parametrize("enabled", [True, False])
async def test_workers_share_a_chats_pace_unless_limits_are_off(pool, conn, monkeypatch, enabled):
    monkeypatch.setattr(pacing, "_PER_CHAT", (3, 100.0))
    first, second = pacers = [pacing.Pacer(enabled=enabled) for _ in range(2)]
    for pacer in pacers:
        pacer.share(DatabasePeers(pool, "telegram"))
    for _ in range(3):
        await first.take(1)
    assert await second.take_spare(1) != enabled
    taking = asyncio.create_task(second.take(1))
    await second.take(2)
    await asyncio.wait([taking], timeout=0.2)
    assert taking.cancel() == enabled
    assert await (await conn.execute("select count(*) > 0 from paces")).fetchone() == (enabled,)


def test_an_unknown_role_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--role", "worker,boss"])
    assert "gateway, worker, scheduler" in capsys.readouterr().err
