import asyncio
import threading

import pytest

from remembot_adapters.telegram import pacer as pacing
from remembot_adapters.telegram.pacer import Pacer


@pytest.fixture
def clock(monkeypatch):
    """A clock that only sleeping moves."""
    now, real_sleep, thread = [1000.0], asyncio.sleep, threading.current_thread()

    async def sleep(seconds):
        if threading.current_thread() is not thread:  # as the database's keeper is
            await real_sleep(seconds)
        else:
            now[0] += seconds

    monkeypatch.setattr(pacing, "_now", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return lambda: now[0] - 1000


@pytest.mark.parametrize(
    ("chats", "calls", "seconds"), [([1] * 50, 3, 3), ([-1] * 50, 20, 60), (range(1, 100), 30, 1)]
)
async def test_limits_are_used_in_full_and_never_passed(clock, chats, calls, seconds):
    pacer, times = Pacer(enabled=True), []
    for chat in chats:
        await pacer.take(chat)
        times.append(clock())
    assert {later - earlier for earlier, later in zip(times, times[calls:], strict=False)} == {seconds}


async def test_previews_leave_room_for_answers(clock):
    pacer, previews = Pacer(enabled=True), 0
    while clock() < 40:
        previews += await pacer.take_spare(-1)
        await asyncio.sleep(1)
    for _ in range(3):
        await pacer.take(-1)
    assert (previews, clock()) == (14, 40)


async def test_without_pacing_only_a_hold_delays(clock):
    pacer = Pacer(enabled=False)
    pacer.hold(1, 7)
    for _ in range(100):
        await pacer.take(-1)
    assert (clock(), await pacer.take_signal(1), await pacer.take_spare(1)) == (0, False, False)
    await pacer.take(1)
    assert clock() == 7


async def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(pacing, "_MAX_CHATS", 10)
    pacer = Pacer(enabled=False)
    for chat in range(100):
        await pacer.take(chat)
    assert list(pacer._chats) == list(range(90, 100))
