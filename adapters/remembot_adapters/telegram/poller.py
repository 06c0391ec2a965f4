"""The long poll. An update is confirmed to Telegram only after the core has stored it."""

import asyncio
import logging
import time
from contextlib import suppress

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot_adapters.telegram import albums
from remembot_adapters.telegram.client import REJECTED_TOKEN, Bot, back_off, seconds_to_wait
from remembot_adapters.telegram.receiver import Receiver
from remembot_adapters.telegram.updates import KINDS

log = logging.getLogger(__name__)

# Room for one poll that never returns, and then for one that finds nothing.
STUCK_SECONDS = 90.0
_ALBUM_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 0.5


async def poll(bot: Bot, receiver: Receiver, pulse: Pulse) -> None:
    """A chat that a long erase has locked holds up no other, for as many updates as one poll returns."""
    backlog, storing = albums.Backlog(), set[asyncio.Task[None]]()

    async def store(line: list[list[albums.Raw]]) -> None:
        await receiver.take(line)
        backlog.stored(line)

    try:
        while True:
            if not storing:
                pulse.beat("polling", STUCK_SECONDS)
            asked = time.monotonic()
            updates = await _next_updates(bot, backlog.offset)
            lines = albums.by_chat(backlog.release(updates, asked, time.monotonic()))
            if new := {asyncio.create_task(store(line)) for line in lines}:
                storing |= new
                await asyncio.wait(new, timeout=_PATIENCE_SECONDS)
            for task in [task for task in storing if task.done()]:
                storing.remove(task)
                task.result()
            if backlog.waiting:  # With updates unconfirmed, a poll returns at once.
                await asyncio.sleep(_ALBUM_POLL_SECONDS)
    finally:
        for task in storing:
            task.cancel()
        await asyncio.gather(*storing, return_exceptions=True)


async def _next_updates(bot: Bot, offset: int | None) -> list[albums.Raw]:
    delays = back_off()
    while True:
        try:
            return await bot.poll(offset, KINDS)
        except InvalidToken:
            raise SetupError(REJECTED_TOKEN) from None
        except RetryAfter as error:
            await asyncio.sleep(seconds_to_wait(error))
            continue
        except Conflict as error:
            if "webhook" in error.message.lower():
                log.warning("This Telegram bot has a webhook, which stops polling. Removing it.")
                with suppress(TelegramError):
                    await bot.delete_webhook()
            else:
                log.warning("Another program is polling with this Telegram token. Stop one of the two.")
        except TelegramError as error:
            log.warning("Cannot receive from Telegram (%s). Trying again.", error.message)
        await asyncio.sleep(next(delays))
