"""The Discord adapter. docs/running/platforms.md describes it for operators."""

from remembot.base.keys import NUMBER, IdPatterns
from remembot_adapters.discord.settings import DiscordSettings
from remembot_adapters.shared.platform import Platform, Service, lazily

PLATFORM = Platform(
    "discord",
    IdPatterns(person=NUMBER, place=NUMBER),
    Service(
        DiscordSettings,
        connect=lazily(f"{__name__}.adapter:connect"),
        look_up=lazily(f"{__name__}.checks:look_up"),
        directions="Open https://discord.com/developers/applications and make a New Application.\n"
        "On its Bot page, turn on Message Content Intent, save, and press Reset Token.",
    ),
)
