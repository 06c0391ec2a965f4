"""One reply, from the first sign of typing to its last part."""

import logging
import zlib
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from telegram import User

from remembot.base.contract import Attachment, Chat, Delivery, Incoming, Outlet, Reply
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot_adapters.shared.streaming import Pace, Progress
from remembot_adapters.telegram import files
from remembot_adapters.telegram.address import Address
from remembot_adapters.telegram.client import Bot
from remembot_adapters.telegram.formatted import Formatted
from remembot_adapters.telegram.markdown import render, render_unfinished
from remembot_adapters.telegram.messages import Buttons, MessageRefused, Messages, Moved
from remembot_adapters.telegram.pacer import Pacer

log = logging.getLogger(__name__)

# Typing lasts 5 seconds and a draft 30. In a group, edits count against 20 messages a minute.
PRIVATE_PACE = Pace(typing_after=1, typing_every=4.5, preview_after=0.3, preview_every=1, preview_renewal=20)
GROUP_PACE = Pace(typing_after=1, typing_every=4.5, preview_after=1, preview_every=4, preview_renewal=4)


class TelegramSender:
    def __init__(self, bot: Bot, pacer: Pacer) -> None:
        self._bot = bot
        self._pacer = pacer

    @asynccontextmanager
    async def open(self, delivery: Delivery) -> AsyncIterator[Outlet]:
        messages = Messages(
            self._bot, self._pacer, Address.read(delivery.chat, delivery.route), delivery.check
        )
        outlet = _Outlet(messages, delivery)
        async with outlet.progress:
            yield outlet

    async def download(self, attachment: Attachment, to: Path, limit: int) -> None:
        await files.download(self._bot, attachment, to, limit)

    def link(self, chat: Chat, id: str) -> str | None:
        """Only a supergroup's messages have one."""
        place = chat.key.partition(":")[2]
        if not (place.startswith("-100") and len(place.partition(":")[0]) >= 14 and id.isdigit()):
            return None
        return f"https://t.me/c/{place[4:].replace(':', '/')}/{id}"

    async def notify(self, incoming: Incoming, markdown: str) -> None:
        """Answers once, with no record and no second attempt."""
        delivery = Delivery(incoming.chat.key, incoming.chat.private, "notice", incoming.route, ())
        try:
            async with self.open(delivery) as outlet:
                await outlet.finish(Reply(markdown))
        except (PlatformUnavailable, Undeliverable) as error:
            log.info("Could not show a notice in %s. %s", delivery.chat, error)


class _Outlet:
    def __init__(self, messages: Messages, delivery: Delivery) -> None:
        self._messages = messages
        self._delivery = delivery
        address = messages.address
        # The messages that this reply occupies, in order.
        self._numbers = [number for id in delivery.posted if (number := address.message_number(id))]
        if address.pressed and not self._numbers:
            self._numbers = [address.pressed]
        self._previewed: Formatted | None = None
        # A draft fades only when a new message follows it.
        drafts = delivery.private and not delivery.posted
        pace, preview = (PRIVATE_PACE, self._draft) if drafts else (GROUP_PACE, self._preview)
        self.progress = Progress(pace, messages.show_typing, preview)

    def update(self, markdown: str) -> None:
        self.progress.update(markdown)

    async def finish(self, reply: Reply) -> Sequence[str]:
        await self.progress.stop()
        try:
            await self._deliver(reply)
        except Moved as moved:
            self._messages.address, self._numbers = Address(moved.chat_id), []
            await self._deliver(reply)
        return self._ids()

    async def withdraw(self) -> None:
        """A draft cannot be taken down. It fades by itself."""
        await self.progress.stop()
        try:
            await self._delete_from(0, sparing=self._messages.address.pressed)
        except PlatformUnavailable as error:
            log.warning("Could not take down a preview in %s. %s", self._delivery.chat, error)

    async def _deliver(self, reply: Reply) -> None:
        whole = render(reply.markdown)
        if owner := self._delivery.notifies:
            whole = whole.mentioning(
                User(int(owner.key.partition(":")[2]), owner.name.strip() or "…", is_bot=False)
            )
        parts = deque(whole.split())
        if not parts and (self._messages.address.pressed or (reply.buttons and not reply.file)):
            parts.append(Formatted("…"))  # Buttons can be neither shown nor removed without some text.
        done = 0
        while parts:
            part = parts.popleft()
            try:
                posted = await self._place(done, part, () if parts else reply.buttons)
            except MessageRefused:
                if not part.spans:
                    raise
                parts.extendleft(reversed(part.plainer().split()))
                continue
            done += 1
            if posted and (parts or reply.file or len(self._numbers) > done):
                await self._delivery.record(self._ids())
        await self._delete_from(done)
        if reply.file:
            buttons = () if done else reply.buttons
            self._numbers.append(await self._messages.post_file(reply.file, buttons, first=not done))

    async def _place(self, index: int, part: Formatted, buttons: Buttons) -> bool:
        """Returns whether that took a new message."""
        while index < len(self._numbers):
            if await self._messages.edit(self._numbers[index], part, buttons):
                return False
            del self._numbers[index]  # The later messages move up, which keeps the parts in order.
        self._numbers.append(await self._messages.post(part, buttons, first=index == 0))
        return True

    async def _delete_from(self, index: int, sparing: int | None = None) -> None:
        for number in self._numbers[index:]:
            if number != sparing:
                await self._messages.delete(number)
        del self._numbers[index:]

    async def _draft(self, markdown: str) -> None:
        if parts := render_unfinished(markdown).split():
            draft_id = zlib.crc32(self._delivery.key.encode()) >> 1 or 1
            await self._messages.show_draft(draft_id, parts[-1])

    async def _preview(self, markdown: str) -> None:
        parts = render_unfinished(markdown).split()
        # Typing stands in while the group has no turn to spare, or once the first message is full.
        news = parts and parts[0] != self._previewed and not self._messages.address.pressed
        if not (news and await self._messages.take_spare_turn()):
            await self._messages.show_typing()
        elif self._numbers:
            await self._messages.edit(self._numbers[0], parts[0], spare=True)
            self._previewed = parts[0]
        else:
            self._numbers.append(await self._messages.post(parts[0], first=True, spare=True))
            self._previewed = parts[0]
            await self._delivery.record(self._ids())

    def _ids(self) -> list[str]:
        return [self._messages.address.message_id(number) for number in self._numbers]
