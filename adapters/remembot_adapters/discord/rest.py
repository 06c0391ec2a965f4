"""Calls to Discord's REST API, through discord.py's rate limiting, with failures sorted into two kinds."""

import asyncio
import copy
import io
import json
from collections.abc import Awaitable, Callable
from typing import Any, Self

import aiohttp
import discord
from discord.http import HTTPClient, Route
from discord.webhook.async_ import async_context

from remembot.base.contract import File, Limit, Peers
from remembot.base.errors import Moderated, PlatformUnavailable, Undeliverable
from remembot_adapters.shared.pacing import take_turn

Json = dict[str, Any]

NETWORK_ERRORS = (aiohttp.ClientError, OSError)
_CALL_SECONDS = 90
# Discord allows 50 a second. The rest is for the few calls that the gateway makes unpaced.
_PER_BOT = Limit("bot", 45, 1, queues=True)
_MODERATION = {
    200000: ("The server's AutoMod blocked it (code 200000)", "discord.automod"),
    240000: ("Discord's filter of harmful links blocked it (code 240000)", "discord.harmful_link"),
}


class CallRefused(Undeliverable):
    def __init__(self, status: int, code: int) -> None:
        super().__init__(f"Discord refused the call (HTTP {status}, code {code})")
        self.status = status
        self.code = code


class Rest:
    def __init__(self, http: HTTPClient, session: aiohttp.ClientSession, application_id: int) -> None:
        self.application_id = application_id
        self._http = http
        self.session = session
        self._webhooks = async_context.get()
        self._calls: set[asyncio.Task[Any]] = set()
        self._check: Callable[[], Awaitable[None]] | None = None
        self.peers: Peers | None = None
        """Those to keep pace with. A route's own limit is in its answers, which every process obeys."""

    def checking(self, check: Callable[[], Awaitable[None]]) -> Self:
        """The same, with `check` made before each call."""
        checked = copy.copy(self)
        checked._check = check
        return checked

    async def take_turn(self) -> None:
        if self.peers:
            await take_turn(self.peers, _PER_BOT)

    async def call(
        self, route: Route, body: Json | list[Json] | None = None, file: File | None = None
    ) -> Any:
        """Raises `CallRefused`, `Moderated` or `PlatformUnavailable`, without the cause, whose URL may hold a token."""
        if not route.webhook_token:  # Answers to interactions are exempt.
            await self.take_turn()
        if self._check:
            await self._check()
        # Never cancelled with its caller: discord.py, interrupted in a global rate limit, blocks for ever.
        call = asyncio.create_task(self._request(route, body, file))
        self._calls.add(call)
        call.add_done_callback(self._forget)
        await asyncio.wait([call], timeout=_CALL_SECONDS)
        if not call.done():
            raise PlatformUnavailable("Discord did not answer in time")
        try:
            return call.result()
        except discord.HTTPException as error:
            token_was_reset = error.status == 401 and not route.webhook_token
            if error.status >= 500 or error.status in (408, 429) or token_was_reset:
                raise PlatformUnavailable(f"Discord answered HTTP {error.status}") from None
            if error.code in _MODERATION:
                raise Moderated(*_MODERATION[error.code]) from None
            raise CallRefused(error.status, error.code) from None
        except (discord.RateLimited, *NETWORK_ERRORS) as error:
            raise PlatformUnavailable(f"Discord is out of reach ({type(error).__name__})") from None

    async def close(self) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _forget(self, call: asyncio.Task[Any]) -> None:
        self._calls.discard(call)
        if not call.cancelled():
            call.exception()  # Marks it as seen, in case the caller has left.

    async def _request(self, route: Route, body: Any, file: File | None) -> Any:
        files = [discord.File(io.BytesIO(file.content), file.name)] if file else []
        form = _form(body, files[0]) if files else None
        if route.webhook_token:
            # The main client would log this URL, token included, on a 429.
            payload = None if form else body
            return await self._webhooks.request(
                route, self.session, payload=payload, multipart=form, files=files
            )
        if form or body is None:
            return await self._http.request(route, form=form, files=files)
        return await self._http.request(route, json=body)


def _form(body: Json, file: discord.File) -> list[Json]:
    return [
        {"name": "payload_json", "value": json.dumps(body | {"attachments": [file.to_dict(0)]})},
        {
            "name": "files[0]",
            "value": file.fp,
            "filename": file.filename,
            "content_type": "application/octet-stream",
        },
    ]
