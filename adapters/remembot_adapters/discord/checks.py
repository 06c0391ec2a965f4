"""What setup and doctor ask Discord. Only reads over REST, which a running bot does not notice."""

import asyncio

import discord
from discord.http import HTTPClient

from remembot_adapters.discord import startup
from remembot_adapters.discord.adapter import configure_library
from remembot_adapters.discord.settings import DiscordSettings
from remembot_adapters.shared.findings import Finding
from remembot_adapters.shared.platform import Account

# docs/running/platforms.md says what each is for.
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    create_public_threads=True,
    read_message_history=True,
    attach_files=True,
)
ENDPOINT_SET = (
    "Commands and buttons go to another server, because an Interactions Endpoint URL is set. "
    "Empty it on the General Information page at https://discord.com/developers/applications."
)


def invite_link(application_id: str) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}"
        f"&scope=bot+applications.commands&permissions={PERMISSIONS.value}"
    )


async def look_up(settings: DiscordSettings) -> Account:
    assert settings.discord_token
    configure_library(settings)
    http = HTTPClient(asyncio.get_running_loop())
    try:
        application = await startup.fetch_application(http, settings.discord_token.get_secret_value())
    finally:
        await http.close()
    switches = [Finding.of("Discord intents", startup.MISSING_INTENT)]
    if startup.reads_content(application):
        switches = [Finding("Discord intents", "ok", "The Message Content intent is on.")]
    if application.get("interactions_endpoint_url"):
        switches.append(Finding.of("Discord commands", ENDPOINT_SET))
    return Account(
        Finding("Discord token", "ok", f"This token belongs to {application['name']}."),
        switches,
        invitation=f"Add the bot to your Discord server:\n{invite_link(application['id'])}",
        claiming="On Discord, once the bot is in your server, send it this in a direct message:\n{code}",
    )
