"""The registry of platforms, and the settings that they add."""

from typing import cast

from remembot.base.keys import KeyGrammar
from remembot.base.settings import Settings, read_settings, variable_names
from remembot_adapters import discord, telegram, terminal

PLATFORMS = (telegram.PLATFORM, discord.PLATFORM, terminal.PLATFORM)

SERVICES = {platform: platform.service for platform in PLATFORMS if platform.service}
AllSettings = cast(
    type[Settings],
    type(
        "AllSettings",
        tuple(service.settings for service in SERVICES.values()),
        {"__module__": __name__, "key_grammar": KeyGrammar({each.name: each.ids for each in PLATFORMS})},
    ),
)
VARIABLES = variable_names(AllSettings)


def load_settings(**instead: str) -> Settings:
    return read_settings(AllSettings, **instead)
