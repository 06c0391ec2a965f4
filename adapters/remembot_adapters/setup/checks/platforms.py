"""Tokens, and the switches on each platform that the bot depends on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from remembot.settings import Settings
from remembot_adapters.setup.checks import Finding


@dataclass(frozen=True)
class Account:
    """A bot whose token works."""

    token: Finding
    switches: list[Finding]
    invitation: str = ""
    claiming: str = ""
    """How to send it an owner's code, with `{code}` in the code's place."""


async def _telegram(settings: Settings) -> Account:
    from remembot_adapters.telegram import checks

    bot = await checks.look_up(settings)
    if bot.hears_groups:
        privacy = Finding("Telegram privacy", "ok", "Privacy mode is off, so mentions in groups arrive.")
    else:
        privacy = Finding.of("Telegram privacy", checks.PRIVACY_MODE, "warning")
    return Account(
        Finding("Telegram token", "ok", f"This token belongs to @{bot.username}."),
        [privacy],
        claiming=f"On Telegram, open this link and press Start:\n{bot.start_link('{code}')}",
    )


async def _discord(settings: Settings) -> Account:
    from remembot_adapters.discord import checks, startup

    bot = await checks.look_up(settings)
    if bot.reads_content:
        switches = [Finding("Discord intents", "ok", "The Message Content intent is on.")]
    else:
        switches = [Finding.of("Discord intents", startup.MISSING_INTENT)]
    if bot.has_endpoint:
        switches.append(Finding.of("Discord commands", checks.ENDPOINT_SET))
    return Account(
        Finding("Discord token", "ok", f"This token belongs to {bot.name}."),
        switches,
        invitation=f"Add the bot to your Discord server:\n{checks.invite_link(bot.id)}",
        claiming="On Discord, once the bot is in your server, send it this in a direct message:\n{code}",
    )


@dataclass(frozen=True)
class Platform:
    name: str
    token: str
    """The setting's name."""
    look_up: Callable[[Settings], Awaitable[Account]]
    """Raises SetupError."""
    directions: str


PLATFORMS = (
    Platform(
        "Telegram",
        "telegram_token",
        _telegram,
        "Open https://t.me/BotFather, send /newbot and choose a name.\n"
        "BotFather answers with a token that looks like 123456:ABC-def...",
    ),
    Platform(
        "Discord",
        "discord_token",
        _discord,
        "Open https://discord.com/developers/applications and make a New Application.\n"
        "On its Bot page, turn on Message Content Intent, save, and press Reset Token.",
    ),
)
