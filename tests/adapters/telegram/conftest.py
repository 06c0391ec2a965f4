import asyncio
import contextlib

import pytest

from remembot.base.contract import CommandInfo
from remembot_adapters.telegram.adapter import connect
from remembot_adapters.telegram.settings import TelegramSettings
from tests.standins.telegram import TOKEN, Telegram


class RecordingIntake:
    commands = (
        CommandInfo("help", {"en": "Show help", "zh-CN": "显示帮助"}),
        CommandInfo("remember", {"en": "Remember something"}, argument="text"),
        CommandInfo("learn", {"en": "Learn"}, takes_file=True),
    )

    def __init__(self):
        self.accepted, self.edits, self.log = [], [], []
        self.notice = None

    async def before_accepting(self, incoming):
        pass

    async def accept(self, incoming):
        await self.before_accepting(incoming)
        self.accepted.append(incoming)
        self.log.append(incoming.content)
        return self.notice

    async def edit(self, incoming):
        self.edits.append(incoming)

    async def move_chat(self, old, new):
        self.log.append((old, new))


@pytest.fixture
async def telegram(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    async with Telegram() as server:
        yield server


@pytest.fixture
def settings(telegram):
    return TelegramSettings(telegram_token=TOKEN, telegram_api_url=telegram.url, rate_limits=False)


@pytest.fixture
async def adapter(settings):
    async with connect(settings) as connected:
        yield connected


@pytest.fixture
def intake():
    return RecordingIntake()


@pytest.fixture
def listening(adapter, intake):
    @contextlib.asynccontextmanager
    async def listen():
        task = asyncio.create_task(adapter.listen(intake))
        try:
            yield
        finally:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task

    return listen


@pytest.fixture
def heard(telegram, intake, listening):
    """Listens until everything said so far is confirmed, and returns all that the intake has accepted."""

    async def hear():
        async with listening():
            await telegram.all_confirmed()
        return intake.accepted

    return hear
