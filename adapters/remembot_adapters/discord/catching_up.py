"""What was said while the bot was away. Discord replays none of it to a new session, but channels have a history."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

import discord
from discord.utils import snowflake_time, time_snowflake

from remembot.contract import Chat, Intake, LastHeard
from remembot_adapters.discord.rest import NETWORK_ERRORS, Rest
from remembot_adapters.discord.shards import Shard
from remembot_adapters.discord.translating import key

log = logging.getLogger(__name__)

MOST_CHATS = 5000
MOST_MESSAGES = 1000
OLDEST = timedelta(hours=24)
_PAGE = 100
_PAGE_SECONDS = 30
_RETRY_PAUSES = (1, 4, None)
_MARK_SECONDS = 2


class Marks:
    """Tells the intake how far each chat has come, in batches, so that no message waits for that."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._latest: dict[int, int] = {}
        self._changed = asyncio.Event()

    def note(self, channel_id: int, id: int) -> None:
        self._latest[channel_id] = max(id, self._latest.get(channel_id, 0))
        self._changed.set()

    async def keep_storing(self) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            await self.store()
            await asyncio.sleep(_MARK_SECONDS)

    async def store(self) -> None:
        if latest := dict(self._latest):
            await self._intake.mark_heard({key(c): (str(id), snowflake_time(id)) for c, id in latest.items()})
            self._latest = dict(self._latest.items() - latest.items())


class Gaps:
    """The chats in which something may have been missed. Fill one under its lock, before anything live."""

    def __init__(
        self,
        client: discord.Client,
        rest: Rest,
        accept: Callable[[discord.Message, Chat], Awaitable[None]],
    ) -> None:
        self._client = client
        self._rest = rest
        self._accept = accept
        self._open: dict[int, LastHeard] = {}
        self._live_from: dict[int, int] = {}
        self._sessions_unlisted = 0
        self.listed = asyncio.Event()
        self.listed.set()

    def new_session(self) -> None:
        self._sessions_unlisted += 1
        self._live_from.clear()
        self.listed.clear()

    async def find(self, intake: Intake, shard: Shard) -> list[tuple[int, int | None]]:
        """Once for each new session. Returns the ids of each chat and its server."""
        try:
            for heard in await intake.last_heard(MOST_CHATS * shard.count):
                if shard.hears(_guild_id(heard.chat)):
                    self._open.setdefault(_number(heard.chat.key), heard)
        finally:
            self._sessions_unlisted -= 1
            if not self._sessions_unlisted:
                self.listed.set()
        return [(id, _guild_id(heard.chat)) for id, heard in self._open.items()]

    def saw_live(self, channel_id: int, id: int) -> None:
        if channel_id in self._open or not self.listed.is_set():
            self._live_from.setdefault(channel_id, id)

    async def fill(self, channel_id: int) -> None:
        await self.listed.wait()
        if heard := self._open.pop(channel_id, None):
            try:
                await self._read_on(channel_id, heard)
            except asyncio.CancelledError:
                self._open[channel_id] = heard  # Or a live message would move the mark past it.
                raise

    async def _read_on(self, channel_id: int, heard: LastHeard) -> None:
        # Without an id, the last message comes again, and is known.
        after = int(heard.id) if heard.id else time_snowflake(heard.time) - 1
        after = max(after, time_snowflake(datetime.now(UTC) - OLDEST))
        for _ in range(MOST_MESSAGES // _PAGE):
            page = await self._page(heard.chat, after)
            for message in page:
                if message.id >= self._live_from.get(channel_id, message.id + 1):
                    return
                await self._accept(message, heard.chat)
            if len(page) < _PAGE:
                return
            after = page[-1].id
        log.warning("Caught up on only the first %d messages in %s", MOST_MESSAGES, heard.chat.key)

    async def _page(self, chat: Chat, after: int) -> list[discord.Message]:
        for pause in _RETRY_PAUSES:
            try:
                async with asyncio.timeout(_PAGE_SECONDS):
                    return await self._read(chat, after)
            except (discord.Forbidden, discord.NotFound, discord.InvalidData):
                log.info("Cannot catch up in %s: it is gone, or the bot may not read its history", chat.key)
                break
            except (discord.HTTPException, *NETWORK_ERRORS) as error:
                if pause is None:
                    log.warning("Could not catch up in %s: %s", chat.key, type(error).__name__)
                else:
                    await asyncio.sleep(pause)
        return []

    async def _read(self, chat: Chat, after: int) -> list[discord.Message]:
        channel = await self._channel(chat)
        if not isinstance(channel, discord.abc.Messageable):
            return []
        if (getattr(channel, "last_message_id", None) or after + 1) <= after:
            return []
        await self._rest.take_turn()
        history = channel.history(limit=_PAGE, after=discord.Object(after), oldest_first=True)
        return [message async for message in history]

    async def _channel(self, chat: Chat) -> object:
        id, guild_id = _number(chat.key), _guild_id(chat)
        if guild_id is None:
            # As the gateway makes one, which saves a call for each.
            return discord.DMChannel._from_message(self._client._connection, id) if chat.private else None
        if not (guild := self._client.get_guild(guild_id)):
            return None
        if channel := guild.get_channel_or_thread(id):
            return channel
        await self._rest.take_turn()
        return await self._client.fetch_channel(id)  # A thread may have been archived since.


def _number(key: str) -> int:
    return int(key.removeprefix("discord:"))


def _guild_id(chat: Chat) -> int | None:
    return _number(chat.server) if chat.server else None
