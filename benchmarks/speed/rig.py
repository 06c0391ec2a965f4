"""One bot as a process of its own, with its own PostgreSQL, between stand-ins that answer at once."""

import asyncio
import json
import os
import random
import sys
import tempfile
import time
from collections import defaultdict, deque
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psutil
import psycopg

from remembot.db.embedded import embedded_database
from remembot.db.pool import fetch_value
from tests.standins.model import Model
from tests.standins.telegram import Telegram, user
from tests.waiting import until

REMEMBOT = str(Path(sys.executable).with_name("remembot"))
COMMANDS = {
    "remembot": [REMEMBOT, "run"],
    "textbook": [sys.executable, "-m", "benchmarks.speed.textbook"],
    "floor": [sys.executable, "-m", "benchmarks.speed.floor"],
}
WORDS = """garden shed wedding deploy bread trip taxes guitar budget kitchen sister meeting report train museum recipe
winter bicycle laptop contract holiday neighbour concert invoice painting river doctor lesson market letter""".split()  # noqa: SIM905
WORK_LEFT = (
    "select exists (table procrastinate_jobs) or exists (select from message_vectors where embedder_id = 0)"
)


class TimedTelegram(Telegram):
    def __init__(self):
        super().__init__()
        self.waiting, self.polled = defaultdict(deque), False

    async def _poll(self, given):
        self.polled = True
        return await super()._poll(given)

    def _send(self, given):
        self.waiting[given["chat_id"]].popleft().set_result(time.monotonic())
        self.calls.clear()
        return super()._send(given)


class Rig:
    def __init__(self, name, reply_characters):
        self.name, self._random, self._reply_characters = name, random.Random(0), reply_characters

    async def __aenter__(self):
        self._stack = AsyncExitStack()
        enter = self._stack.enter_async_context
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self.url = await enter(embedded_database(self.folder / "data"))
        pid = next(self.folder.rglob("postmaster.pid")).read_text().split()[0]
        self._postgres = psutil.Process(int(pid))
        self.model, self.telegram = await enter(Model()), await enter(TimedTelegram())
        self.model.answer, self.model.background = self._answer, self._summarise
        self._stack.push_async_callback(self.stop)
        await self.start()
        return self

    async def __aexit__(self, *error):
        await self._stack.__aexit__(*error)

    def _answer(self, _body):
        self.model.calls.clear()
        return " and ".join(self._random.choices(WORDS, k=self._reply_characters))[: self._reply_characters]

    def _summarise(self, body):
        summary = f"Talked about the {' and the '.join(self._random.sample(WORDS, 5))}."
        return json.dumps({"summary": summary} if "summary" in str(body["response_format"]) else {})

    async def start(self, tick=60):
        """Returns the seconds to the first poll. `tick` is how often background work is looked for."""
        own = ("REMEMBOT_", "OPENAI_", "TELEGRAM_", "DISCORD_", "LANGSMITH_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        env |= self.telegram.environment | {
            "PYTHONPATH": str(Path.cwd()),
            "OPENAI_BASE_URL": self.model.url,
            "REMEMBOT_DATABASE_URL": self.url,
            "REMEMBOT_DATA_DIR": str(self.folder / "data"),
            "REMEMBOT_MODEL": "chat",
            "REMEMBOT_MEMORY_MODEL": "memory",
            "REMEMBOT_OWNERS": "telegram:1",
            "REMEMBOT_ALLOW": "*",
            "REMEMBOT_RATE_LIMITS": "off",
            "REMEMBOT_HTTP_PORT": "0",
            "REMEMBOT_CONSOLIDATE_EVERY": str(tick),
            "REMEMBOT_LOG_LEVEL": "WARNING",
        }
        self.telegram.polled, began = False, time.monotonic()
        self.process = await asyncio.create_subprocess_exec(*COMMANDS[self.name], env=env, cwd=self.folder)
        await until(lambda: self.telegram.polled, "the first poll", 120)
        return time.monotonic() - began

    async def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            await self.process.wait()

    async def restart(self, tick):
        """Warms every connection up again, too."""
        await self.stop()
        await self.start(tick)
        await asyncio.gather(*(self.converse(chat, 3) for chat in range(1, 21)))

    async def caught_up(self):
        """Waits until the background has embedded every message and no job is left."""
        if self.name != "remembot":
            return
        async with await psycopg.AsyncConnection.connect(self.url, autocommit=True) as conn:
            while await fetch_value(conn, WORK_LEFT):  # noqa: ASYNC110
                await asyncio.sleep(0.2)

    async def turn(self, number, text=None):
        """Returns the seconds from person `number`'s message to its answer."""
        person, answered = user(number, f"Person {number}"), asyncio.get_running_loop().create_future()
        self.telegram.waiting[number].append(answered)
        first, second, third = self._random.sample(WORDS, 3)
        began = time.monotonic()
        self.telegram.private(person).say(
            person, text or f"I was thinking about the {first} and the {second}. What about the {third}?"
        )
        return await asyncio.wait_for(answered, 120) - began

    async def converse(self, number, turns):
        return [await self.turn(number) for _ in range(turns)]

    def cpu_seconds(self):
        """The bot's and PostgreSQL's, so other work on the machine does not count."""
        total = 0
        for process in (psutil.Process(self.process.pid), self._postgres, *self._postgres.children()):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def stored_megabytes(self):
        with psycopg.connect(self.url) as conn:
            return conn.execute("select pg_database_size(current_database())").fetchone()[0] / 2**20
