"""What setup and doctor ask Discord. Only reads over REST, which a running bot does not notice."""

import asyncio
from dataclasses import dataclass

import discord
from discord.http import HTTPClient

from remembot.settings import Settings
from remembot_adapters.discord import startup
from remembot_adapters.discord.adapter import configure_library

# docs/discord.md says what each is for.
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    attach_files=True,
)
ENDPOINT_SET = (
    "Commands and buttons go to another server, because an Interactions Endpoint URL is set. "
    "Empty it on the General Information page at https://discord.com/developers/applications."
)


@dataclass(frozen=True)
class Identity:
    id: str
    name: str
    reads_content: bool
    has_endpoint: bool


def invite_link(application_id: str) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}"
        f"&scope=bot+applications.commands&permissions={PERMISSIONS.value}"
    )


async def look_up(settings: Settings) -> Identity:
    assert settings.discord_token
    configure_library(settings)
    http = HTTPClient(asyncio.get_running_loop())
    try:
        application = await startup.fetch_application(http, settings.discord_token.get_secret_value())
    finally:
        await http.close()
    return Identity(
        application["id"],
        application["name"],
        startup.reads_content(application),
        bool(application.get("interactions_endpoint_url")),
    )
