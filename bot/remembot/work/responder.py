"""Answers one request: compose the reply, store it, deliver it. Any step may be repeated after a crash."""

import logging
from contextlib import suppress
from functools import partial

from remembot.agent.graph import Agent
from remembot.agent.state import Turn
from remembot.commands.registry import Commands
from remembot.contract import Command, Outlet, Reply, Sender
from remembot.db.pool import Patience, Pool, is_passing, patiently
from remembot.errors import PlatformUnavailable, Undeliverable
from remembot.privacy.guard import ErasedMeanwhile
from remembot.wording import Words
from remembot.work import requests
from remembot.work.claims import Claim, ClaimLost
from remembot.work.delivery import GuardedOutlet, open_outlet
from remembot.work.requests import AlreadySettled, Request

log = logging.getLogger(__name__)

# After this many the person gets a notice instead. If that goes as badly, the chat moves on without one.
_MOST_FAILURES = 3
_MOST_CRASHES = 5
_TRIES_OF_THE_NOTICE = 3


class Responder:
    def __init__(self, pool: Pool, agent: Agent, commands: Commands, sender: Sender) -> None:
        self._pool = pool
        self._agent = agent
        self._commands = commands
        self._sender = sender

    async def respond(self, request_id: int, claim: Claim) -> None:
        try:
            if request := await self._load(request_id):
                await self._respond(request, claim)
        except ClaimLost:
            log.warning("Request %d went to another worker while this one was out of touch", request_id)
            raise
        except PlatformUnavailable:
            log.warning("The reply to request %d will be sent later: the platform is unavailable", request_id)
            raise
        except Exception as error:
            if not is_passing(error):
                log.exception("Request %d failed", request_id)
                await patiently(self._pool, partial(requests.record_failure, id=request_id))
            raise

    async def _respond(self, request: Request, claim: Claim) -> None:
        excess = max(request.failures - _MOST_FAILURES, claim.crashes - _MOST_CRASHES)
        if excess >= 0:
            log.error(
                "Request %d is set aside after %d errors and %d crashes",
                *(request.id, request.failures, claim.crashes),
            )
        try:
            if excess < _TRIES_OF_THE_NOTICE:
                async with open_outlet(self._sender, request, claim) as outlet:
                    if excess >= 0:
                        await outlet.finish(Reply(Words(request.asker.language)("set_aside")), stored=False)
                    else:
                        await self._answer(request, claim, outlet)
                return
        except Undeliverable:
            log.info("The reply to request %d cannot be delivered to %s", request.id, request.asker.chat_key)
        await patiently(self._pool, lambda conn: requests.complete(conn, request.id, ()))

    async def _answer(self, request: Request | None, claim: Claim, outlet: GuardedOutlet) -> None:
        patience = Patience(self._pool)
        while request:
            await claim.confirm()
            with suppress(ErasedMeanwhile, AlreadySettled):
                if reply := request.reply or await self._compose(request, outlet, patience):
                    await outlet.finish(reply)
                    return
            request = await self._load(request.id)
        await outlet.withdraw()

    async def _compose(self, request: Request, outlet: Outlet, patience: Patience) -> Reply | None:
        """None if the request must be read again: it has become a turn, or the database was away."""
        try:
            if isinstance(request.content, Command):
                return await self._commands.run(request, request.content, self._sender, outlet)
            turn = Turn(
                request.asker,
                request.content,
                request.id,
                request.persona,
                request.attachments,
                self._sender,
                outlet.update,
            )
            return await self._agent.reply(turn)
        except Exception as error:
            await patience.wait_out(error)
            return None

    async def _load(self, request_id: int) -> Request | None:
        return await patiently(self._pool, partial(requests.load, id=request_id))
