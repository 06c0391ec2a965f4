"""Which channels everyone on a server can view. Whatever is unknown counts as closed."""

import discord

# Discord gives this name, and made-up permissions, to a channel that is hidden from the bot.
_HIDDEN = "___hidden___"


def is_open(channel: object) -> bool:
    if isinstance(channel, discord.Thread):
        return not channel.is_private() and is_open(channel.parent)
    if not isinstance(channel, discord.abc.GuildChannel) or channel.name == _HIDDEN:
        return False
    everyone = channel.guild.get_role(channel.guild.id)
    if everyone is None or channel.guild.unavailable:
        return False
    views = {target.id: overwrite.view_channel for target, overwrite in channel.overwrites.items()}
    if False in views.values():
        return False
    return bool(
        views.get(everyone.id) or everyone.permissions.view_channel or everyone.permissions.administrator
    )


def open_channel_ids(guild: discord.Guild) -> list[int]:
    rooms = (channel for channel in guild.channels if not isinstance(channel, discord.CategoryChannel))
    return [room.id for room in rooms if is_open(room)]
