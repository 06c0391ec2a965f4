import asyncio
from dataclasses import replace

from remembot_adapters.shared.streaming import Pace, Progress
from tests.waiting import until

BRISK = Pace(typing_after=0, typing_every=0.01, preview_after=0, preview_every=0)


class Screen:
    def __init__(self):
        self.typed, self.started, self.shown = 0, [], []
        self.gate = asyncio.Event()
        self.gate.set()
        self.broken = False

    async def typing(self):
        self.typed += 1

    async def preview(self, text):
        self.started.append(text)
        await self.gate.wait()
        if self.broken:
            raise OSError(text)
        self.shown.append(text)

    def progress(self, **pace):
        return Progress(replace(BRISK, **pace), self.typing, self.preview)


async def test_a_fast_answer_costs_no_call_and_no_task():
    screen, before = Screen(), asyncio.all_tasks()
    async with screen.progress(typing_after=60) as progress:
        progress.update("Hello")
        await asyncio.sleep(0)
        assert asyncio.all_tasks() == before
        await progress.stop()
    assert (screen.typed, screen.started) == (0, [])


async def test_typing_is_kept_alive_until_there_is_text():
    screen = Screen()
    async with screen.progress() as progress:
        progress.update(" \n")
        await until(lambda: screen.typed >= 3)
        assert screen.started == []
        progress.update("Hello")
        await until(lambda: screen.shown == ["Hello"])


async def test_only_the_latest_text_is_previewed():
    screen = Screen()
    screen.gate.clear()
    async with screen.progress() as progress:
        progress.update("a")
        await until(lambda: screen.started)
        progress.update("ab")
        progress.update("abc")
        screen.gate.set()
        await until(lambda: len(screen.shown) == 2)
    assert screen.shown == ["a", "abc"]


async def test_stopping_waits_for_the_preview_in_flight_but_not_for_the_pace():
    screen = Screen()
    screen.gate.clear()
    async with screen.progress(preview_every=600) as progress:
        progress.update("a")
        await until(lambda: screen.started)
        progress.update("ab")
        asyncio.get_running_loop().call_later(0.02, screen.gate.set)
        await progress.stop()
        assert screen.shown == ["a"]


async def test_an_expiring_preview_is_renewed():
    screen = Screen()
    async with screen.progress(preview_renewal=0.01) as progress:
        progress.update("a")
        await until(lambda: screen.shown[:2] == ["a", "a"])


async def test_failing_previews_give_way_to_typing_and_log_no_text(caplog):
    caplog.set_level("DEBUG")
    screen, before = Screen(), asyncio.all_tasks()
    screen.broken = True
    async with screen.progress() as progress:
        progress.update("secret")
        await until(lambda: len(screen.started) == 3)
        typed = screen.typed
        await until(lambda: screen.typed > typed + 1)
    assert len(screen.started) == 3
    assert "secret" not in caplog.text
    await until(lambda: asyncio.all_tasks() == before)
