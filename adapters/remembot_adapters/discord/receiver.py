"""The gateway: hands what Discord reports to the intake, in order within each chat."""

import asyncio
import contextlib
import logging
import traceback
from collections.abc import AsyncIterator, Collection, Coroutine
from dataclasses import replace
from typing import Any, cast
from weakref import WeakValueDictionary

import discord

from remembot.base.contract import Chat, Command, Intake, Press, Stance, Text
from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot_adapters.discord import messages, slash, startup
from remembot_adapters.discord.above import Above
from remembot_adapters.discord.gaps import Gaps, Marks
from remembot_adapters.discord.messages import key, number
from remembot_adapters.discord.rest import NETWORK_ERRORS, Json, Rest
from remembot_adapters.discord.sender import DiscordSender
from remembot_adapters.discord.settings import Shard
from remembot_adapters.discord.starters import Starters
from remembot_adapters.discord.visibility import readable_by, rooms_of

log = logging.getLogger(__name__)

_INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
RECONNECT_SECONDS = 60.0
_CONNECTED = "connected"
_SUGGEST_SECONDS = 2.5
_DRAIN_SECONDS = 5
_ALREADY_ACKNOWLEDGED = 40060
_CALL_ERRORS = (discord.HTTPException, *NETWORK_ERRORS)


