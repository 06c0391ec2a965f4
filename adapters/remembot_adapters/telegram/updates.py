"""Telegram's updates, translated into the core's terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import telegram
from telegram import CallbackQuery, MaybeInaccessibleMessage, Message, MessageEntity, Update, User
from telegram.constants import ChatID, ChatType

from remembot.contract import Chat, Command, CommandInfo, Incoming, Person, Press, Quote, Text, parse_command
from remembot.wording import Words

from . import media
from .address import Address, chat_key

_STOPPED = "stopped_message_generation"
KINDS = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY, _STOPPED)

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


def translate(update: Update, me: User, commands: Mapping[str, CommandInfo]) -> Event | None:
    """None for whatever is not the bot's business."""
    if update.callback_query:
        return _press(update.callback_query)
    if stopped := update.api_kwargs.get(_STOPPED):
        return _stop(stopped, update.update_id)
    message = update.message or update.edited_message
    if message is None:
        return None
    if message.migrate_to_chat_id:
        return Move(chat_key(message.chat_id), chat_key(message.migrate_to_chat_id))
    if message.migrate_from_chat_id:
        return Move(chat_key(message.migrate_from_chat_id), chat_key(message.chat_id))
    author = _author(message)
    if author is None or _is_a_bot(message):
        return None
    address = _address(message)
    content, ours = _content(message, address, me, commands)
    chat = _chat(address, message.chat)
    if not chat.private:
        address = replace(address, reply_to=message.id)
    incoming = Incoming(
        chat, author, address.message_id(message.id), message.date, content, route=address.route
    )
    if update.edited_message:
        # A live location reports every step as an edit.
        return None if message.location else Edit(incoming)
    return incoming if ours else None


def _press(query: CallbackQuery) -> Incoming | None:
    if query.message is None or query.data is None:
        return None
    address = replace(_address(query.message), pressed=query.message.message_id)
    return Incoming(
        _chat(address, query.message.chat),
        _person(query.from_user),
        f"press:{query.id}",
        datetime.now(UTC),
        Press(query.data),
        route=address.route,
    )


def _stop(stopped: dict[str, Any], update_id: int) -> Incoming | None:
    """A draft's stop button. Drafts are private, so the chat says who pressed it."""
    chat = telegram.Chat.de_json(stopped["chat"])
    if chat.type != ChatType.PRIVATE:
        return None
    address = Address(chat.id, stopped.get("message_thread_id"))
    person = Person(chat_key(chat.id), chat.effective_name or str(chat.id))
    return Incoming(_chat(address, chat), person, f"stop:{update_id}", datetime.now(UTC), Command("stop"))


def _address(message: MaybeInaccessibleMessage) -> Address:
    # A chain of replies has a thread id too, and Telegram refuses to be sent that one.
    topic = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    chat = message.chat
    return Address(chat.id, topic, basic_group=chat.id if chat.type == ChatType.GROUP else None)


def _chat(address: Address, chat: telegram.Chat) -> Chat:
    return Chat(
        chat_key(address.chat_id, address.topic),
        private=chat.type == ChatType.PRIVATE,
        parent=chat_key(address.chat_id) if address.topic else None,
    )


def _author(message: Message) -> Person | None:
    if message.sender_chat:
        return _speaking_chat(message.sender_chat)
    return _person(message.from_user) if message.from_user else None


def _is_a_bot(message: Message) -> bool:
    user = message.from_user
    return bool(user and user.is_bot and user.id not in _PSEUDO_USERS and not message.sender_chat)


def _speaking_chat(chat: telegram.Chat) -> Person:
    return Person(chat_key(chat.id), chat.effective_name or str(chat.id), anonymous=True)


def _person(user: User) -> Person:
    anonymous = user.is_bot or user.id in _PSEUDO_USERS
    return Person(f"telegram:{user.id}", user.full_name, user.language_code, anonymous)


def _content(
    message: Message, address: Address, me: User, commands: Mapping[str, CommandInfo]
) -> tuple[Text | Command, bool]:
    """What was said, and whether the core should hear it: not a join, a pin or another bot's command."""
    private = message.chat.type == ChatType.PRIVATE
    say = Words(message.from_user.language_code if message.from_user else None)
    text, mentioned = _without_mention(message, me)
    forwarded = bool(message.forward_origin or message.via_bot)
    replied = message.reply_to_message
    # In a topic, a message that answers nothing arrives as a reply to the topic's creation.
    if replied and (replied.forum_topic_created or replied.id == address.topic):
        replied = None
    quote = _quote(replied, address, me, say) if replied else _quote_from_elsewhere(message, address, me, say)
    if quote and message.quote:
        quote = replace(quote, text=message.quote.text)
    said = Text(
        text or media.described(message, say),
        address.message_id(replied.id) if replied else None,
        forwarded,
        media.attachments(message),
        quote if quote and (quote.text or quote.attachments) else None,
        addressed=private or mentioned or bool(replied and replied.from_user == me),
    )

    if not forwarded:
        if named := _COMMAND_WITH_BOT.match(text):
            if not _is_me(named[2], me):
                return said, False
            text, mentioned = named[1] + text[named.end() :], True
        if command := parse_command(text):
            known = commands.get(command.name)
            pointed_at = quote.attachments if quote and known and known.takes_file else ()
            command = replace(command, attachments=said.attachments or pointed_at)
            return command, private or mentioned or known is not None

    return said, bool(said.text or mentioned or message.effective_attachment)


def _quote(replied: Message, address: Address, me: User, say: Words) -> Quote:
    author = None if replied.from_user == me else _author(replied) or _speaking_chat(replied.chat)
    text = _written(replied) or media.described(replied, say)
    return Quote(address.message_id(replied.id), author, replied.date, text, media.attachments(replied))


def _quote_from_elsewhere(message: Message, address: Address, me: User, say: Words) -> Quote | None:
    """A reply to a message in another chat or topic. Its words come only as `message.quote`."""
    if not (source := message.external_reply):
        return None
    author: Person | None
    match source.origin:
        case telegram.MessageOriginUser(sender_user=user):
            author = None if user == me else _person(user)
        case telegram.MessageOriginChat(sender_chat=chat) | telegram.MessageOriginChannel(chat=chat):
            author = _speaking_chat(chat)
        case hidden:
            author = Person("telegram:0", getattr(hidden, "sender_user_name", "?"), anonymous=True)
    # Another chat's number would name some unrelated message here.
    here = source.message_id if source.chat == message.chat else None
    id = address.message_id(here) if here else f"elsewhere:{address.message_id(message.id)}"
    return Quote(id, author, source.origin.date, media.described(source, say), media.attachments(source))


def _written(message: Message) -> str:
    return message.text or message.caption or _rich_text(message.api_kwargs.get("rich_message"))


def _is_me(username: str, me: User) -> bool:
    return username.lower() == (me.username or "").lower()


def _without_mention(message: Message, me: User) -> tuple[str, bool]:
    text = _written(message)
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
