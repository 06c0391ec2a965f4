"""Background work shares the event loop with turns, so each job starts in a lull between them."""

import asyncio
import time
from contextlib import suppress

LONGEST_WAIT_SECONDS: float = 1
_LULL_SECONDS = 0.005
_BUSY_SHARE = 0.15


class Lulls:
    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()

    async def wait(self) -> None:
        """Until this thread is idle. A turn that is waiting for its model does not count as work."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS), self._one_at_a_time:
                while await _busy_share() > _BUSY_SHARE:
                    pass


async def _busy_share() -> float:
    began, used = time.perf_counter(), time.thread_time()
    await asyncio.sleep(_LULL_SECONDS)
    return (time.thread_time() - used) / (time.perf_counter() - began)
