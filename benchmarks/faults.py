"""Kills Remembot's processes and restarts its database while people talk, then counts what went wrong.

Two `remembot run` processes share a PostgreSQL that belongs to this benchmark. Answers are judged by what the
Telegram stand-in was sent, and memories by what is in LangGraph's store. The seed fixes the messages and the
faults; where in a turn each fault lands is up to the machine.
"""

import argparse
import asyncio
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import psycopg

from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from tests.harness import Shell
from tests.standins.model import Model
from tests.standins.telegram import MENTION, Telegram, user
from tests.waiting import until

REMEMBER_EVERY = 5
PATIENCE_SECONDS = 90
"""An answer is lost if nothing at all has been sent for this long."""


@dataclass(frozen=True)
class Plan:
    messages: int = 1000
    chats: int = 50
    kills: int = 20
    restarts: int = 3
    freezes: int = 0
    seed: int = 0


@dataclass
class Tally:
    lost: int = 0
    duplicated: int = 0
    reordered: int = 0
    memories_lost: int = 0
    memories_doubled: int = 0
    answered_together: int = 0
    """Messages that shared the answer to a later one."""
    jobs_interrupted: int = 0
    unprompted_exits: int = 0
    longest_freeze: int = 0
    """Seconds from a SIGSTOP until the other process had answered everything."""

    @property
    def failed(self) -> bool:
        return bool(self.lost or self.reordered or self.memories_lost or self.memories_doubled)

    def judge_chat(self, asked: Sequence[int], texts: Iterable[str]) -> None:
        """A notice in place of an answer counts as a loss, and a late duplicate as out of order too."""
        answers = [found[1].split() for text in texts if (found := re.match(r"Answer ([\d ]+)\.", text))]
        seen = [int(n) for numbers, _ in groupby(answers) for n in numbers]
        self.lost += len(set(asked) - set(seen))
        self.duplicated += sum(map(len, answers)) - len(set(seen))
        self.reordered += sum(n < max(seen[: index + 1]) for index, n in enumerate(seen))
        self.answered_together += sum(len(numbers) - 1 for numbers, _ in groupby(answers))

    def judge_memories(self, requested: Iterable[int], facts: Iterable[str]) -> None:
        kept = Counter(int(n) for fact in facts for n in re.findall(r"ticket(\d+)", fact))
        self.memories_lost = sum(not kept[n] for n in requested)
        self.memories_doubled = sum(count - 1 for count in kept.values())


class Process:
    """One `remembot run`, started again whenever it ends, as a service manager would."""

    def __init__(self, folder: Path, url: str, model: Model, telegram: Telegram) -> None:
        folder.mkdir()
        self.shell = Shell(folder, url, model)
        self.shell.env |= telegram.environment
        self.shell.log.touch()
        self.unprompted_exits = 0
        self._running: asyncio.subprocess.Process | None = None
        self._log_start = 0

    async def supervise(self) -> None:
        while True:
            self._log_start = len(self.shell.log.read_text())
            self._running = await self.shell.start("run")
            self.unprompted_exits += await self._running.wait() != -signal.SIGKILL

    def is_up(self) -> bool:
        alive = self._running is not None and self._running.returncode is None
        return alive and "Running as" in self.shell.log.read_text()[self._log_start :]

    def send(self, number: signal.Signals) -> None:
        assert self._running
        self._running.send_signal(number)

    async def kill(self) -> None:
        if (running := self._running) and running.returncode is None:
            running.kill()
            await running.wait()


class Crowd:
    """Half of the chats are groups. Each message holds its number, which the model's answer repeats."""

    def __init__(self, telegram: Telegram, plan: Plan) -> None:
        self._telegram, self._random = telegram, random.Random(plan.seed)
        people = [user(n + 1, f"Person{n}") for n in range(plan.chats)]
        self._speakers = [(p, telegram.group() if p["id"] % 2 else telegram.private(p)) for p in people]
        self.asked: dict[Any, list[int]] = {chat: [] for _, chat in self._speakers}
        self.said = 0

    def talk(self, up_to: int) -> None:
        for n in range(self.said, up_to):
            person, chat = self._random.choice(self._speakers)
            text = f"How is ticket{n} going?" if n % REMEMBER_EVERY else f"Remember that I own ticket{n}"
            chat.say(person, f"{MENTION} {text}" if chat.id < 0 else text)
            self.asked[chat].append(n)
        self.said = up_to

    @property
    def posts(self) -> int:
        return sum(len(chat.posts) for chat in self.asked)

    def judge(self) -> Tally:
        tally = Tally()
        for chat, asked in self.asked.items():
            tally.judge_chat(asked, chat.texts)
        return tally

    async def wait_until_unanswered(self, at_most: int) -> None:
        posts, since = self.posts, time.monotonic()
        while self.judge().lost > at_most and time.monotonic() - since < PATIENCE_SECONDS:
            await asyncio.sleep(0.02)
            if self.posts != posts:
                posts, since = self.posts, time.monotonic()


