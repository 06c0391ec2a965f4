"""Parts that stand or fall together."""

import asyncio
from collections.abc import Coroutine, Iterable

Part = Coroutine[None, None, None]


async def run_together(parts: Iterable[Part], parting_seconds: float | None = None) -> None:
    """Ends as the first of them ends. The others are cancelled, and get this long to wind down."""
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=parting_seconds)
