import asyncio
import inspect
import time


async def until(condition, what="a condition", seconds=30):
    """Returns the first true value of `condition`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        await asyncio.sleep(0.01)
