"""Discord's objects in the core's terms."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import discord

from remembot.base.contract import (
    BARE_MENTION,
    Chat,
    Command,
    Incoming,
    NewThread,
    Origin,
    Person,
    Press,
    Quote,
    Text,
    parse_command,
)
from remembot.base.wording import Words
from remembot_adapters.discord.files import attachments
from remembot_adapters.discord.routes import ReplyRoute
from remembot_adapters.discord.visibility import is_open

_MENTION = re.compile(r"<(@[!&]?|#)([0-9]{1,20})>")
_UNNAMED = {"#": "channel", "@&": "role", "@": "someone"}
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")


def key(snowflake: int | str) -> str:
    return f"discord:{snowflake}"


def number(key: str) -> int:
    return int(key.removeprefix("discord:"))


def chat_of(channel: discord.abc.Snowflake, guild_id: int | None) -> Chat:
    if guild_id is None:
        return Chat(key(channel.id), private=isinstance(channel, discord.DMChannel))
    parent = key(channel.parent_id) if isinstance(channel, discord.Thread) else None
    restricted = isinstance(channel, discord.Thread) and channel.is_private()
    return Chat(key(channel.id), False, parent, key(guild_id), is_open(channel), restricted)


def is_spoken(message: discord.Message) -> bool:
    """Not a notice of Discord's own, such as a pin or a thread's creation."""
    return not message.is_system() and message.type is not discord.MessageType.thread_starter_message


def is_from_a_person(message: discord.Message) -> bool:
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not (message.author.bot or message.author.system or message.webhook_id)


def addresses(message: discord.Message, bot_id: int) -> bool:
    if isinstance(message.channel, discord.DMChannel):
        return True
    answered = _answered(message)
    role = message.guild.self_role if message.guild else None
    return (
        any(user.id == bot_id for user in message.mentions)
        or (role is not None and role.id in message.raw_role_mentions)
        or (answered is not None and answered.author.id == bot_id)
    )


def is_aside(message: discord.Message) -> bool:
    """Whether it is meant for someone else."""
    answered = _answered(message)
    people = [*message.mentions, *([answered.author] if answered else [])]
    return any(person.id != message.author.id for person in people)


def thread_from(message: discord.Message, chat: Chat) -> NewThread | None:
    """A reply belongs where the message that it answers is."""
    if not isinstance(message.channel, discord.TextChannel) or _replied_to(message):
        return None
    route = ReplyRoute(thread_in=str(message.channel.id)).pack()
    return NewThread(replace(chat, key=key(message.id), parent=chat.key), route)


def from_message(message: discord.Message, chat: Chat, content: Text | Command) -> Incoming:
    author = message.author
    return Incoming(
        chat=chat,
        author=_author(message),
        id=str(message.id),
        time=message.created_at,
        content=content,
        # The message itself lists its author's roles.
        admin=isinstance(content, Command)
        and isinstance(author, discord.Member)
        and _manages(author.guild_permissions),
        route=ReplyRoute(reply_to="" if chat.private else str(message.id)).pack(),
    )


def interaction_chat(interaction: discord.Interaction) -> Chat:
    return chat_of(interaction.channel or discord.Object(interaction.channel_id or 0), interaction.guild_id)


def interaction_author(interaction: discord.Interaction) -> Person:
    return Person(key(interaction.user.id), interaction.user.display_name, interaction.locale.value)


def from_interaction(interaction: discord.Interaction, content: Command | Press, ephemeral: bool) -> Incoming:
    apart = isinstance(content, Press) and content.apart
    pressed = str(interaction.message.id) if interaction.message and not apart else ""
    return Incoming(
        chat=interaction_chat(interaction),
        author=interaction_author(interaction),
        id=str(interaction.id),
        time=interaction.created_at,
        content=content,
        ephemeral=ephemeral,
        pending=True,
        admin=_manages(interaction.permissions),
        route=ReplyRoute(
            token=interaction.token, pressed=pressed, ephemeral=ephemeral, language=interaction.locale.value
        ).pack(),
    )


def content_of(
    message: discord.Message, bot_id: int, addressed: bool, file_commands: Collection[str]
) -> Text | Command:
    files, answered = attachments(message), _answered(message)
    forwarded, quote = bool(message.message_snapshots), quote_of(answered, bot_id) if answered else None
    if not forwarded and (command := parse_command(_readable(message.content, message, bot_id))):
        pointed_at = attachments(answered) if answered and command.name in file_commands else ()
        return replace(command, attachments=files or pointed_at, quote=quote)
    quote = quote or _own_embeds(message, bot_id)
    text = _words(message, bot_id) or BARE_MENTION * bool(message.content and not files)
    return Text(text, _replied_to(message), forwarded, files, quote, addressed, origin=_origin(message))


def quote_of(message: discord.Message, bot_id: int) -> Quote | None:
    text = paragraphs(_words(message, bot_id), _readable(_embedded(message.embeds), message, bot_id))
    files = attachments(message)
    if not (is_spoken(message) and (text or files)):
        return None
    author = None if message.author.id == bot_id else _author(message)
    origin = _origin(message)
    return Quote(str(message.id), author, message.created_at, text, files, origin is not None, origin)


def _origin(message: discord.Message) -> Origin | None:
    """Discord does not say who wrote a forward."""
    return next((Origin("", snapshot.created_at) for snapshot in message.message_snapshots), None)


def _own_embeds(message: discord.Message, bot_id: int) -> Quote | None:
    if not (text := _readable(_embedded(message.embeds), message, bot_id)):
        return None
    source = message.embeds[0].provider.name or Words(None)("described.embed")
    return Quote(f"{message.id}:embed", Person(key(0), source, anonymous=True), message.created_at, text)


def _author(message: discord.Message) -> Person:
    author = message.author
    shared = bool(author.bot or author.system or message.webhook_id)
    return Person(key(author.id), author.display_name, anonymous=shared)


def _manages(permissions: discord.Permissions) -> bool:
    return permissions.administrator or permissions.manage_guild


def _words(message: discord.Message, bot_id: int) -> str:
    say = Words(None)  # A message does not tell its author's language.
    texts = [message.content]
    for snapshot in message.message_snapshots:
        texts += [snapshot.content, _embedded(snapshot.embeds)]
    stickers = [
        *message.stickers,
        *(each for forward in message.message_snapshots for each in forward.stickers),
    ]
    texts += [say("described.sticker", name=sticker.name) for sticker in stickers]
    if poll := message.poll:
        options = "; ".join(answer.text for answer in poll.answers)
        texts.append(say("described.poll", question=poll.question, options=options))
    channel = message.channel
    # A forum post's title is often the question itself.
    title = channel.name if isinstance(channel, discord.Thread) and _opens_a_post(message, channel) else ""
    return paragraphs(title, _readable(paragraphs(*texts), message, bot_id))


def _opens_a_post(message: discord.Message, thread: discord.Thread) -> bool:
    return message.id == thread.id and isinstance(thread.parent, discord.ForumChannel)


def _embedded(embeds: list[discord.Embed]) -> str:
    def lines(embed: discord.Embed) -> list[str | None]:
        fields = [f"{field.name}: {field.value}" for field in embed.fields]
        title = f"{embed.title} ({embed.url})" if embed.title and embed.url else embed.title
        return [embed.author.name, title, embed.description, *fields, embed.footer.text]

    return paragraphs(*("\n".join(filter(None, lines(embed))) for embed in embeds))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _answered(message: discord.Message) -> discord.Message | None:
    resolved = message.reference.resolved if message.reference and _replied_to(message) else None
    return resolved if isinstance(resolved, discord.Message) else None


def _replied_to(message: discord.Message) -> str | None:
    if message.type is discord.MessageType.reply and message.reference and message.reference.message_id:
        return str(message.reference.message_id)
    return None


def _readable(text: str, message: discord.Message, bot_id: int) -> str:
    guild = message.guild
    own = f"@!?{bot_id}|@&{guild.self_role.id}" if guild and guild.self_role else f"@!?{bot_id}"

    def name(kind: str, id: int) -> str | None:
        if kind == "#":
            channel = guild.get_channel_or_thread(id) if guild else None
            # Typing a hidden channel's id must not reveal its name.
            return channel.name if channel and (id == message.channel.id or is_open(channel)) else None
        if kind == "@&":
            return role.name if guild and (role := guild.get_role(id)) else None
        return user.display_name if (user := discord.utils.get(message.mentions, id=id)) else None

    return with_names(text, own, name)


def with_names(text: str, own: str, name: Callable[[str, int], str | None]) -> str:
    """Mentions that match the pattern `own` go, and the others become names."""

    def named(mention: re.Match[str]) -> str:
        kind = mention[1].rstrip("!")
        return kind[0] + (name(kind, int(mention[2])) or _UNNAMED[kind])

    text = re.sub(f"<(?:{own})>[,:，：]? ?", "", text)
    return _MENTION.sub(named, _CUSTOM_EMOJI.sub(r"\1", text)).strip()
