"""Hands a reply to the platform, but only while the job is ours and the reply has not been erased."""

import asyncio
import time
import types
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from remembot.contract import Delivery, Outlet, Reply, Sender
from remembot.privacy.guard import ErasedMeanwhile
from remembot.work import requests
from remembot.work.claims import Claim, ClaimLost
from remembot.work.requests import Request

T = TypeVar("T")

RECHECK_SECONDS = 1
_PARTING_SECONDS = 3


@asynccontextmanager
async def open_outlet(sender: Sender, request: Request, claim: Claim) -> AsyncIterator["GuardedOutlet"]:
    async def store_posted(posted: Sequence[str]) -> None:
        with suppress(ClaimLost):  # the next step of the delivery finds that out too
            await claim.confirm()
            await claim.presence.promptly(lambda conn: requests.record_posted(conn, request.id, posted))

    async def record(posted: Sequence[str]) -> None:
        await _seen_through(store_posted(posted))

    key = f"{request.id:x}-{int(request.sent_at.timestamp()) & 0xFFFF:x}"  # ids restart with a new database
    delivery = Delivery(
        request.asker.chat_key, request.asker.private, key, request.route, request.posted, record
    )
    async with sender.open(delivery) as outlet:
        # A preview that was due before a freeze could overwrite another worker's finished answer.
        with claim.presence.on_lapse(partial(outlet.update, "")):
            yield GuardedOutlet(outlet, request.id, claim)


class GuardedOutlet:
    """An `Outlet` that raises `ClaimLost` instead of speaking out of turn, and completes what it finishes."""

    def __init__(self, outlet: Outlet, request_id: int, claim: Claim) -> None:
        self._outlet = outlet
        self._request_id = request_id
        self._claim = claim

    def update(self, markdown: str) -> None:
        if self._claim.certain:
            self._outlet.update(markdown)

    async def finish(self, reply: Reply, *, stored: bool = True) -> Sequence[str]:
        """Raises `ErasedMeanwhile` if the stored reply goes while it waits for the platform."""
        return await _seen_through(self._finish(reply, stored))

    async def withdraw(self) -> None:
        await self._claim.confirm()
        await self._outlet.withdraw()

    async def _finish(self, reply: Reply, stored: bool) -> Sequence[str]:
        claim, checked_at = self._claim, time.monotonic()

        async def check() -> None:
            nonlocal checked_at
            await claim.confirm()
            if stored and time.monotonic() - checked_at >= RECHECK_SECONDS:
                if not await claim.presence.when_fresh(
                    lambda conn: requests.still_owed(conn, self._request_id, reply)
                ):
                    raise ErasedMeanwhile
                checked_at = time.monotonic()
                await claim.confirm()

        await check()
        posted = await _checked_after_each_wait(self._outlet.finish(reply), check)
        # A crash between these two lines is what repeats a message on Telegram.
        await claim.presence.promptly(
            lambda conn: requests.complete(conn, self._request_id, posted, claim.ending())
        )
        claim.ended = True
        return posted


async def _seen_through(work: Coroutine[Any, Any, T]) -> T:
    """If cancelled, gives the work a moment to end: a post cut short may land with nobody knowing of it."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(task, _PARTING_SECONDS)
        raise


@types.coroutine
def _checked_after_each_wait(
    work: Coroutine[Any, Any, T], check: Callable[[], Awaitable[None]]
) -> Generator[Any, None, T]:
    """Awaits `work`, which goes on from a wait only once `check` has passed. If that raises, `work` is cancelled.

    Any wait inside an adapter may turn out long: for pacing, after a 429, or because the process was frozen.
    """
    objection: Exception | None = None
    thrown: BaseException | None = None
    while True:
        try:
            awaited = work.throw(thrown) if thrown else work.send(None)
        except StopIteration as finished:
            result: T = finished.value
            return result
        except asyncio.CancelledError as cancelled:
            raise objection or cancelled from None
        thrown = None
        try:
            yield awaited
            try:
                if not objection:
                    yield from check().__await__()
            except Exception as error:
                objection, thrown = error, asyncio.CancelledError()
        except BaseException as error:
            thrown = error
