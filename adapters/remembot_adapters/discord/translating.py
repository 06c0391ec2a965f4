"""Discord's objects in the core's terms."""

import re

import discord

from remembot.contract import Chat, Command, Incoming, Person, Press, Text, parse_command
from remembot_adapters.discord.routes import ReplyRoute
from remembot_adapters.discord.visibility import is_open

_MENTION = re.compile(r"<(@[!&]?|#)([0-9]{1,20})>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")


def key(snowflake: int) -> str:
    return f"discord:{snowflake}"


def chat_of(channel: discord.abc.Snowflake, guild_id: int | None) -> Chat:
    if guild_id is None:
        return Chat(key(channel.id), private=isinstance(channel, discord.DMChannel))
    parent = key(channel.parent_id) if isinstance(channel, discord.Thread) else None
    return Chat(key(channel.id), private=False, parent=parent, server=key(guild_id), open=is_open(channel))


def is_from_a_person(message: discord.Message) -> bool:
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not (message.author.bot or message.author.system or message.webhook_id)


def addresses(message: discord.Message, bot_id: int) -> bool:
    if isinstance(message.channel, discord.DMChannel):
        return True
    answered = message.reference.resolved if message.reference and _replied_to(message) else None
    role = message.guild.self_role if message.guild else None
    return (
        any(user.id == bot_id for user in message.mentions)
        or (role is not None and role.id in message.raw_role_mentions)
        or (isinstance(answered, discord.Message) and answered.author.id == bot_id)
    )


def from_message(message: discord.Message, chat: Chat, bot_id: int) -> Incoming:
    return Incoming(
        chat=chat,
        author=Person(key(message.author.id), message.author.display_name),
        id=str(message.id),
        time=message.created_at,
        content=_content(message, bot_id),
        route=ReplyRoute(reply_to="" if chat.private else str(message.id)).pack(),
    )


def interaction_chat(interaction: discord.Interaction) -> Chat:
    return chat_of(interaction.channel or discord.Object(interaction.channel_id or 0), interaction.guild_id)


def interaction_author(interaction: discord.Interaction) -> Person:
    return Person(key(interaction.user.id), interaction.user.display_name, interaction.locale.value)


def from_interaction(interaction: discord.Interaction, content: Command | Press, ephemeral: bool) -> Incoming:
    pressed = str(interaction.message.id) if interaction.message else ""
    return Incoming(
        chat=interaction_chat(interaction),
        author=interaction_author(interaction),
        id=str(interaction.id),
        time=interaction.created_at,
        content=content,
        ephemeral=ephemeral,
        route=ReplyRoute(token=interaction.token, pressed=pressed, ephemeral=ephemeral).pack(),
    )


def _content(message: discord.Message, bot_id: int) -> Text | Command:
    if message.message_snapshots:
        texts = [message.content, *(snapshot.content for snapshot in message.message_snapshots)]
        return Text(_readable("\n\n".join(texts), message, bot_id), forwarded=True)
    text = _readable(message.content, message, bot_id)
    return parse_command(text) or Text(text, reply_to=_replied_to(message))


def _replied_to(message: discord.Message) -> str | None:
    if message.type is discord.MessageType.reply and message.reference and message.reference.message_id:
        return str(message.reference.message_id)
    return None


def _readable(text: str, message: discord.Message, bot_id: int) -> str:
    guild = message.guild
    own = f"@!?{bot_id}|@&{guild.self_role.id}" if guild and guild.self_role else f"@!?{bot_id}"
    text = re.sub(f"<(?:{own})>[,:，：]? ?", "", text)

    def name(mention: re.Match[str]) -> str:
        number = int(mention[2])
        if mention[1] == "#":
            channel = guild.get_channel_or_thread(number) if guild else None
            # Typing a hidden channel's id must not reveal its name.
            known = channel and (channel.id == message.channel.id or is_open(channel))
            return f"#{channel.name}" if channel and known else "#channel"
        if mention[1] == "@&":
            role = guild.get_role(number) if guild else None
            return f"@{role.name}" if role else "@role"
        user = discord.utils.get(message.mentions, id=number)
        return f"@{user.display_name}" if user else "@someone"

    return _MENTION.sub(name, _CUSTOM_EMOJI.sub(r"\1", text)).strip()
