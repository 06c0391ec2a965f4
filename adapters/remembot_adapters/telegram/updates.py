"""Telegram's updates, translated into the core's terms."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from telegram import CallbackQuery, MaybeInaccessibleMessage, Message, MessageEntity, Update, User
from telegram.constants import ChatID, ChatType

from remembot.contract import Chat, Command, Incoming, Person, Press, Text, parse_command

from .address import Address, chat_key

KINDS = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY)

_PSEUDO_USERS = (ChatID.ANONYMOUS_ADMIN, ChatID.FAKE_CHANNEL, ChatID.SERVICE_CHAT)
_COMMAND_WITH_BOT = re.compile(r"(/\w+)@(\w+)(?=\s|$)", re.ASCII)


@dataclass(frozen=True)
class Edit:
    incoming: Incoming


@dataclass(frozen=True)
class Move:
    old: str
    new: str


Event = Incoming | Edit | Move


def translate(update: Update, me: User, commands: Collection[str]) -> Event | None:
    """None for whatever is not the bot's business."""
    if update.callback_query:
        return _press(update.callback_query)
    message = update.message or update.edited_message
    if message is None:
        return None
    if message.migrate_to_chat_id:
        return Move(chat_key(message.chat_id), chat_key(message.migrate_to_chat_id))
    if message.migrate_from_chat_id:
        return Move(chat_key(message.migrate_from_chat_id), chat_key(message.chat_id))
    author = _author(message)
    if author is None:
        return None
    address = _address(message)
    content, addressed = _content(message, address, me, commands)
    chat = _chat(address, message)
    if not chat.private:
        address = replace(address, reply_to=message.id)
    incoming = Incoming(
        chat, author, address.message_id(message.id), message.date, content, route=address.route
    )
    if update.edited_message:
        return Edit(incoming)
    return incoming if addressed else None


def _press(query: CallbackQuery) -> Incoming | None:
    if query.message is None or query.data is None:
        return None
    address = replace(_address(query.message), pressed=query.message.message_id)
    return Incoming(
        _chat(address, query.message),
        _person(query.from_user),
        f"press:{query.id}",
        datetime.now(UTC),
        Press(query.data),
        route=address.route,
    )


def _address(message: MaybeInaccessibleMessage) -> Address:
    # A chain of replies has a thread id too, and Telegram refuses to be sent that one.
    topic = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    chat = message.chat
    return Address(chat.id, topic, basic_group=chat.id if chat.type == ChatType.GROUP else None)


def _chat(address: Address, message: MaybeInaccessibleMessage) -> Chat:
    return Chat(
        chat_key(address.chat_id, address.topic),
        private=message.chat.type == ChatType.PRIVATE,
        parent=chat_key(address.chat_id) if address.topic else None,
    )


def _author(message: Message) -> Person | None:
    if chat := message.sender_chat:
        return Person(f"telegram:{chat.id}", chat.effective_name or str(chat.id), anonymous=True)
    user = message.from_user
    if user is None or (user.is_bot and user.id not in _PSEUDO_USERS):
        return None
    return _person(user)


def _person(user: User) -> Person:
    return Person(f"telegram:{user.id}", user.full_name, user.language_code, user.id in _PSEUDO_USERS)


def _content(
    message: Message, address: Address, me: User, commands: Collection[str]
) -> tuple[Text | Command, bool]:
    """What was said, and whether it was said to the bot."""
    private = message.chat.type == ChatType.PRIVATE
    text, mentioned = _without_mention(message, me)
    forwarded = bool(message.forward_origin or message.via_bot)
    replied = message.reply_to_message
    # In a topic, a message that answers nothing arrives as a reply to the topic's creation.
    if replied and (replied.forum_topic_created or replied.id == address.topic):
        replied = None
    said = Text(text, address.message_id(replied.id) if replied else None, forwarded)

    if not forwarded:
        if named := _COMMAND_WITH_BOT.match(text):
            if not _is_me(named[2], me):
                return said, False
            text, mentioned = named[1] + text[named.end() :], True
        if command := parse_command(text):
            return command, private or mentioned or command.name in commands

    # Joins and pins have no text either, and an album's caption is on only one of its messages.
    if not (text or mentioned or (message.effective_attachment and not message.media_group_id)):
        return said, False
    return said, private or mentioned or bool(replied and replied.from_user == me)


def _is_me(username: str, me: User) -> bool:
    return username.lower() == (me.username or "").lower()


def _without_mention(message: Message, me: User) -> tuple[str, bool]:
    text = message.text or message.caption or _rich_text(message.api_kwargs.get("rich_message"))
    mentioned = False
    for entity in sorted(message.entities or message.caption_entities, key=lambda e: -e.offset):
        if entity.type not in (MessageEntity.MENTION, MessageEntity.TEXT_MENTION):
            continue
        # Offsets count UTF-16 units. PTB's `parse_entity` raises on a lone surrogate.
        units = text.encode("utf-16-le", "surrogatepass")
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        before, name, after = (
            piece.decode("utf-16-le", "surrogatepass")
            for piece in (units[:start], units[start:end], units[end:])
        )
        if entity.user == me if entity.user else _is_me(name.removeprefix("@"), me):
            mentioned = True
            text = before.removesuffix(" ") + after if before else after.lstrip(",:，： ")
    return text.strip(), mentioned


def _rich_text(node: object) -> str:
    """The words of a rich message (Bot API 10.1), for which PTB has no types yet."""
    match node:
        case str():
            return node
        case list():
            return "".join(map(_rich_text, node))
        case {"blocks": list(lines)} | {"items": list(lines)}:
            return "\n".join(map(_rich_text, lines))
        case {"cells": list(rows)}:
            return "\n".join(" | ".join(map(_rich_text, row)) for row in rows)
        case {"text": text} | {"expression": text} | {"alternative_text": text} | {"caption": text}:
            return _rich_text(text)
    return ""
