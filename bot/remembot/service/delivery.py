"""Hands a reply to the platform, but only while the job is ours and the reply has not been erased."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from remembot.base.contract import Delivery, Outlet, Person, Reply, Sender
from remembot.jobs import requests
from remembot.jobs.claims import Claim, ClaimLost
from remembot.jobs.requests import Request
from remembot.people.guard import ErasedMeanwhile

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

    async def before_call() -> None:
        await guarded.check()

    key = f"{request.id:x}-{int(request.sent_at.timestamp()) & 0xFFFF:x}"  # ids restart with a new database
    chat = request.asker
    owner = (
        Person(chat.person_key, request.author_name) if request.is_a_reminder and not chat.private else None
    )
    delivery = Delivery(
        chat.chat_key, chat.private, key, request.route, request.posted, record, before_call, owner
    )
    async with sender.open(delivery) as outlet:
        guarded = GuardedOutlet(outlet, request.id, claim)
        # A preview that was due before a freeze could overwrite another worker's finished answer.
        with claim.presence.on_lapse(partial(outlet.update, "")):
            yield guarded


class GuardedOutlet:
    """An `Outlet` that raises `ClaimLost` instead of speaking out of turn, and completes what it finishes."""

    def __init__(self, outlet: Outlet, request_id: int, claim: Claim) -> None:
        self._outlet = outlet
        self._request_id = request_id
        self._claim = claim
        self._sending: Reply | None = None
        self._checked_at = 0.0

    async def check(self) -> None:
        await self._claim.confirm()
        if (reply := self._sending) and time.monotonic() - self._checked_at >= RECHECK_SECONDS:
            if not await self._claim.presence.when_fresh(
                lambda conn: requests.still_owed(conn, self._request_id, reply)
            ):
                raise ErasedMeanwhile
            self._checked_at = time.monotonic()
            await self._claim.confirm()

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
        claim, id, promptly = self._claim, self._request_id, self._claim.presence.promptly
        self._sending, self._checked_at = reply if stored else None, time.monotonic()
        try:
            posted = await self._outlet.finish(reply)
        finally:
            self._sending = None
        # A crash before this is recorded is what repeats a message on Telegram.
        claim.ended = await promptly(lambda conn: requests.complete(conn, id, posted, stored, claim.ending))
        if not claim.ended and await promptly(lambda conn: requests.record_posted(conn, id, posted)):
            raise ErasedMeanwhile  # as by an edit of the question, so what was posted is written again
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
