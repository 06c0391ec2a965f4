"""What was said, edited and deleted while the bot was away. Discord replays none of it to a new session, but channels have a history."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import discord
from discord.utils import snowflake_time, time_snowflake

from remembot.base.contract import Chat, Intake, LastHeard
from remembot_adapters.discord.messages import key, number
from remembot_adapters.discord.rest import NETWORK_ERRORS, Rest
from remembot_adapters.discord.settings import Shard

log = logging.getLogger(__name__)

T = TypeVar("T")
Channel = (
    discord.DMChannel | discord.Thread | discord.TextChannel | discord.VoiceChannel | discord.StageChannel
)

MOST_CHATS = 5000
MOST_MESSAGES = 1000
OLDEST = timedelta(hours=24)
# How far back deletions and edits are looked for.
MOST_CHECKED = 50
OLDEST_CHECKED = timedelta(days=7)
_UNKNOWN_CHANNEL = 10003
_SLACK = timedelta(minutes=1)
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
        intake: Intake,
        accept: Callable[[discord.Message, Chat], Awaitable[None]],
        report_edit: Callable[[discord.Message], Awaitable[None]],
    ) -> None:
        self._client = client
        self._rest = rest
        self._intake = intake
        self._accept = accept
        self._report_edit = report_edit
        self._open: dict[int, LastHeard] = {}
        self._live_from: dict[int, int] = {}
        self._sessions_unlisted = 0
        self.listed = asyncio.Event()
        self.listed.set()

    def new_session(self) -> None:
        self._sessions_unlisted += 1
        self._live_from.clear()
        self.listed.clear()

    async def find(self, shard: Shard) -> list[tuple[int, int | None]]:
        """Once for each new session. Returns the ids of each chat and its server."""
        try:
            for heard in await self._intake.last_heard(MOST_CHATS * shard.count):
                if shard.hears(_guild_id(heard.chat)):
                    self._open.setdefault(number(heard.chat.key), heard)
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
                if channel := await self._patiently(heard.chat, lambda: self._channel(heard.chat)):
                    await self._check_held(channel, heard)
                    await self._read_on(channel, heard)
            except asyncio.CancelledError:
                self._open[channel_id] = heard  # Or a live message would move the mark past it.
                raise

    async def _check_held(self, channel: Channel, heard: LastHeard) -> None:
        held = await self._intake.held(heard.chat.key, datetime.now(UTC) - OLDEST_CHECKED, MOST_CHECKED)
        unchecked = sorted(int(id) for id in held if id.isdigit())
        if isinstance(channel, discord.Thread) and not isinstance(channel.parent, discord.ForumChannel):
            unchecked = [id for id in unchecked if id != channel.id]  # It is in the channel above.
        while unchecked:
            page = await self._page(channel, heard.chat, unchecked[0] - 1)
            if page is None or not (page or _may_read_history(channel)):
                return
            end = page[-1].id if len(page) == _PAGE else unchecked[-1]
            missing = {id for id in unchecked if id <= end and held[str(id)]} - {m.id for m in page}
            await self._intake.delete(heard.chat.key, [str(id) for id in sorted(missing)])
            for message in page:
                if str(message.id) in held and message.edited_at and message.edited_at >= heard.time - _SLACK:
                    await self._report_edit(message)
            unchecked = [id for id in unchecked if id > end]

    async def _read_on(self, channel: Channel, heard: LastHeard) -> None:
        # Without an id, the last message comes again, and is known.
        after = int(heard.id) if heard.id else time_snowflake(heard.time) - 1
        after = max(after, time_snowflake(datetime.now(UTC) - OLDEST))
        for _ in range(MOST_MESSAGES // _PAGE):
            if (getattr(channel, "last_message_id", None) or after + 1) <= after:
                return
            page = await self._page(channel, heard.chat, after) or []
            for message in page:
                if message.id >= self._live_from.get(channel.id, message.id + 1):
                    return
                await self._accept(message, heard.chat)
            if len(page) < _PAGE:
                return
            after = page[-1].id
        log.warning("Caught up on only the first %d messages in %s", MOST_MESSAGES, heard.chat.key)

    async def _page(self, channel: Channel, chat: Chat, after: int) -> list[discord.Message] | None:
        async def read() -> list[discord.Message]:
            await self._rest.take_turn()
            history = channel.history(limit=_PAGE, after=discord.Object(after), oldest_first=True)
            return [message async for message in history]

        return await self._patiently(chat, read)

    async def _patiently(self, chat: Chat, call: Callable[[], Awaitable[T]]) -> T | None:
        for pause in _RETRY_PAUSES:
            try:
                async with asyncio.timeout(_PAGE_SECONDS):
                    return await call()
            except (discord.Forbidden, discord.NotFound, discord.InvalidData) as error:
                log.info("Cannot catch up in %s: it is gone, or the bot may not read its history", chat.key)
                if chat.server and getattr(error, "code", None) == _UNKNOWN_CHANNEL:
                    await self._intake.delete_chat(chat.key)
                break
            except (discord.HTTPException, *NETWORK_ERRORS) as error:
                if pause is None:
                    log.warning("Could not catch up in %s: %s", chat.key, type(error).__name__)
                else:
                    await asyncio.sleep(pause)
        return None

    async def _channel(self, chat: Chat) -> Channel | None:
        id, guild_id = number(chat.key), _guild_id(chat)
        if guild_id is None:
            if not chat.private:
                return None
            await self._rest.take_turn()
            return direct if isinstance(direct := await self._client.fetch_channel(id), Channel) else None
        if not (guild := self._client.get_guild(guild_id)) or guild.unavailable:
            return None
        channel: object = guild.get_channel_or_thread(id)
        if not channel:
            await self._rest.take_turn()
            channel = await self._client.fetch_channel(id)  # A thread may have been archived since.
        return channel if isinstance(channel, Channel) else None


def _may_read_history(channel: Channel) -> bool:
    """Without that permission a history is empty, as if all of it had been deleted."""
    if isinstance(channel, discord.DMChannel):
        return True
    room, me = channel.parent if isinstance(channel, discord.Thread) else channel, channel.guild.me
    return bool(room and me and room.permissions_for(me).read_message_history)


def _guild_id(chat: Chat) -> int | None:
    return number(chat.server) if chat.server else None
