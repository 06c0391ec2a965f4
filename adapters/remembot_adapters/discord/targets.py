"""The two places a reply can go: a channel, or an interaction's own messages."""

from dataclasses import dataclass
from typing import Protocol

from discord.http import Route

from remembot.contract import File
from remembot_adapters.discord.rest import Json, Refused, Rest

ORIGINAL = "@original"
"""Stands for the id of an interaction's placeholder, or of the message pressed."""

_NO_LINK_PREVIEWS = 1 << 2
_EPHEMERAL = 1 << 6
# No Read Message History, or a message that cannot be replied to.
_CANNOT_QUOTE = (160002, 50035)


@dataclass(frozen=True)
class Part:
    """One message of a reply."""

    text: str
    components: tuple[Json, ...] = ()
    file: File | None = None

    def body(self) -> Json:
        # An edit forgets the message's mention and preview settings, and keeps whatever it leaves out.
        return {
            "content": self.text,
            "components": list(self.components),
            "attachments": [],
            "allowed_mentions": {"parse": [], "replied_user": False},
            "flags": _NO_LINK_PREVIEWS,
        }


class Target(Protocol):
    async def post(self, part: Part, nonce: str, *, first: bool) -> str: ...

    async def edit(self, message_id: str, part: Part) -> str: ...

    async def delete(self, message_id: str) -> None: ...


@dataclass(frozen=True)
class ChannelTarget:
    rest: Rest
    channel_id: int
    reply_to: str

    async def show_typing(self) -> None:
        await self.rest.call(self._route("POST", "/typing"))

    async def post(self, part: Part, nonce: str, *, first: bool) -> str:
        route = self._route("POST", "/messages")
        body = part.body() | {"nonce": nonce, "enforce_nonce": True}
        quote = {"message_reference": {"message_id": self.reply_to, "fail_if_not_exists": False}}
        quoting = first and bool(self.reply_to)
        try:
            message = await self.rest.call(route, body | quote if quoting else body, part.file)
        except Refused as refusal:
            if not (quoting and refusal.code in _CANNOT_QUOTE):
                raise
            message = await self.rest.call(route, body, part.file)
        found = (message["content"], bool(message.get("components")), bool(message.get("attachments")))
        if found != (part.text, bool(part.components), bool(part.file)):
            # The nonce brought back what an interrupted attempt had posted.
            return await self.edit(message["id"], part)
        return str(message["id"])

    async def edit(self, message_id: str, part: Part) -> str:
        await self.rest.call(self._route("PATCH", "/messages/{id}", message_id), part.body(), part.file)
        return message_id

    async def delete(self, message_id: str) -> None:
        await self.rest.call(self._route("DELETE", "/messages/{id}", message_id))

    def _route(self, method: str, path: str, message_id: str = "") -> Route:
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
