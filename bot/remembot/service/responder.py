"""Answers one request: compose the reply, store it, deliver it. Any step may be repeated after a crash."""

import logging
from contextlib import suppress
from functools import partial

from remembot.agent.graph import Agent
from remembot.agent.state import Heard, Turn
from remembot.base.condition import Condition
from remembot.base.contract import Command, Outlet, Reply, Sender
from remembot.base.errors import Moderated, PlatformUnavailable, Undeliverable
from remembot.base.wording import Words
from remembot.commands.registry import Commands
from remembot.db.pool import Patience, Pool, is_passing, patiently
from remembot.jobs import joining, requests
from remembot.jobs.claims import Claim, ClaimLost
from remembot.jobs.requests import AlreadySettled, Request
from remembot.outside import approvals
from remembot.people import rooms
from remembot.people.guard import ErasedMeanwhile
from remembot.people.meter import noting_failure
from remembot.reminders.records import remove_undeliverable
from remembot.service.above import read_above
from remembot.service.delivery import GuardedOutlet, open_outlet
from remembot.service.listener import Listener
from remembot.service.watch import failed_turns
from remembot.service.watch.failed_turns import CAUSES, SET_ASIDE, UNDELIVERABLE
from remembot.transcript.fragments import fragments_of
from remembot.transcript.messages import Message

log = logging.getLogger(__name__)

# After this many the person gets a notice instead. If that goes as badly, the chat moves on without one.
_MOST_FAILURES = 3
_MOST_CRASHES = 5
_TRIES_OF_THE_NOTICE = 3
_CRASHES_TOGETHER = 2


class _Overtaken(Exception):
    """Other jobs now come before this one, which goes back into the queue."""


class Responder:
    def __init__(
        self,
        pool: Pool,
        agent: Agent,
        commands: Commands,
        sender: Sender,
        listener: Listener,
        condition: Condition,
    ) -> None:
        self._pool = pool
        self._agent = agent
        self._commands = commands
        self._sender = sender
        self._listener = listener
        self._condition = condition

    async def respond(self, request_id: int, claim: Claim) -> None:
        try:
            if request := await self._load(request_id):
                if request.accompanied and await self._regroup(request, claim):
                    return
                await self._respond(request, claim)
            if not claim.ended:  # it may have been erased, and others were to share its answer
                await patiently(
                    self._pool, lambda conn: joining.part_from(conn, request_id, claim, singly=False)
                )
        except _Overtaken:
            raise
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

    async def _regroup(self, request: Request, claim: Claim) -> bool:
        """Whether it has joined a later one. If a shared turn goes badly, each is tried alone, to find the culprit."""
        await claim.confirm()
        suspect = not request.reply and (request.failures or claim.crashes >= _CRASHES_TOGETHER)
        if suspect and await patiently(
            self._pool, lambda conn: joining.part_from(conn, request.id, claim, singly=True)
        ):
            raise _Overtaken
        return await patiently(self._pool, lambda conn: joining.join_next(conn, request, claim))

    async def _respond(self, request: Request, claim: Claim) -> None:
        excess = max(request.failures - _MOST_FAILURES, claim.crashes - _MOST_CRASHES)
        if excess >= 0:
            log.error(
                "Request %d is set aside after %d errors and %d crashes",
                *(request.id, request.failures, claim.crashes),
            )
            self._condition.failed(CAUSES[SET_ASIDE])
            await self._record_failure(request, SET_ASIDE)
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
            if request.is_a_reminder:
                await patiently(self._pool, partial(remove_undeliverable, request_id=request.id))
            else:
                await self._record_failure(request, UNDELIVERABLE)
        await patiently(self._pool, lambda conn: requests.complete(conn, request.id, ()))

    async def _answer(self, request: Request | None, claim: Claim, outlet: GuardedOutlet) -> None:
        patience = Patience(self._pool)
        while request:
            await claim.confirm()
            with suppress(ErasedMeanwhile, AlreadySettled):
                if reply := request.reply or await self._compose(request, outlet, patience):
                    await self._deliver(reply, request, outlet)
                    return
            request = await self._load(request.id)
        await outlet.withdraw()

    async def _deliver(self, reply: Reply, request: Request, outlet: GuardedOutlet) -> None:
        try:
            await outlet.finish(reply)
        except Moderated as refusal:
            chat = request.asker.chat_key
            log.warning("The reply to request %d was refused in %s. %s", request.id, chat, refusal)
            await self._record_failure(request, UNDELIVERABLE, str(refusal))
            try:
                await outlet.finish(Reply(Words(request.asker.language)(refusal.notice)), stored=False)
            except Moderated:
                await outlet.withdraw()  # Half an answer would pass for the whole.
                raise

    async def _compose(self, request: Request, outlet: Outlet, patience: Patience) -> Reply | None:
        """None if the request must be read again: it has become a turn, or the database was away."""
        try:
            if isinstance(request.content, Command):
                return await self._commands.run(request, request.content, self._sender, outlet)
            with noting_failure() as failures:
                reply = await self._agent.reply(await self._turn(request, request.content, outlet))
            self._condition.worked()
            if failures:
                await self._record_failure(request, *failures[-1])
            return reply
        except Exception as error:
            await patience.wait_out(error)
            return None

    async def _turn(self, request: Request, question: Message, outlet: Outlet) -> Turn:
        joined, fragments, heard = list[Request](), list[Message](), Heard()
        if request.accompanied:
            joined = await patiently(self._pool, lambda conn: joining.joined_to(conn, request))
        for each in joined:
            assert isinstance(each.content, Message)
            heard += (await self._listener.hear(each, each.content))[1]
        question, last = await self._listener.hear(request, question)
        if (heard := heard + last).shown:
            outlet.update(heard.shown)
        if request.accompanied:
            fragments = await patiently(self._pool, lambda conn: fragments_of(conn, question.id))
        return Turn(
            request.asker,
            question,
            request.id,
            request.persona,
            list(dict.fromkeys(file for each in (*joined, request) for file in each.attachments)),
            self._sender,
            lambda text: outlet.update(heard.above(text)),
            await read_above(self._pool, self._sender, request),
            heard=heard,
            fragments=fragments,
        )

    async def _record_failure(self, request: Request, reason: str, cause: str = "") -> None:
        await patiently(self._pool, lambda conn: rooms.never_told(conn, request.id))
        await patiently(self._pool, lambda conn: approvals.never_shown(conn, request.id))
        await patiently(self._pool, lambda conn: failed_turns.record(conn, request, reason, cause))

    async def _load(self, request_id: int) -> Request | None:
        return await patiently(self._pool, partial(requests.load, id=request_id))