async def answer(body: dict[str, Any]) -> str:
    """Names the messages that the model is asked to reply to, and none that it is merely shown."""
    asked = str(body["messages"][-1]["content"]).rpartition("[For the sender it is now")[2]
    numbers = " ".join(re.findall(r"ticket(\d+)", asked))
    await asyncio.sleep(random.Random(numbers).uniform(0, 0.4))
    return f"Answer {numbers}."


async def query(url: str, statement: str) -> list[Any]:
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as conn:
        return [row[0] for row in await (await conn.execute(statement)).fetchall()]


async def restart_database(folder: Path, url: str, how: signal.Signals) -> None:
    """`embedded_database` starts it again."""
    started = "select pg_postmaster_start_time()"
    before = await query(url, started)

    async def is_back() -> bool:
        with suppress(psycopg.OperationalError):
            return await query(url, started) != before
        return False

    os.kill(int((folder / "postgres/cluster/postmaster.pid").read_text().split()[0]), how)
    await until(is_back, "the database to come back", PATIENCE_SECONDS)


async def freeze(process: Process, crowd: Crowd) -> float:
    began = time.monotonic()
    process.send(signal.SIGSTOP)
    await crowd.wait_until_unanswered(0)
    process.send(signal.SIGCONT)
    return time.monotonic() - began


async def run(plan: Plan, folder: Path) -> Tally:
    dice = random.Random(plan.seed)
    faults = ["kill"] * plan.kills + ["restart"] * plan.restarts + ["freeze"] * plan.freezes
    dice.shuffle(faults)
    stops = [signal.SIGQUIT, signal.SIGINT] * plan.restarts  # as in a crash, and cleanly
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(embedded_database(folder))
        await migrate(url)
        model, telegram = (
            await stack.enter_async_context(Model()),
            await stack.enter_async_context(Telegram()),
        )
        model.answer, crowd = answer, Crowd(telegram, plan)
        processes = [Process(folder / name, url, model, telegram) for name in ("one", "two")]
        for process in processes:
            stack.push_async_callback(process.kill)
            stack.callback(asyncio.create_task(process.supervise()).cancel)

        longest_freeze = 0.0
        for index, fault in enumerate(faults, 1):
            victim, before = dice.choice(processes), crowd.said
            for process in processes if fault == "freeze" else [victim]:
                await until(process.is_up, "a process to start", 2 * PATIENCE_SECONDS)
            crowd.talk(plan.messages * index // len(faults))
            # Strike while this round's messages are being answered.
            await crowd.wait_until_unanswered(int((crowd.said - before) * dice.uniform(0.5, 0.9)))
            await asyncio.sleep(dice.uniform(0, 0.05))
            if fault == "kill":
                await victim.kill()
            elif fault == "restart":
                await restart_database(folder, url, stops.pop(0))
            else:
                longest_freeze = max(longest_freeze, await freeze(victim, crowd))
        crowd.talk(plan.messages)
        await crowd.wait_until_unanswered(0)

        async def nothing_is_owed() -> bool:  # a duplicate may be still to come
            return not await query(url, "select id from requests")

        with suppress(AssertionError):
            await until(nothing_is_owed)
        tally = crowd.judge()
        facts = await query(url, "select value ->> 'text' from store where prefix like '%.facts'")
        tally.judge_memories(range(0, plan.messages, REMEMBER_EVERY), facts)
        logs = "".join(process.shell.log.read_text() for process in processes)
        tally.jobs_interrupted = sum(map(int, re.findall(r"Its (\d+) jobs are back", logs)))
        tally.unprompted_exits = sum(process.unprompted_exits for process in processes)
        tally.longest_freeze = round(longest_freeze)
        return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in vars(Plan()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    plan, began = Plan(**vars(parser.parse_args())), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        tally = asyncio.run(run(plan, Path(folder)))
    for name, value in (vars(plan) | vars(tally) | {"seconds": round(time.monotonic() - began)}).items():
        print(f"{name.replace('_', ' '):<18}{value:>6}")
    return int(tally.failed)


if __name__ == "__main__":
    sys.exit(main())
