"""Slash commands: registering them, reading them and completing their arguments."""

import logging
from collections.abc import Mapping, Sequence
from typing import cast

import discord
from discord.app_commands import Choice
from discord.http import Route

from remembot.base.contract import Command, CommandInfo
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot.base.text import shorten
from remembot_adapters.discord.files import attachment
from remembot_adapters.discord.rest import Json, Rest

log = logging.getLogger(__name__)

_LONGEST_LABEL = 100
_MOST_CHOICES = 25
_FILE = discord.AppCommandOptionType.attachment.value
_SERVER_INSTALL = [0]
_SERVERS_AND_DMS = [0, 1]


async def register(rest: Rest, commands: Sequence[CommandInfo]) -> None:
    route = Route("PUT", "/applications/{application_id}/commands", application_id=rest.application_id)
    try:
        await rest.call(route, [_definition(command) for command in commands])
    except (PlatformUnavailable, Undeliverable) as error:
        log.warning("Slash commands stay as they were until the next start: %s", error)


def read(interaction: discord.Interaction) -> Command:
    data = cast(Json, interaction.data)
    values = [str(option.get("value", "")) for option in data.get("options", []) if option["type"] != _FILE]
    files = tuple(
        attachment(file["filename"], file.get("content_type"), file["size"], file["url"], file["id"])
        for file in data.get("resolved", {}).get("attachments", {}).values()
    )
    return Command(data["name"], " ".join(values).strip(), files)


def choices(suggestions: Sequence[tuple[str, str]]) -> list[Choice[str]]:
    """A value that is too long is left out: shortened, it would mean something else."""
    return [
        Choice(name=shorten(" ".join(label.split()) or value, _LONGEST_LABEL), value=value)
        for label, value in suggestions
        if 0 < len(value) <= _LONGEST_LABEL
    ][:_MOST_CHOICES]


def _definition(command: CommandInfo) -> Json:
    described = {
        "description": shorten(command.descriptions["en"], _LONGEST_LABEL),
        "description_localizations": _by_locale(command.descriptions),
    }
    option = {
        "type": discord.AppCommandOptionType.string.value,
        "name": command.argument,
        "required": command.argument_required,
        "autocomplete": command.suggests,
    }
    options: list[Json] = [described | option] if command.argument else []
    if command.takes_file:
        name = "attachment" if command.argument == "file" else "file"
        options.append(described | {"type": _FILE, "name": name, "required": False})
    return described | {
        "type": discord.AppCommandType.chat_input.value,
        "name": command.name,
        "options": options,
        "contexts": _SERVERS_AND_DMS,
        "integration_types": _SERVER_INSTALL,
    }


def _by_locale(descriptions: Mapping[str, str]) -> dict[str, str]:
    """`zh` serves both `zh-CN` and `zh-TW`, unless one has its own text."""
    return {
        locale.value: shorten(text, _LONGEST_LABEL)
        for locale in discord.Locale
        if (text := descriptions.get(locale.value) or descriptions.get(locale.value.partition("-")[0]))
    }
