"""The two places a reply can go: a channel, or an interaction's own messages."""

import logging
import re
from dataclasses import dataclass, replace
from typing import Protocol

from discord.http import Route

from remembot.base.contract import File
from remembot.base.errors import Undeliverable
from remembot.base.text import shorten
from remembot_adapters.discord.archive import text_of
from remembot_adapters.discord.rest import CallRefused, Json, Rest
from remembot_adapters.discord.routes import ReplyRoute

log = logging.getLogger(__name__)

ORIGINAL = "@original"
"""Stands for the id of an interaction's placeholder, or of the message pressed."""

_NO_LINK_PREVIEWS = 1 << 2
_LONGEST_TITLE = 100
_THREAD_EXISTS = 160004
_EPHEMERAL = 1 << 6
# No Read Message History, or a message that cannot be replied to.
_CANNOT_QUOTE = (160002, 50035)


@dataclass(frozen=True)
class Part:
    """One message of a reply."""

    text: str
    components: tuple[Json, ...] = ()
    file: File | None = None
    notifies: str = ""
    """The id of the one user whose mention counts."""

    def body(self) -> Json:
        # An edit forgets the message's mention and preview settings, and keeps whatever it leaves out.
        return {
            "content": self.text,
            "components": list(self.components),
            "attachments": [],
            "allowed_mentions": {"parse": [], "replied_user": False}
            | ({"users": [self.notifies]} if self.notifies else {}),
            "flags": _NO_LINK_PREVIEWS,
        }


class Target(Protocol):
    async def post(self, part: Part, nonce: str, *, first: bool) -> str: ...

    async def edit(self, message_id: str, part: Part) -> str: ...

    async def delete(self, message_id: str) -> None: ...


@dataclass
class ChannelTarget:
    rest: Rest
    channel_id: int
    route: ReplyRoute

    async def show_typing(self) -> None:
        if not self.route.new_post:
            await self.rest.call(await self._route("POST", "/typing"))

    async def post(self, part: Part, nonce: str, *, first: bool) -> str:
        if self.route.new_post:
            return await self._open_post(part)
        route = await self._route("POST", "/messages")
        body = part.body() | {"nonce": nonce, "enforce_nonce": True}
        quote = {"message_reference": {"message_id": self.route.reply_to, "fail_if_not_exists": False}}
        quoting = first and bool(self.route.reply_to)
        try:
            message = await self.rest.call(route, body | quote if quoting else body, part.file)
        except CallRefused as refusal:
            if not (quoting and refusal.code in _CANNOT_QUOTE):
                raise
            message = await self.rest.call(route, body, part.file)
        found = (message["content"], bool(message.get("components")), bool(message.get("attachments")))
        if found != (part.text, bool(part.components), bool(part.file)):
            # The nonce brought back what an interrupted attempt had posted.
            return await self.edit(message["id"], part)
        return str(message["id"])

    async def edit(self, message_id: str, part: Part) -> str:
        await self.rest.call(await self._route("PATCH", "/messages/{id}", message_id), part.body(), part.file)
        return message_id

    async def delete(self, message_id: str) -> None:
        await self.rest.call(await self._route("DELETE", "/messages/{id}", message_id))

    async def _open_post(self, part: Part) -> str:
        title = _title(re.split("[.。]", part.text)[0].replace("*", ""))
        post = {"name": title, "message": part.body(), "applied_tags": [*filter(None, [self.route.tag])]}
        return str((await self.rest.call(await self._route("POST", "/threads"), post))["id"])

    async def _start_thread(self) -> None:
        """Where that is refused, the answer becomes a reply in the channel."""
        above, id = int(self.route.thread_in), self.channel_id
        path = "/channels/{channel_id}/messages/{id}"
        try:
            question = await self.rest.call(Route("GET", path, channel_id=above, id=id))
            name = _title(text_of(question, self.rest.application_id))
            await self.rest.call(Route("POST", f"{path}/threads", channel_id=above, id=id), {"name": name})
        except Undeliverable as refusal:
            if not (isinstance(refusal, CallRefused) and refusal.code == _THREAD_EXISTS):
                log.info("Could not start a thread in discord:%d: %s", above, refusal)
                self.channel_id, self.route = above, ReplyRoute(reply_to=str(id))
        self.route = replace(self.route, thread_in="")

    async def _route(self, method: str, path: str, message_id: str = "") -> Route:
        if self.route.thread_in:
            await self._start_thread()
        return Route(method, "/channels/{channel_id}" + path, channel_id=self.channel_id, id=message_id)


@dataclass(frozen=True, repr=False)
class InteractionTarget:
    rest: Rest
    token: str
    ephemeral: bool

    async def post(self, part: Part, nonce: str = "", *, first: bool = False) -> str:
        """A follow-up. These have no nonce, and each needs its own ephemeral flag."""
        body = part.body()
        if self.ephemeral:
            body["flags"] |= _EPHEMERAL
        return str((await self.rest.call(self._route("POST"), body, part.file))["id"])

    async def edit(self, message_id: str, part: Part) -> str:
        return str((await self.rest.call(self._route("PATCH", message_id), part.body(), part.file))["id"])

    async def delete(self, message_id: str) -> None:
        await self.rest.call(self._route("DELETE", message_id))

    def _route(self, method: str, message_id: str = "") -> Route:
        path = "/webhooks/{webhook_id}/{webhook_token}" + (f"/messages/{message_id}" if message_id else "")
        return Route(method, path, webhook_id=self.rest.application_id, webhook_token=self.token)


def _title(text: str) -> str:
    return shorten(" ".join(text.split()), _LONGEST_TITLE) or "…"
