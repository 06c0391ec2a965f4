"""The first message of each thread: looked up once, and again only after it has changed."""

import asyncio
import logging
import math
import time
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass

import discord

from remembot_adapters.discord.messages import is_spoken
from remembot_adapters.discord.rest import NETWORK_ERRORS

log = logging.getLogger(__name__)

_MOST_THREADS = 5000
_LOOKUP_SECONDS = 5
_RETRY_SECONDS = 60
# An attachment's address lasts about a day.
_ATTACHMENT_SECONDS = 6 * 3600
# Notices such as "Ana added Ben" may come before the first message.
_LOOK_AT = 5


@dataclass
class _Known:
    message: discord.Message | None = None
    until: float = 0
    """Zero while it is being looked up."""


class Starters:
    def __init__(self) -> None:
        self._threads: OrderedDict[int, _Known] = OrderedDict()

    def saw(self, message: discord.Message) -> None:
        opens = message.id == message.channel.id or message.type is discord.MessageType.thread_starter_message
        if opens and isinstance(message.channel, discord.Thread) and (first := _first([message])):
            self._keep(message.channel.id, _Known(first, _good_until(first)))

    def changed(self, channel_id: int, ids: Collection[int]) -> None:
        # A thread has the id of the message that it was started from.
        for thread_id in (channel_id, *ids):
            known = self._threads.get(thread_id)
            if known and (not known.until or (known.message and known.message.id in ids)):
                del self._threads[thread_id]

    def clear(self) -> None:
        self._threads.clear()

    def known(self, thread: discord.Thread) -> discord.Message | None:
        known = self._threads.get(thread.id)
        return known.message if known else None

    async def of(self, thread: discord.Thread) -> discord.Message | None:
        known = self._threads.get(thread.id)
        if known and time.monotonic() < known.until:
            self._threads.move_to_end(thread.id)
            return known.message
        self._keep(thread.id, known := _Known())
        try:
            async with asyncio.timeout(_LOOKUP_SECONDS):
                oldest = [message async for message in thread.history(limit=_LOOK_AT, oldest_first=True)]
        except (discord.HTTPException, *NETWORK_ERRORS) as error:
            log.info("Could not read the start of discord:%d: %s", thread.id, type(error).__name__)
            known.until = time.monotonic() + _RETRY_SECONDS
            return None
        if self._threads.get(thread.id) is not known:
            return None  # It changed meanwhile.
        first = _first(oldest)
        if first and first.id != thread.id and isinstance(thread.parent, discord.ForumChannel):
            first = None  # The post's own message was deleted.
        known.message, known.until = first, _good_until(first)
        return first

    def _keep(self, thread_id: int, known: _Known) -> None:
        self._threads[thread_id] = known
        self._threads.move_to_end(thread_id)
        if len(self._threads) > _MOST_THREADS:
            self._threads.popitem(last=False)


def _first(oldest: list[discord.Message]) -> discord.Message | None:
    for message in oldest:
        if message.type is discord.MessageType.thread_starter_message:
            source = message.reference.resolved if message.reference else None
            return source if isinstance(source, discord.Message) else None
        if is_spoken(message):
            return message
    return None


def _good_until(message: discord.Message | None) -> float:
    expires = message and (message.attachments or message.message_snapshots)
    return time.monotonic() + _ATTACHMENT_SECONDS if expires else math.inf
