"""Replies: previewed while they are written, and posted once however often they are attempted."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import discord

from remembot.base.contract import Attachment, Button, Chat, Delivery, Incoming, Outlet, Page, Reply
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot.base.text import clean, shorten
from remembot.base.wording import Words
from remembot_adapters.discord import archive, files
from remembot_adapters.discord.markdown import render
from remembot_adapters.discord.messages import number
from remembot_adapters.discord.rest import CallRefused, Json, Rest
from remembot_adapters.discord.routes import ReplyRoute
from remembot_adapters.discord.targets import ORIGINAL, ChannelTarget, InteractionTarget, Part, Target
from remembot_adapters.shared.streaming import Pace, Progress

log = logging.getLogger(__name__)

# Typing lasts 10 s, and a channel takes about five writes in 5 s.
PACED = Pace(typing_after=0.5, typing_every=8, preview_after=1, preview_every=1.5)
UNPACED = replace(PACED, preview_every=0)

_LONGEST_LABEL = 80
_UNKNOWN_MESSAGE = 10008
# Deleted, not the bot's to edit, in an archived thread, or edited too often.
_CANNOT_EDIT = (_UNKNOWN_MESSAGE, 50005, 50083, 30046)
_TOKEN_EXPIRED = (10015, 50027)
_CANNOT_ATTACH = (40005, 50013)


class DiscordSender:
    def __init__(self, rest: Rest, pace: Pace) -> None:
        self._rest = rest
        self._pace = pace

    @asynccontextmanager
    async def open(self, delivery: Delivery) -> AsyncIterator[Outlet]:
        outlet = _Outlet(self._rest, self._pace, delivery)
        async with outlet.progress:
            yield outlet

    async def download(self, attachment: Attachment, to: Path, limit: int) -> None:
        await files.download(self._rest.session, attachment, to, limit)

    def link(self, chat: Chat, id: str) -> str | None:
        if not (chat.server and id.isdigit()):
            return None
        return f"https://discord.com/channels/{number(chat.server)}/{number(chat.key)}/{id}"

    async def past(self, chat: Chat, since: datetime, before: str | None) -> Page:
        return await archive.page(self._rest, chat, since, before)

    async def threads(self, room: Chat, since: datetime) -> Sequence[str]:
        return await archive.threads(self._rest, room, since)

    async def notify(self, incoming: Incoming, notice: str) -> None:
        """Shows a notice if it can; for an interaction, to its author alone."""
        route = ReplyRoute.unpack(incoming.route)
        try:
            if route.pressed or (route.token and not route.ephemeral):
                await self._whisper(route, notice)
            else:
                key = f"n{incoming.id[-15:]}"
                delivery = Delivery(incoming.chat.key, incoming.chat.private, key, incoming.route, ())
                async with self.open(delivery) as outlet:
                    await outlet.finish(Reply(notice))
        except (PlatformUnavailable, Undeliverable) as error:
            log.info("Could not show a notice in %s: %s", incoming.chat.key, error)

    async def _whisper(self, route: ReplyRoute, notice: str) -> None:
        target = InteractionTarget(self._rest, route.token, ephemeral=True)
        if not route.pressed:
            # A follow-up would fill the public placeholder, whatever its own flag says.
            await target.edit(ORIGINAL, Part("…"))
        for text in render(notice):
            await target.post(Part(text))
        if not route.pressed:
            await target.delete(ORIGINAL)


class _Outlet:
    def __init__(self, rest: Rest, pace: Pace, delivery: Delivery) -> None:
        self._delivery, rest = delivery, rest.checking(delivery.check)
        self._route = route = ReplyRoute.unpack(delivery.route)
        self._channel = ChannelTarget(rest, number(delivery.chat), route)
        self._target: Target = self._channel
        if route.token or route.ephemeral:
            self._target = InteractionTarget(rest, route.token, route.ephemeral)
        self._ids = list(delivery.posted)
        self._shown: dict[str, Part] = {}
        self.progress = Progress(pace, self._show_typing, self._preview)

    def update(self, markdown: str) -> None:
        if not self._route.pressed:  # A preview could not give the message pressed its old text back.
            self.progress.update(markdown)

    async def finish(self, reply: Reply) -> Sequence[str]:
        await self.progress.stop()
        owner = self._delivery.notifies
        parts = _mentioning(str(number(owner.key)), reply) if owner else _parts(reply)
        try:
            await self._deliver(parts)
        except CallRefused as refusal:
            if refusal.code not in _TOKEN_EXPIRED or self._route.ephemeral:
                raise
            self._target = self._channel
            if self._route.pressed and not self._ids:
                self._ids.append(self._route.pressed)
            await self._deliver(parts)
        return self._ids

    async def withdraw(self) -> None:
        await self.progress.stop()
        placeholder = [ORIGINAL] if self._route.token and not self._route.pressed else []
        for message_id in self._ids or placeholder:
            if message_id != self._route.pressed:
                await self._take_down(message_id)
        self._ids = []

    async def _show_typing(self) -> None:
        if self._target is self._channel:  # An interaction's placeholder already says so.
            await self._channel.show_typing()

    async def _preview(self, markdown: str) -> None:
        texts = render(markdown, unfinished=True)
        # Follow-ups have no nonce, so they wait for the final text.
        for index, text in enumerate(texts if self._target is self._channel else texts[:1]):
            await self._show(index, Part(text), completes=False)

    async def _deliver(self, parts: Sequence[Part]) -> None:
        *leading, last = parts
        for index, part in enumerate(leading):
            await self._show(index, part, completes=False)
        count = len(parts)
        try:
            await self._show(count - 1, last, completes=True)
        except CallRefused as refusal:
            if not (last.file and (refusal.code in _CANNOT_ATTACH or refusal.status == 413)):
                raise
            await self._show(count - 1, replace(last, text=last.text or "…", file=None), completes=False)
            await self._show(count, Part(Words(self._route.language)("discord.file_refused")), completes=True)
            count += 1
        while len(self._ids) > count:
            await self._take_down(self._ids.pop())

    async def _show(self, index: int, part: Part, *, completes: bool) -> None:
        known = self._ids[index] if index < len(self._ids) else None
        if known and self._shown.get(known) == part:
            return
        # An edit that fails may still have landed.
        self._shown.pop(known or "", None)
        message_id = await self._write(index, part, known)
        self._shown[message_id] = part
        if message_id != known:
            self._ids[index : index + 1] = [message_id]
            if not completes:
                await self._delivery.record(tuple(self._ids))

    async def _write(self, index: int, part: Part, known: str | None) -> str:
        nonce = f"{self._delivery.key}-{index:x}"
        if known is None and index == 0 and self._target is not self._channel:
            known = ORIGINAL
        if known:
            try:
                return await self._target.edit(known, part)
            except CallRefused as refusal:
                if refusal.code not in _CANNOT_EDIT:
                    raise
                if refusal.code != _UNKNOWN_MESSAGE:
                    await self._take_down(known)
            nonce += f"-{known[-4:]}"  # The old nonce would bring the old message back.
        return await self._target.post(part, nonce, first=index == 0)

    async def _take_down(self, message_id: str) -> None:
        try:
            await self._target.delete(message_id)
        except (PlatformUnavailable, Undeliverable) as error:
            log.info("Could not delete a message in %s: %s", self._delivery.chat, error)


def _parts(reply: Reply) -> list[Part]:
    *leading, last = render(reply.markdown) or ["" if reply.file else "…"]
    rows = tuple(_row(buttons) for buttons in reply.buttons if buttons)
    return [*map(Part, leading), Part(last, rows, reply.file)]


def _mentioning(user_id: str, reply: Reply) -> list[Part]:
    first, *rest = _parts(replace(reply, markdown=f"<@{user_id}> {reply.markdown}"))
    return [replace(first, notifies=user_id), *rest]


def _row(buttons: Sequence[Button]) -> Json:
    return {
        "type": discord.ComponentType.action_row.value,
        "components": [
            {
                "type": discord.ComponentType.button.value,
                "style": discord.ButtonStyle.secondary.value,
                "label": shorten(clean(button.label).strip() or "…", _LONGEST_LABEL),
                "custom_id": button.data,
            }
            for button in buttons
        ],
    }
