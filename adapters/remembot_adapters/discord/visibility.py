"""Who can read which channel's past messages. Whatever is unknown counts as closed."""

import hashlib

import discord

from remembot.base.contract import Obstacle, Room
from remembot_adapters.discord.routes import ReplyRoute

# Discord gives this name, and made-up permissions, to a channel that is hidden from the bot.
_HIDDEN = "___hidden___"


def is_open(channel: object) -> bool:
    if isinstance(channel, discord.Thread):
        return not channel.is_private() and is_open(channel.parent)
    if not isinstance(channel, discord.abc.GuildChannel) or channel.name == _HIDDEN:
        return False
    everyone = channel.guild.get_role(channel.guild.id)
    if everyone is None or channel.guild.unavailable or getattr(channel, "nsfw", False):
        return False
    needed = _for_reading(channel) | discord.Permissions(view_channel=True)
    granted = needed if everyone.permissions.administrator else everyone.permissions
    for target, overwrite in channel.overwrites.items():
        allowed, denied = overwrite.pair()
        if (denied & needed).value:
            return False
        if target.id == everyone.id:
            granted = granted | allowed
    return granted.is_superset(needed)


def rooms_of(guild: discord.Guild) -> list[Room]:
    return [_room(channel) for channel in _channels(guild)]


def readable_by(member: discord.Member) -> list[str]:
    def may_read(channel: discord.abc.GuildChannel) -> bool:
        rights = channel.permissions_for(member)
        return rights.view_channel and rights.is_superset(_for_reading(channel))

    return [f"discord:{channel.id}" for channel in _channels(member.guild) if may_read(channel)]


def _channels(guild: discord.Guild) -> list[discord.abc.GuildChannel]:
    if guild.unavailable or not guild.get_role(guild.id):
        return []
    return [c for c in guild.channels if not isinstance(c, discord.CategoryChannel) and c.name != _HIDDEN]


def _room(channel: discord.abc.GuildChannel) -> Room:
    forum, guild = isinstance(channel, discord.ForumChannel), channel.guild
    own = {each.id for each in (guild.me, guild.self_role) if each}
    # Roles are the same all over a server, so channels that agree in these are seen by the same people.
    sight = sorted(
        (target.id, overwrite.view_channel)
        for target, overwrite in channel.overwrites.items()
        if overwrite.view_channel is not None and target.id not in own
    )
    viewers = hashlib.sha256(repr(sight).encode()).hexdigest()[:32]
    writable = guild.me and channel.permissions_for(guild.me).send_messages
    route = ReplyRoute(new_post=forum, tag=_required_tag(channel)).pack() if writable else None
    return Room(
        f"discord:{channel.id}",
        channel.name,
        forum,
        is_open(channel),
        viewers,
        _obstacle(channel, own),
        route,
    )


def _required_tag(channel: discord.abc.GuildChannel) -> str:
    if not (isinstance(channel, discord.ForumChannel) and channel.flags.require_tag):
        return ""
    return next((str(tag.id) for tag in channel.available_tags if not tag.moderated), "")


def _obstacle(channel: discord.abc.GuildChannel, own: set[int]) -> Obstacle | None:
    if getattr(channel, "nsfw", False):
        return "age_restricted"
    if not (is_open(channel) or _read_by_all_who_see_it(channel, own)):
        return "history_denied"
    return "hidden" if (me := channel.guild.me) and not channel.permissions_for(me).view_channel else None


def _read_by_all_who_see_it(channel: discord.abc.GuildChannel, own: set[int]) -> bool:
    """Each role or member that is given sight of it must be given its history too, and nobody denied that."""
    guild, needed, nothing = channel.guild, _for_reading(channel), discord.Permissions.none()
    pairs = {
        target.id: overwrite.pair()
        for target, overwrite in channel.overwrites.items()
        if target.id not in own
    }
    if any((denied & needed).value for _, denied in pairs.values()):
        return False

    def given(id: int) -> discord.Permissions:
        role = guild.get_role(id)
        return (role.permissions if role else nothing) | pairs.get(id, (nothing, nothing))[0]

    by_role = not pairs.get(guild.id, (nothing, nothing))[1].view_channel
    seeing = {id for id, (allowed, _) in pairs.items() if allowed.view_channel}
    seeing |= {
        role.id for role in guild.roles if by_role and role.permissions.view_channel and role.id not in own
    }
    return all(given(id).administrator or (given(id) | given(guild.id)).is_superset(needed) for id in seeing)


def _for_reading(channel: discord.abc.GuildChannel) -> discord.Permissions:
    voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return discord.Permissions(read_message_history=True, connect=voice)
