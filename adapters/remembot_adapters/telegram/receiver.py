"""Hands updates to the intake, in order within each chat, however they came."""

import asyncio
import logging
import traceback
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from telegram import BotCommand, ChatMember, Update
from telegram.constants import BotCommandLimit, CallbackQueryLimit
from telegram.error import BadRequest, RetryAfter, TelegramError

from remembot.base.contract import CommandInfo, Incoming, Intake, Text
from remembot.base.text import shorten
from remembot_adapters.telegram import albums
from remembot_adapters.telegram.address import Address, chat_key
from remembot_adapters.telegram.client import Bot, back_off, seconds_to_wait
from remembot_adapters.telegram.markdown import render
from remembot_adapters.telegram.sender import TelegramSender
from remembot_adapters.telegram.updates import Edit, Event, Membership, Move, translate

log = logging.getLogger(__name__)

_INTAKE_ATTEMPTS = 3
_MAX_ERRANDS = 1000
_ADMINS = (ChatMember.OWNER, ChatMember.ADMINISTRATOR)
_ADMIN_CHECK_SECONDS = 3


class Receiver:
    def __init__(self, bot: Bot, sender: TelegramSender, intake: Intake, account: int = 0) -> None:
        self._account = account
        self._bot = bot
        self._sender = sender
        self._intake = intake
        self._commands = {command.name: command for command in intake.commands}
        self._errands: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._start_errand(_register_commands(self._bot, self._intake.commands))
        return self

    async def __aexit__(self, *_: object) -> None:
        for errand in self._errands:
            errand.cancel()
        await asyncio.gather(*self._errands, return_exceptions=True)

    async def take(self, groups: list[list[albums.Raw]]) -> None:
        """Each group is one update, or an album's or a paste's. They are stored, in order, by the time this returns."""
        for group in groups:
            events = [self.read(update) for update in group]
            members = [event for event in events if isinstance(event, Incoming)]
            event = albums.merge(members) if len(events) > 1 and members else events[0]
            await self.take_event(event, group[0].get("callback_query", {}).get("id"))

    def read(self, raw: albums.Raw) -> Event | None:
        try:
            return translate(Update.de_json(raw, self._bot), self._bot.bot, self._account, self._commands)
        except Exception as error:
            _log_bug(f"Skipped Telegram update {raw['update_id']}, which cannot be read", error)
            return None

    async def take_event(self, event: Event | None, callback_id: str | None = None) -> None:
        notice = await self._hand_over(event) if event else None
        if callback_id:
            self._start_errand(self._answer_callback(callback_id, notice))
        elif notice and isinstance(event, Incoming):
            self._start_errand(self._sender.notify(event, notice))

    async def _hand_over(self, event: Event) -> str | None:
        """The intake waits out outages itself, so what it keeps refusing must not silence every chat."""
        delays = back_off()
        for attempt in range(1, _INTAKE_ATTEMPTS + 1):
            try:
                match event:
                    case Incoming():
                        return await self._intake.accept(replace(event, admin=await self._is_admin(event)))
                    case Edit(incoming):
                        await self._intake.edit(incoming)
                    case Move(old, new):
                        await self._intake.move_chat(old, new)
                    case Membership(group, present):
                        await self._intake.set_present(group, present)
                break
            except Exception as error:
                _log_bug(f"Could not store a Telegram update, try {attempt} of {_INTAKE_ATTEMPTS}", error)
                if attempt < _INTAKE_ATTEMPTS:
                    await asyncio.sleep(next(delays))
        return None

    async def _is_admin(self, incoming: Incoming) -> bool:
        if incoming.chat.private or isinstance(incoming.content, Text):
            return False
        chat_id = Address.read(incoming.chat.key, {}).chat_id
        if incoming.author.anonymous:
            return incoming.author.key == chat_key(chat_id)  # Only its admins can post as the group.
        user_id = int(incoming.author.key.removeprefix("telegram:"))
        try:
            return await self._bot.status_of(chat_id, user_id, _ADMIN_CHECK_SECONDS) in _ADMINS
        except TelegramError as error:
            log.info("Could not check admin rights in %s (%s).", incoming.chat.key, error.message)
            return False

    async def _answer_callback(self, callback_id: str, notice: str | None) -> None:
        limit = CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH
        toast = shorten(render(notice).text, limit) if notice else None
        with suppress(TelegramError):  # A press can be answered for only a few seconds.
            await self._bot.answer_callback_query(callback_id, toast)

    def _start_errand(self, work: Coroutine[Any, Any, None]) -> None:
        if len(self._errands) >= _MAX_ERRANDS:
            log.warning("Dropped a Telegram notice: %d are waiting already.", _MAX_ERRANDS)
            work.close()
            return
        errand = asyncio.create_task(work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)


async def _register_commands(bot: Bot, commands: Sequence[CommandInfo]) -> None:
    # Telegram knows only two-letter languages. Sorting lets `pt` win over `pt-BR`.
    tags = sorted({tag for command in commands for tag in command.descriptions} | {"en"}, reverse=True)
    languages = {tag.partition("-")[0].lower(): tag for tag in tags}
    for language, tag in languages.items():
        menu = [
            BotCommand(
                c.name,
                shorten(c.descriptions.get(tag, c.descriptions["en"]), BotCommandLimit.MAX_DESCRIPTION),
            )
            for c in commands
        ]
        for delay in back_off():
            try:
                await bot.set_my_commands(menu, language_code=None if language == "en" else language)
                break
            except BadRequest as error:
                log.warning("Telegram refused the command menu for %s: %s", tag, error.message)
                break
            except TelegramError as error:
                await asyncio.sleep(seconds_to_wait(error) if isinstance(error, RetryAfter) else delay)


def _log_bug(what: str, error: Exception) -> None:
    """Leaves out the exception's message, which may quote what somebody wrote."""
    log.error("%s: %s\n%s", what, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
