"""DiscordChatExporter's JSON: one channel, thread or direct chat."""

import re
from collections.abc import Iterator
from typing import Any

from remembot.base.contract import Chat, Person, Text, parse_command
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed, flag, identifier, moment, number, record, string

_SPOKEN = {"Default", "Reply", "0", "19"}
_THREADS = {"GuildPublicThread", "GuildPrivateThread", "GuildNewsThread", "10", "11", "12"}
# Left in by `--markdown false`.
_MENTION = re.compile(r"<@!?([0-9]{1,20})>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")
# The exporter gives this id to every deleted account, as Discord does.
_DELETED_USER = 456226577798135808


def read(document: Document) -> Iterator[PastMessage | Skip | Problem]:
    header: dict[str, Any] = {}
    chat = None
    for path, value, line in document.walk({"guild", "channel", "messages.item"}):
        if path in ("guild", "channel"):
            header[path] = value
        elif path == "messages.item":
            chat = chat or _chat(header)
            try:
                yield _message(chat, record(value, "a message"), line)
            except Malformed as fault:
                yield Problem(line, str(fault))


def _chat(header: dict[str, Any]) -> Chat:
    """Never private: a direct chat may be between two people. The bot's own becomes so when it is next used."""
    if not all(name in header for name in ("guild", "channel")):
        raise Malformed('"guild" and "channel" must come before "messages", as the exporter writes them')
    guild, channel = (record(header[name], f'"{name}"') for name in ("guild", "channel"))
    server = number(guild, "id")  # 0 for direct chats
    in_thread = str(channel.get("type")) in _THREADS and channel.get("categoryId")
    return Chat(
        f"discord:{number(channel, 'id')}",
        private=False,
        parent=f"discord:{number(channel, 'categoryId')}" if in_thread else None,
        server=f"discord:{server}" if server else None,
    )


def _message(chat: Chat, fields: dict[str, Any], line: int) -> PastMessage | Skip:
    kind = identifier(fields, "type")
    author = record(fields.get("author"), '"author"')
    if flag(author, "isBot"):
        return Skip.BOT
    if kind not in _SPOKEN:
        return Skip.SERVICE
    text, reply_to = string(fields, "content"), None
    if forward := fields.get("forwardedMessage"):
        text += "\n\n" + string(record(forward, '"forwardedMessage"'), "content", "")
    elif kind in ("Reply", "19") and (reference := fields.get("reference")):
        reference = record(reference, '"reference"')
        reply_to = str(number(reference, "messageId")) if reference.get("messageId") else None
    mentions = fields.get("mentions")
    mentioned = [record(user, "a mention") for user in mentions] if isinstance(mentions, list) else []
    text = _readable(text, mentioned)
    if not forward and _is_command(text, mentioned):
        return Skip.COMMAND
    author_id = number(author, "id")
    return PastMessage(
        chat,
        Person(f"discord:{author_id}", _name(author), anonymous=author_id == _DELETED_USER),
        str(number(fields, "id")),
        moment(fields, "timestamp"),
        Text(text, reply_to, forwarded=bool(forward)),
        line,
    )


def _name(user: dict[str, Any]) -> str:
    return string(user, "nickname", "") or string(user, "name", "someone")


def _readable(text: str, mentioned: list[dict[str, Any]]) -> str:
    names = {str(user.get("id")): _name(user) for user in mentioned}
    return _MENTION.sub(lambda m: "@" + names.get(m[1], "someone"), _CUSTOM_EMOJI.sub(r"\1", text)).strip()


def _is_command(text: str, mentioned: list[dict[str, Any]]) -> bool:
    """`@Remembot /forget …`, where the name may have spaces, or be that of the bot's role."""
    for user in mentioned:
        if user.get("isBot"):
            text = text.removeprefix(f"@{_name(user)}")
    return bool(parse_command(re.sub(r"^@\S+", "", text).lstrip(",:，： ")))
