"""Logging in, and joining the two halves."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import HTTPClient, Route

from remembot.contract import Adapter, Intake
from remembot.errors import SetupError
from remembot.settings import Settings
from remembot_adapters.discord import slash, startup
from remembot_adapters.discord.receiving import Receiver
from remembot_adapters.discord.rest import Rest
from remembot_adapters.discord.sending import PACED, UNPACED, DiscordSender

# A longer rate limit is left to the queue's retry, so that it does not hold a worker.
_LONGEST_RATE_LIMIT_SECONDS = 30


@dataclass(frozen=True)
class DiscordAdapter:
    sender: DiscordSender
    rest: Rest
    token: str = field(repr=False)
    lane: str = "discord"

    async def listen(self, intake: Intake) -> None:
        await slash.register(self.rest, intake.commands)
        # A client of its own, because closing one ends its REST session, and replies may still be going out.
        await Receiver(intake, self.sender).listen(self.token)


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Adapter]:
    if settings.discord_token is None:
        raise SetupError(startup.WRONG_TOKEN)
    token = settings.discord_token.get_secret_value()
    _configure_library(settings)
    async with AsyncExitStack() as stack:
        http = HTTPClient(asyncio.get_running_loop(), max_ratelimit_timeout=_LONGEST_RATE_LIMIT_SECONDS)
        stack.push_async_callback(http.close)
        application_id = await startup.log_in(http, token)
        rest = Rest(http, await stack.enter_async_context(aiohttp.ClientSession()), application_id)
        stack.push_async_callback(rest.close)
        yield DiscordAdapter(DiscordSender(rest, PACED if settings.rate_limits else UNPACED), rest, token)


def _configure_library(settings: Settings) -> None:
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
