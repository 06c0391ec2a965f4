"""Showing that a reply is under way: a moment of silence, then typing, then previews of the text so far."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Self

log = logging.getLogger(__name__)

_PARTING_SECONDS = 5
_MOST_FAILURES = 3


@dataclass(frozen=True)
class Pace:
    """All in seconds."""

    typing_after: float
    """An answer finished sooner costs no call but its own."""
    typing_every: float
    preview_after: float
    """From the first text to the first preview."""
    preview_every: float
    """From the end of one preview to the start of the next."""
    preview_renewal: float = math.inf
    """For previews that expire: when to show an unchanged one again."""


class Progress:
    """Calls `typing` until there is text to show, then `preview` with the latest text, never two at once.

    Use it with `async with`, and await `stop` before posting the final reply. Either callback may fail
    without harm; after a few failures in a row it is not called again.
    """

    def __init__(
        self, pace: Pace, typing: Callable[[], Awaitable[object]], preview: Callable[[str], Awaitable[object]]
    ) -> None:
        self._pace = pace
        self._typing = typing
        self._preview = preview
        self._text = ""
        self._changed = asyncio.Event()
        self._stopped = False
        self._previewing = False
        self._task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        # A timer is cheaper than a task, and a fast answer needs nothing more.
        self._timer = asyncio.get_running_loop().call_later(self._pace.typing_after, self._start)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._halt():
            try:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.stop(), _PARTING_SECONDS)
            finally:
                if self._task:
                    self._task.cancel()

    def update(self, text: str) -> None:
        self._text = text
        self._changed.set()

    async def stop(self) -> None:
        """Waits for a preview in flight: cancelled, it might still land, and nobody would know its id."""
        if task := self._halt():
            await asyncio.wait([task])

    def _halt(self) -> asyncio.Task[None] | None:
        self._stopped = True
        self._timer.cancel()
        if self._task is None or self._task.done():
            return None
        if not self._previewing:
            self._task.cancel()
        return self._task

    def _start(self) -> None:
        self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        typing = asyncio.create_task(self._keep_typing())
        try:
            await self._wait_for_new_text("", math.inf)
            await asyncio.sleep(self._pace.preview_after)
            await self._keep_previewing(typing)
            if not self._stopped:
                await self._keep_typing()
        finally:
            typing.cancel()

    async def _keep_typing(self) -> None:
        failures = 0
        while failures < _MOST_FAILURES:
            failures = 0 if await _succeeds(self._typing()) else failures + 1
            await asyncio.sleep(self._pace.typing_every)

    async def _keep_previewing(self, typing: asyncio.Task[None]) -> None:
        shown, failures = "", 0
        while failures < _MOST_FAILURES:
            await self._wait_for_new_text(shown, self._pace.preview_renewal)
            typing.cancel()
            text, self._previewing = self._text, True
            if await _succeeds(self._preview(text)):
                shown, failures = text, 0
            else:
                failures += 1
            self._previewing = False
            if self._stopped:
                return
            await asyncio.sleep(self._pace.preview_every)

    async def _wait_for_new_text(self, shown: str, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if math.isinf(seconds) else seconds):
                while self._text == shown:
                    await self._next_update()
        while not self._text.strip():
            await self._next_update()

    async def _next_update(self) -> None:
        self._changed.clear()
        await self._changed.wait()


async def _succeeds(call: Awaitable[object]) -> bool:
    try:
        await call
    except Exception as error:
        # Only the type: an error's message may quote the reply or a URL with a token in it.
        log.debug("Could not show progress: %s", type(error).__name__)
        return False
    return True
