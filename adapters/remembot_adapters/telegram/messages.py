"""The Bot API calls that make up a reply: paced, and with refusals put in the core's terms."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, ReplyParameters
from telegram.constants import ChatAction
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from remembot.base.contract import Button, File
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot_adapters.telegram.address import Address
from remembot_adapters.telegram.client import Bot, seconds_to_wait
from remembot_adapters.telegram.formatted import Formatted
from remembot_adapters.telegram.pacer import Pacer

T = TypeVar("T")
Buttons = Sequence[Sequence[Button]]

_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
# Bot API 10.3. An older server ignores it.
_STOP_BUTTON = {"can_stop": True}
_MOST_PAUSES = 10
# Telegram tells its 400s apart only by wording.
_CHAT_IS_SHUT = (
    "chat not found",
    "thread not found",
    "topic_closed",
    "topic_deleted",
    "not enough rights",
    "no rights",
    "administrator rights",
    "chat_write_forbidden",
    "chat_restricted",
    "peer_id_invalid",
)
_CANNOT_EDIT = ("message to edit", "can't be edited", "message_id_invalid")


class MessageRefused(Undeliverable):
    """Telegram objects to what was sent, not to the chat. `reason` may quote the reply: never log it."""

    def __init__(self, reason: str) -> None:
        super().__init__("Telegram refused the message.")
        self.reason = reason


class Moved(Undeliverable):
    def __init__(self, chat_id: int) -> None:
        super().__init__("The group has become a supergroup.")
        self.chat_id = chat_id


class Messages:
    """One chat's messages. A `spare` call has had its turn already, and is not repeated after a 429."""

    def __init__(
        self, bot: Bot, pacer: Pacer, address: Address, check: Callable[[], Awaitable[None]]
    ) -> None:
        self._check = check
        self._bot = bot
        self._pacer = pacer
        self.address = address

    async def post(self, part: Formatted, buttons: Buttons = (), *, first: bool, spare: bool = False) -> int:
        text, entities = part.for_sending()
        send = partial(
            self._bot.post_text,
            chat_id=self.address.chat_id,
            text=text,
            entities=entities or None,
            link_preview_options=_NO_PREVIEW,
            message_thread_id=self.address.topic,
            reply_parameters=self._quote(first),
            reply_markup=_keyboard(buttons),
        )
        return await self._call(send, spare=spare)

    async def post_file(self, file: File, buttons: Buttons, *, first: bool) -> int:
        send = partial(
            self._bot.send_document,
            self.address.chat_id,
            file.content,
            filename=file.name,
            message_thread_id=self.address.topic,
            reply_parameters=self._quote(first),
            reply_markup=_keyboard(buttons),
        )
        return (await self._call(send)).id

    async def edit(self, number: int, part: Formatted, buttons: Buttons = (), *, spare: bool = False) -> bool:
        """False if the message is gone, or is not one that can be edited."""
        text, entities = part.for_sending()
        edit = partial(
            self._bot.edit_message_text,
            text,
            self.address.chat_id,
            number,
            entities=entities or None,
            link_preview_options=_NO_PREVIEW,
            reply_markup=_keyboard(buttons),
        )
        try:
            await self._call(edit, spare=spare)
        except MessageRefused as refusal:
            if any(words in refusal.reason for words in _CANNOT_EDIT):
                return False
            if "not modified" not in refusal.reason:
                raise
        return True

    async def delete(self, number: int) -> None:
        with suppress(Undeliverable):
            await self._call(partial(self._bot.delete_message, self.address.chat_id, number))

    async def show_typing(self) -> None:
        chat_id, topic = self.address.chat_id, self.address.topic
        if await self._pacer.take_signal(chat_id):
            await self._call(
                partial(self._bot.send_chat_action, chat_id, ChatAction.TYPING, topic), spare=True
            )

    async def show_draft(self, draft_id: int, part: Formatted) -> None:
        chat_id, topic = self.address.chat_id, self.address.topic
        if await self._pacer.take_signal(chat_id):
            text, entities = part.for_sending()
            draft = partial(
                self._bot.send_message_draft,
                chat_id,
                draft_id,
                text,
                topic,
                entities=entities or None,
                api_kwargs=_STOP_BUTTON,
            )
            await self._call(draft, spare=True)

    async def take_spare_turn(self) -> bool:
        return await self._pacer.take_spare(self.address.chat_id)

    def _quote(self, first: bool) -> ReplyParameters | None:
        if first and self.address.reply_to:
            return ReplyParameters(self.address.reply_to, allow_sending_without_reply=True)
        return None

    async def _call(self, request: Callable[[], Awaitable[T]], *, spare: bool = False) -> T:
        for _ in range(1 if spare else _MOST_PAUSES):
            if not spare:
                await self._pacer.take(self.address.chat_id)
            await self._check()
            try:
                return await request()
            except RetryAfter as error:
                self._pacer.hold(self.address.chat_id, seconds_to_wait(error))
            except ChatMigrated as error:
                raise Moved(error.new_chat_id) from None
            except Forbidden as error:
                raise Undeliverable(f"Telegram: {error.message}") from None
            except BadRequest as error:
                reason = error.message.lower()
                if shut := next((words for words in _CHAT_IS_SHUT if words in reason), None):
                    raise Undeliverable(f"Telegram takes no messages in this chat ({shut}).") from None
                raise MessageRefused(reason) from None
            except TelegramError as error:
                raise PlatformUnavailable(f"Telegram: {error.message}") from None
        raise PlatformUnavailable("Telegram keeps asking for a pause.")


def _keyboard(buttons: Buttons) -> InlineKeyboardMarkup | None:
    rows = [[InlineKeyboardButton(b.label, callback_data=b.data) for b in row] for row in buttons if row]
    return InlineKeyboardMarkup(rows) if rows else None
