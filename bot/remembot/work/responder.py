"""Answers one request: compose the reply, store it, deliver it. Any step may be repeated after a crash."""

import logging
from collections.abc import Sequence
from functools import partial

from remembot.agent.graph import Agent
from remembot.agent.state import Turn
from remembot.commands.registry import Commands
from remembot.contract import Command, Delivery, Outlet, Reply, Sender
from remembot.db.pool import Pool, is_passing, patiently
from remembot.errors import PlatformUnavailable, Undeliverable
from remembot.privacy.guard import ErasedMeanwhile
from remembot.wording import Words
from remembot.work import requests
from remembot.work.requests import AlreadySettled, Request

log = logging.getLogger(__name__)

# After this many the person gets a notice instead, and after twice as many not even that: the chat moves on.
_MOST_FAILURES = 3
# Attempts also count crashes, which leave no other trace.
_MOST_ATTEMPTS = 10


class Responder:
    def __init__(self, pool: Pool, agent: Agent, commands: Commands, sender: Sender) -> None:
        self._pool = pool
        self._agent = agent
        self._commands = commands
        self._sender = sender

    async def respond(self, request_id: int, attempts: int) -> None:
        if not (request := await patiently(self._pool, lambda conn: requests.load(conn, request_id))):
            return
        posted: Sequence[str] = ()
        try:
            if request.failures < 2 * _MOST_FAILURES:
                posted = await self._answer(request, attempts)
        except AlreadySettled:
            # Not ours to deliver now. If the job is still ours it comes round again, and if not this is ignored.
            raise
        except Undeliverable:
            log.info("The reply to request %d cannot be delivered to %s", request_id, request.asker.chat_key)
        except PlatformUnavailable:
            log.warning("The reply to request %d will be sent later: the platform is unavailable", request_id)
            raise
        except Exception:
            log.exception("Request %d failed", request_id)
            await patiently(self._pool, lambda conn: requests.record_failure(conn, request_id))
            raise
        await patiently(self._pool, lambda conn: requests.complete(conn, request_id, posted))

    async def _answer(self, request: Request, attempts: int) -> Sequence[str]:
        async def record(posted: Sequence[str]) -> None:
            await patiently(self._pool, lambda conn: requests.record_posted(conn, request.id, posted))

        hopeless = request.failures >= _MOST_FAILURES or (attempts >= _MOST_ATTEMPTS and not request.reply)
        key = (
            f"{request.id:x}-{int(request.sent_at.timestamp()) & 0xFFFF:x}"  # ids restart with a new database
        )
        delivery = Delivery(
            request.asker.chat_key, request.asker.private, key, request.route, request.posted, record
        )
        async with self._sender.open(delivery) as outlet:
            reply = (
                Reply(Words(request.asker.language)("set_aside"))
                if hopeless
                else await self._compose(request, outlet)
            )
            if reply:
                return await outlet.finish(reply)
            await outlet.withdraw()
            return ()

    async def _compose(self, request: Request | None, outlet: Outlet) -> Reply | None:
        while request and not request.reply:
            try:
                if isinstance(request.content, Command):
                    if reply := await self._commands.run(request, request.content, self._sender, outlet):
                        return reply
                else:
                    asker, files = request.asker, request.attachments
                    turn = Turn(
                        asker,
                        request.content,
                        request.id,
                        request.persona,
                        files,
                        self._sender,
                        outlet.update,
                    )
                    return await self._agent.reply(turn)
            except ErasedMeanwhile:
                pass
            except AlreadySettled:
                if await patiently(self._pool, partial(requests.load, id=request.id)):
                    raise
            except Exception as error:
                if not is_passing(error):
                    raise
                await self._pool.check()
            request = await patiently(self._pool, partial(requests.load, id=request.id))
        return request.reply if request else None