class Receiver(discord.Client):
    """Each event gets a task, which takes its chat's lock before its first `await`; that keeps the order."""

    def __init__(self, intake: Intake, sender: DiscordSender, rest: Rest, shard: Shard, pulse: Pulse) -> None:
        super().__init__(
            intents=_INTENTS,
            max_messages=None,
            allowed_mentions=discord.AllowedMentions.none(),
            shard_id=shard.id,
            shard_count=shard.count,
        )
        self._shard = shard
        self._pulse = pulse
        self._gaps = Gaps(self, rest, intake, self._accept_missed, self._hand_over_edit)
        self._marks = Marks(intake)
        self._sweeps: list[asyncio.Task[None]] = []
        self._servers_known = asyncio.Event()
        self._reported: set[int] = set()
        """The servers whose open channels this session has reported."""
        self._intake = intake
        self._sender = sender
        self._public_commands = {command.name for command in intake.commands if not command.personal}
        self._file_commands = {command.name for command in intake.commands if command.takes_file}
        self._wide_commands = {command.name for command in intake.commands if command.reads_the_server}
        self._starters = Starters()
        self._above = Above()
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._handling: set[asyncio.Task[None]] = set()

    async def listen(self, token: str) -> None:
        async with self:
            async with startup.logging_in():
                await self.login(token)
            marking = self._handle(self._marks.keep_storing())
            try:
                await self.connect()
            except discord.PrivilegedIntentsRequired:
                raise SetupError(startup.MISSING_INTENT) from None
            except discord.ConnectionClosed as closed:
                raise SetupError(startup.explain_close(closed.code)) from None
            finally:
                for task in (marking, *self._sweeps):
                    task.cancel()
                await self._drain()

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        happening: list[Any] = [event, *args]
        match happening:
            case "message", message:
                self._starters.saw(message)
                follows = self._above.speaker_before(message) == self._bot_id
                if messages.is_from_a_person(message):
                    self._gaps.saw_live(message.channel.id, message.id)
                    self._handle(self._accept_message(message, follows))
            case "raw_message_edit", edit:
                self._starters.changed(edit.channel_id, [edit.message_id])
                # Addressed or not: an edit may take the mention out. Link previews set no edit time.
                if edit.message.edited_at:
                    self._handle(self._report_edit(edit.message))
            case "raw_message_delete", deleted:
                self._starters.changed(deleted.channel_id, [deleted.message_id])
                self._handle(self._report_deletes(deleted.channel_id, [deleted.message_id]))
            case "raw_bulk_message_delete", deleted:
                self._starters.changed(deleted.channel_id, deleted.message_ids)
                self._handle(self._report_deletes(deleted.channel_id, deleted.message_ids))
            case "interaction", interaction:
                self._handle(self._interact(interaction))
            case (("guild_available" | "guild_join" | "guild_unavailable" | "guild_remove"), guild):
                self._handle(self._report_visibility(guild.id))
                self._handle(self._report_presence(guild.id))
            case "raw_thread_delete", deleted:
                self._handle(self._report_deleted_chat(deleted.thread_id))
            case "guild_channel_delete", channel:
                self._handle(self._report_visibility(channel.guild.id))
                self._handle(self._report_deleted_chat(channel.id))
            case _, changed, *_ if (
                event.startswith(("guild_channel_", "guild_role_")) and "pins" not in event
            ):
                self._handle(self._report_visibility(changed.guild.id))
            case ("connect",):
                self._new_session()
            case ("ready",) if not self.is_closed():
                self._servers_known.set()
                self._handle(self._report_servers_left())
            case ("resumed",):
                self._pulse.beat(_CONNECTED)
            case ("disconnect",) if self.ws is None:
                # discord.py's retry crashes if it has never been connected.
                raise SetupError(startup.NO_GATEWAY) from None
            case ("disconnect",) if self._pulse.state == _CONNECTED:
                self._pulse.beat("reconnecting", RECONNECT_SECONDS)
        super().dispatch(event, *args, **kwargs)

    @property
    def _bot_id(self) -> int:
        assert self.user is not None
        return self.user.id

    def _new_session(self) -> None:
        self._pulse.beat(_CONNECTED)
        self._starters.clear()  # Edits may have been missed.
        self._servers_known.clear()
        self._reported.clear()
        self._gaps.new_session()
        self._handle(self._catch_up())

    async def _catch_up(self) -> None:
        chats = await self._gaps.find(self._shard)

        for sweep in self._sweeps:
            sweep.cancel()
        direct, shared = [id for id, server in chats if not server], [id for id, server in chats if server]
        self._sweeps = [
            self._handle(self._sweep(direct, in_servers=False)),
            self._handle(self._sweep(shared, in_servers=True)),
        ]

    async def _sweep(self, channel_ids: list[int], *, in_servers: bool) -> None:
        if in_servers:
            await self._servers_known.wait()
        for channel_id in channel_ids:
            async with self._turn_in(channel_id):
                pass

    @contextlib.asynccontextmanager
    async def _turn_in(self, channel_id: int) -> AsyncIterator[None]:
        async with self._lock(channel_id):
            await self._gaps.fill(channel_id)
            yield

    def _handle(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._handling.add(task)
        task.add_done_callback(self._handled)
        return task

    def _handled(self, task: asyncio.Task[None]) -> None:
        self._handling.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Without the error's message, which may quote someone.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A Discord event failed with %s\n%s", type(error).__name__, frames)

    async def _drain(self) -> None:
        """Discord will not send these events again, so they get a moment to be stored."""
        try:
            if self._handling:
                await asyncio.wait(self._handling, timeout=_DRAIN_SECONDS)
            await asyncio.wait([self._handle(self._marks.store())], timeout=1)
        finally:
            for task in self._handling:
                task.cancel()

    def _lock(self, snowflake: int) -> asyncio.Lock:
        return self._locks.setdefault(snowflake, asyncio.Lock())

    async def _visibility_reported(self, guild_id: int | None) -> None:
        """A turn must not read from a channel that was closed just before it."""
        if guild_id:
            # Negated, because an old server's first channel shares its id.
            async with self._lock(-guild_id):
                pass
            if guild_id not in self._reported and self.get_guild(guild_id):
                await self._report_visibility(guild_id)

    async def _report_visibility(self, guild_id: int) -> None:
        async with self._lock(-guild_id):
            await self._gaps.listed.wait()  # They need to know what was open before.
            guild = self.get_guild(guild_id)
            await self._intake.describe_rooms(key(guild_id), rooms_of(guild) if guild else [])
            self._reported.add(guild_id)

    async def _report_presence(self, guild_id: int) -> None:
        async with self._lock(-guild_id):
            await self._intake.set_present(key(guild_id), self.get_guild(guild_id) is not None)

    async def _report_servers_left(self) -> None:
        """Those that removed the bot while it was away. One that is merely unavailable is still listed."""
        for guild_id in map(number, await self._intake.servers()):
            if self._shard.hears(guild_id) and not self.get_guild(guild_id):
                await self._report_presence(guild_id)

    async def _report_deleted_chat(self, channel_id: int) -> None:
        async with self._lock(channel_id):
            await self._intake.delete_chat(key(channel_id))

    async def _chat_of(self, message: discord.Message, *, look_up: bool) -> Chat:
        channel: discord.abc.Snowflake = message.channel
        guild_id = message.guild.id if message.guild else None
        if isinstance(channel, discord.PartialMessageable):
            guild_id = channel.guild_id
            if look_up:
                with contextlib.suppress(discord.InvalidData, *_CALL_ERRORS):
                    channel = await self.fetch_channel(channel.id)
        await self._visibility_reported(guild_id)
        return messages.chat_of(channel, guild_id)

    async def _is_addressed(self, message: discord.Message) -> bool:
        if messages.addresses(message, self._bot_id):
            return True
        thread = message.channel
        if not isinstance(thread, discord.Thread) or isinstance(thread.parent, discord.ForumChannel):
            return False
        # Only a public thread can have been started from a message. It is then its author's.
        first = None if thread.is_private() else await self._starters.of(thread)
        return (first.author.id if first and first.id == thread.id else thread.owner_id) == self._bot_id

    def _stance_of(self, message: discord.Message, follows_the_bot: bool) -> Stance | None:
        thread = message.channel
        first = self._starters.known(thread) if isinstance(thread, discord.Thread) else None
        if message.id in (thread.id, first and first.id):
            return "opens"
        return "aside" if messages.is_aside(message) else "follows" if follows_the_bot else None

    async def _content_of(self, message: discord.Message, addressed: bool) -> Text | Command:
        content = messages.content_of(message, self._bot_id, addressed, self._file_commands)
        thread = message.channel
        if isinstance(content, Text) and not content.quote and isinstance(thread, discord.Thread):
            first = await self._starters.of(thread) if addressed else self._starters.known(thread)
            if first and first.id != message.id:
                return replace(content, quote=messages.quote_of(first, self._bot_id))
        return content

    async def _accept_message(self, message: discord.Message, follows_the_bot: bool) -> None:
        async with self._turn_in(message.channel.id):
            await self._hand_over(message, may_be_open=True, follows_the_bot=follows_the_bot)

    async def _accept_missed(self, message: discord.Message, as_it_was: Chat) -> None:
        if messages.is_from_a_person(message):
            # In a task, so that one that fails is logged and does not take the later ones with it.
            await asyncio.wait([self._handle(self._hand_over(message, may_be_open=as_it_was.open))])

    async def _hand_over(
        self, message: discord.Message, *, may_be_open: bool, follows_the_bot: bool = False
    ) -> None:
        addressed = await self._is_addressed(message)
        content = await self._content_of(message, addressed)
        # A command that is not addressed may be meant for another bot, and is no talk either.
        if addressed or isinstance(content, Text):
            chat = await self._chat_of(message, look_up=addressed)
            incoming = messages.from_message(
                message, chat if may_be_open else replace(chat, open=False), content
            )
            if chat.server and isinstance(content, Text):
                said = message.channel.id, message.author.id, message.id
                incoming = replace(incoming, thread=messages.thread_from(message, incoming.chat))
                if addressed:
                    incoming = replace(incoming, above=self._above.take(*said))
                else:
                    self._above.note(*said)
                    stance = self._stance_of(message, follows_the_bot)
                    incoming = replace(incoming, content=replace(content, stance=stance))
            if notice := await self._intake.accept(incoming):
                self._handle(self._sender.notify(incoming, notice))
        self._marks.note(message.channel.id, message.id)

    async def _report_edit(self, message: discord.Message) -> None:
        async with self._turn_in(message.channel.id):
            await self._hand_over_edit(message)

    async def _hand_over_edit(self, message: discord.Message) -> None:
        if messages.is_from_a_person(message):
            content = await self._content_of(message, await self._is_addressed(message))
            chat = await self._chat_of(message, look_up=True)
            await self._intake.edit(messages.from_message(message, chat, content))

    async def _report_deletes(self, channel_id: int, ids: Collection[int]) -> None:
        async with self._turn_in(channel_id):
            await self._intake.delete(key(channel_id), [str(id) for id in sorted(ids)])

    async def _interact(self, interaction: discord.Interaction) -> None:
        match interaction.type:
            case discord.InteractionType.application_command:
                command = slash.read(interaction)
                await self._accept_interaction(
                    interaction, command, command.name not in self._public_commands
                )
            case discord.InteractionType.component if interaction.message:
                press = Press(cast(Json, interaction.data)["custom_id"])
                ephemeral = press.apart or interaction.message.flags.ephemeral
                await self._accept_interaction(interaction, press, ephemeral)
            case discord.InteractionType.autocomplete:
                await self._suggest(interaction)

    async def _accept_interaction(
        self, interaction: discord.Interaction, content: Command | Press, ephemeral: bool
    ) -> None:
        # Discord allows three seconds, however long this chat's earlier messages take to store.
        apart = isinstance(content, Press) and content.apart
        deferred = asyncio.create_task(_defer(interaction, ephemeral, apart))
        channel_id = interaction.channel_id or interaction.id
        self._gaps.saw_live(channel_id, interaction.id)
        async with self._turn_in(channel_id):
            if not await deferred:
                return  # Discord tells the person that it failed, so it must have no effect.
            await self._visibility_reported(interaction.guild_id)
            incoming = messages.from_interaction(interaction, content, ephemeral)
            wide = isinstance(content, Press) or content.name in self._wide_commands
            if ephemeral and wide and isinstance(interaction.user, discord.Member):
                chat = incoming.chat
                here = [chat.parent or chat.key] * interaction.permissions.read_message_history
                incoming = replace(incoming, readable=[*readable_by(interaction.user), *here])
            if isinstance(content, Command) and content.name == "ask":
                above = self._above.take(channel_id, interaction.user.id, interaction.id)
                incoming = replace(incoming, above=above)
            notice = await self._intake.accept(incoming)
            self._marks.note(channel_id, interaction.id)
        if notice:
            await self._sender.notify(incoming, notice)

    async def _suggest(self, interaction: discord.Interaction) -> None:
        chat, author = messages.interaction_chat(interaction), messages.interaction_author(interaction)
        try:
            async with asyncio.timeout(_SUGGEST_SECONDS):
                suggestions = await self._intake.suggest(chat, author, slash.read(interaction))
        except TimeoutError:
            suggestions = []
        with contextlib.suppress(*_CALL_ERRORS):  # The next keystroke asks again.
            await interaction.response.autocomplete(slash.choices(suggestions))


async def _defer(interaction: discord.Interaction, ephemeral: bool, apart: bool) -> bool:
    try:
        await interaction.response.defer(ephemeral=ephemeral, thinking=apart)
    except _CALL_ERRORS as error:
        if isinstance(error, discord.HTTPException) and error.code == _ALREADY_ACKNOWLEDGED:
            return True
        log.warning("Could not acknowledge a Discord interaction: %s", type(error).__name__)
        return False
    return True
