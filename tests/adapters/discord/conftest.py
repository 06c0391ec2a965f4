import asyncio
from contextlib import asynccontextmanager

import pytest

from remembot.base.contract import CommandInfo, Delivery
from remembot_adapters.discord import adapter as wiring
from remembot_adapters.discord.adapter import connect
from remembot_adapters.discord.settings import DiscordSettings
from remembot_adapters.shared.streaming import Pace
from tests.waiting import until


class RecordingIntake:
    commands = (
        CommandInfo("forget", {"en": "Forget", "zh": "忘记", "tlh": "lIj"}, "text", True, suggests=True),
        CommandInfo("new", {"en": "Start afresh " * 20}, personal=False),
        CommandInfo("learn", {"en": "Learn"}, "url", takes_file=True),
        CommandInfo("ask", {"en": "Ask"}, "question", True, personal=False),
        CommandInfo("stop", {"en": "Stop"}, personal=False),
    )

    def __init__(self):
        self.accepted, self.edited, self.deleted, self.open_channels = [], [], [], {}
        self.notice, self.suggestions, self.entered, self.taken = None, [], 0, 0
        self.gate = asyncio.Event()
        self.gate.set()

    async def accept(self, incoming):
        self.entered += 1
        if self.entered == 1:
            await self.gate.wait()
        self.accepted.append(incoming)
        return self.notice

    async def edit(self, incoming):
        self.edited.append(incoming)

    async def delete(self, chat, ids):
        self.deleted.append((chat, list(ids)))

    async def suggest(self, chat, author, command):
        self.asked = (chat.key, author.key, command)
        return self.suggestions

    async def describe_rooms(self, server, rooms):
        keys = [room.key for room in rooms if room.open]
        self.open_channels[server] = set(keys)

    async def mark_heard(self, latest):
        pass

    async def set_present(self, place, present):
        pass

    async def servers(self):
        return []

    async def last_heard(self, most):
        return []

    async def next(self):
        await until(lambda: len(self.accepted) > self.taken, "something to be accepted")
        self.taken += 1
        return self.accepted[self.taken - 1]


@pytest.fixture
def ana(discord):
    return discord.person("Ana", locale="zh-CN")


@pytest.fixture
def intake():
    return RecordingIntake()


@pytest.fixture
async def adapter(discord):
    async with connect(DiscordSettings(**discord.settings)) as connected:
        yield connected


@pytest.fixture
async def brisk_sender(discord, monkeypatch):
    monkeypatch.setattr(wiring, "UNPACED", Pace(0, 0.01, 0, 0))
    async with connect(DiscordSettings(**discord.settings, rate_limits=False)) as connected:
        yield connected.sender


@pytest.fixture
def listen(discord, adapter, intake):
    @asynccontextmanager
    async def listening():
        task = asyncio.create_task(adapter.listen(intake))
        await until(lambda: discord.connected or (task.done() and task.result()))
        try:
            yield task
        finally:
            task.cancel()
            await asyncio.wait([task])
            await until(lambda: not discord.connected)

    return listening


@pytest.fixture
async def listening(listen):
    async with listen() as task:
        yield task


@pytest.fixture
def recorded():
    return []


@pytest.fixture
def delivery(recorded):
    """Like the core's, it resumes from the ids last recorded."""

    async def record(ids):
        recorded[:] = ids

    return lambda chat, route=None, key="k" * 16: Delivery(
        chat.key, False, key, route or {}, [*recorded], record
    )
