"""Logging in, and joining the two halves."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import HTTPClient, Route

from remembot.base.contract import Intake, Limit, Peers
from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot_adapters.discord import slash, startup
from remembot_adapters.discord.receiver import Receiver
from remembot_adapters.discord.rest import Rest
from remembot_adapters.discord.sender import PACED, UNPACED, DiscordSender
from remembot_adapters.discord.settings import DiscordSettings, Shard, chosen_shards
from remembot_adapters.shared.pacing import take_turn
from remembot_adapters.shared.together import run_together

# A longer rate limit is left to the queue's retry, so that it does not hold a worker.
_LONGEST_RATE_LIMIT_SECONDS = 30
_IDENTIFY = Limit("identify", 1, 5.5, queues=True)


class DiscordAdapter:
    lane = "discord"

    def __init__(self, rest: Rest, token: str, shards: Sequence[Shard], *, paced: bool) -> None:
        self._rest = rest
        self._token = token
        self._shards = shards
        self._paced = paced
        self._peers: Peers | None = None
        self.sender = DiscordSender(rest, PACED if paced else UNPACED)
        self.pulses = {shard.name: Pulse(within=120 + shard.count * _IDENTIFY.seconds) for shard in shards}

    def join(self, peers: Peers) -> None:
        self._peers = peers
        self._rest.peers = peers if self._paced else None

    async def listen(self, intake: Intake) -> None:
        await slash.register(self._rest, intake.commands)
        # A client for each shard: discord.py's sharded one reconnects them one after another, without resuming.
        # None is the sender's, because closing one ends its REST session, and replies may still be going out.
        await run_together(self._listen_on(shard, intake) for shard in self._shards)

    async def _listen_on(self, shard: Shard, intake: Intake) -> None:
        if self._peers and shard.count > 1:
            await take_turn(self._peers, _IDENTIFY)
        await Receiver(intake, self.sender, self._rest, shard, self.pulses[shard.name]).listen(self._token)


@asynccontextmanager
async def connect(settings: DiscordSettings) -> AsyncIterator[DiscordAdapter]:
    if settings.discord_token is None:
        raise SetupError(startup.WRONG_TOKEN)
    token = settings.discord_token.get_secret_value()
    shards = chosen_shards(settings.discord_shards, settings.discord_shard_ids)
    configure_library(settings)
    async with AsyncExitStack() as stack:
        http = HTTPClient(asyncio.get_running_loop(), max_ratelimit_timeout=_LONGEST_RATE_LIMIT_SECONDS)
        stack.push_async_callback(http.close)
        application_id = await startup.log_in(http, token)
        rest = Rest(http, await stack.enter_async_context(aiohttp.ClientSession()), application_id)
        stack.push_async_callback(rest.close)
        yield DiscordAdapter(rest, token, shards, paced=settings.rate_limits)


def configure_library(settings: DiscordSettings) -> None:
    """discord.py keeps all of this per process."""
    if settings.discord_api_url:
        Route.BASE = settings.discord_api_url.rstrip("/")
    if settings.discord_gateway_url:
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    # Its debug lines hold message text and interaction tokens.
    logger = logging.getLogger("discord")
    logger.setLevel(max(logger.getEffectiveLevel(), logging.INFO))
    logging.getLogger("discord.client").addFilter(_without_traceback)


def _without_traceback(record: logging.LogRecord) -> bool:
    """A reconnect is routine, but is logged with a traceback."""
    record.exc_info = None
    return True
