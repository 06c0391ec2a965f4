"""What can be wrong with an operator's Discord set-up, and what to tell them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord
from discord.http import HTTPClient

from remembot.base.errors import SetupError
from remembot_adapters.discord.rest import NETWORK_ERRORS, Json

WRONG_TOKEN = (
    "Discord does not accept DISCORD_BOT_TOKEN. "
    "Copy a new token from the Bot page at https://discord.com/developers/applications."
)
MISSING_INTENT = (
    "The Discord bot lacks the Message Content intent. "
    "Turn it on, on the Bot page at https://discord.com/developers/applications."
)
NO_API = "Cannot reach Discord's API. Check the network, and REMEMBOT_DISCORD_API_URL if it is set."
NO_GATEWAY = (
    "Cannot reach Discord's gateway. Check the network, and REMEMBOT_DISCORD_GATEWAY_URL if it is set."
)

_LOGIN_SECONDS = 30
_CLOSE_CODES = {
    4004: WRONG_TOKEN,
    4010: "Discord refused the shard. Give every process the same REMEMBOT_DISCORD_SHARDS.",
    4011: "The Discord bot is in over 2,500 servers a shard. Raise REMEMBOT_DISCORD_SHARDS.",
    4014: MISSING_INTENT,
}


@asynccontextmanager
async def logging_in() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_LOGIN_SECONDS):
            yield
    except discord.LoginFailure:
        raise SetupError(WRONG_TOKEN) from None
    except (discord.HTTPException, discord.RateLimited, *NETWORK_ERRORS):
        raise SetupError(NO_API) from None


async def log_in(http: HTTPClient, token: str) -> int:
    """Returns the application's id."""
    application = await fetch_application(http, token)
    if not reads_content(application):
        raise SetupError(MISSING_INTENT)
    return int(application["id"])


async def fetch_application(http: HTTPClient, token: str) -> Json:
    async with logging_in():
        await http.static_login(token)
        application = await http.application_info()
    if not isinstance(application, dict) or "id" not in application:
        raise SetupError(NO_API)
    return dict(application)


def reads_content(application: Json) -> bool:
    content = discord.ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True)
    return bool(application.get("flags", 0) & content.value)


def explain_close(code: int) -> str:
    return _CLOSE_CODES.get(code, f"Discord closed the gateway for good, with code {code}. Update Remembot.")
