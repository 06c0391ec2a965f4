"""Telegram's updates, translated into the core's terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import telegram
from telegram import CallbackQuery, MaybeInaccessibleMessage, Message, MessageEntity, Update, User
from telegram.constants import ChatID, ChatType

from remembot.base.contract import (
    BARE_MENTION,
    Chat,
    Command,
    CommandInfo,
    Incoming,
    Origin,
    Person,
    Press,
    Quote,
    Text,
    parse_command,
)
from remembot.base.wording import Words
from remembot_adapters.telegram import media, pastes
from remembot_adapters.telegram.address import Address, chat_key

_STOPPED = "stopped_message_generation"
KINDS = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY, Update.MY_CHAT_MEMBER, _STOPPED)

_PSEUDO_USERS = (ChatID.ANONYMOUS_ADMIN, ChatID.FAKE_CHANNEL, ChatID.SERVICE_CHAT)
_COMMAND_WITH_BOT = re.compile(r"(/\w+)@(\w+)(?=\s|$)", re.ASCII)
_UTF_16 = ("utf-16-le", "surrogatepass")


@dataclass(frozen=True)
class Edit:
    incoming: Incoming


@dataclass(frozen=True)
class Move:
    old: str
    new: str


@dataclass(frozen=True)
class Membership:
    group: str
    present: bool


Event = Incoming | Edit | Move | Membership


def translate(update: Update, me: User, account: int, commands: Mapping[str, CommandInfo]) -> Event | None:
    """None for whatever is not the bot's business."""
    if update.callback_query:
        return _press(update.callback_query, account)
    if change := update.my_chat_member:
        member = change.new_chat_member
        present = member.status not in (member.LEFT, member.BANNED) and getattr(member, "is_member", True)
        return None if change.chat.type == ChatType.PRIVATE else Membership(chat_key(change.chat.id), present)
    if stopped := update.api_kwargs.get(_STOPPED):
        return _stop(stopped, f"{account}/{update.update_id}")
    message = update.message or update.edited_message
    if message is None:
        return None
    if message.migrate_to_chat_id:
        return Move(chat_key(message.chat_id), chat_key(message.migrate_to_chat_id))
    if message.migrate_from_chat_id:
        return Move(chat_key(message.migrate_from_chat_id), chat_key(message.chat_id))
    if message.left_chat_member == me:
        return Membership(chat_key(message.chat_id), False)
    author = _author(message)
    if author is None or _is_a_bot(message):
        return None
    address = _address(message, account)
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


def _press(query: CallbackQuery, account: int) -> Incoming | None:
    if query.message is None or query.data is None:
        return None
    press = Press(query.data)
    address = replace(
        _address(query.message, account), pressed=None if press.apart else query.message.message_id
    )
    return Incoming(
        _chat(address, query.message.chat),
        _person(query.from_user),
        f"press:{query.id}",
        datetime.now(UTC),
        press,
        route=address.route,
    )


def _stop(stopped: dict[str, Any], update_id: str) -> Incoming | None:
    """A draft's stop button. Drafts are private, so the chat says who pressed it."""
    chat = telegram.Chat.de_json(stopped["chat"])
    if chat.type != ChatType.PRIVATE:
        return None
    address = Address(chat.id, stopped.get("message_thread_id"))
    person = Person(chat_key(chat.id), chat.effective_name or str(chat.id))
    return Incoming(_chat(address, chat), person, f"stop:{update_id}", datetime.now(UTC), Command("stop"))


def _address(message: MaybeInaccessibleMessage, account: int) -> Address:
    # A chain of replies has a thread id too, and Telegram refuses to be sent that one.
    topic = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    chat = message.chat
    basic_group = chat.id if chat.type == ChatType.GROUP else None
    return Address(
        chat.id, topic, basic_group=basic_group, account=0 if chat.type == ChatType.SUPERGROUP else account
    )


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
    text, mentioned = _as_read(message, me)
    forwarded = _is_forwarded(message)
    replied = message.reply_to_message
    # In a topic, a message that answers nothing arrives as a reply to the topic's creation.
    if replied and (replied.forum_topic_created or replied.id == address.topic):
        replied = None
    quote = _quote(replied, address, me, say) if replied else _quote_from_elsewhere(message, address, me, say)
    if quote and message.quote:
        quote = (
            replace(quote, selected=message.quote.text)
            if replied
            else replace(quote, text=message.quote.text)
        )
    id = address.message_id(message.id)
    said = Text(
        text or media.described(message, say) or BARE_MENTION * bool(mentioned and message.text),
        address.message_id(replied.id) if replied else None,
        forwarded,
        media.attachments(message, id),
        quote if quote and (quote.text or quote.attachments) else None,
        addressed=private or mentioned or bool(replied and replied.from_user == me),
        parts={id: text} if message.media_group_id else {},
        origin=_origin(message),
        running_on=[id] if pastes.is_cut_at_the_limit(message.text) else (),
    )

    if not forwarded:
        if named := _COMMAND_WITH_BOT.match(text):
            if not _is_me(named[2], me):
                return said, False
            text, mentioned = named[1] + text[named.end() :], True
        if command := parse_command(text):
            known = commands.get(command.name)
            pointed_at = quote.attachments if quote and known and known.takes_file else ()
            command = replace(command, attachments=said.attachments or pointed_at, quote=said.quote)
            return command, private or mentioned or known is not None

    return said, bool(said.text or mentioned or message.effective_attachment)


def _quote(replied: Message, address: Address, me: User, say: Words) -> Quote:
    author = None if replied.from_user == me else _author(replied) or _speaking_chat(replied.chat)
    text = _as_read(replied)[0] or media.described(replied, say)
    id = address.message_id(replied.id)
    files = media.attachments(replied, id)
    return Quote(id, author, replied.date, text, files, _is_forwarded(replied), _origin(replied))


def _is_forwarded(message: Message) -> bool:
    return bool(message.forward_origin or message.via_bot)


def _origin(message: Message) -> Origin | None:
    if not (origin := message.forward_origin):
        return None
    name, signature = _first_author(origin).name, getattr(origin, "author_signature", None)
    return Origin(f"{name} ({signature})" if signature else name, origin.date)


def _first_author(origin: telegram.MessageOrigin) -> Person:
    match origin:
        case telegram.MessageOriginUser(sender_user=user):
            return _person(user)
        case telegram.MessageOriginChat(sender_chat=chat) | telegram.MessageOriginChannel(chat=chat):
            return _speaking_chat(chat)
    return Person("telegram:0", getattr(origin, "sender_user_name", "?"), anonymous=True)


def _quote_from_elsewhere(message: Message, address: Address, me: User, say: Words) -> Quote | None:
    """A reply to a message in another chat or topic. Its words come only as `message.quote`."""
    if not (source := message.external_reply):
        return None
    author = None if getattr(source.origin, "sender_user", None) == me else _first_author(source.origin)
    # Another chat's number would name some unrelated message here.
    here = source.message_id if source.chat == message.chat else None
    id = address.message_id(here) if here else f"elsewhere:{address.message_id(message.id)}"
    return Quote(id, author, source.origin.date, media.described(source, say), media.attachments(source, id))


def _written(message: Message) -> str:
    return message.text or message.caption or _rich_text(message.api_kwargs.get("rich_message"))


def _is_me(username: str, me: User) -> bool:
    return username.lower() == (me.username or "").lower()


def _as_read(message: Message, me: User | None = None) -> tuple[str, bool]:
    """Its words, with the address behind linked text and without any mention of `me`, and whether there was one."""
    # Offsets count UTF-16 units. PTB's `parse_entity` raises on a lone surrogate.
    units, mentioned = _written(message).encode(*_UTF_16), False
    entities = message.entities or message.caption_entities
    for entity in sorted(entities, key=lambda entity: -entity.offset - entity.length):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        before, covered, after = (
            piece.decode(*_UTF_16) for piece in (units[:start], units[start:end], units[end:])
        )
        if entity.url and entity.url.removesuffix("/") != covered.strip().removesuffix("/"):
            label = covered.rstrip()
            units = f"{before}{label} ({entity.url}){covered[len(label) :]}{after}".encode(*_UTF_16)
        elif me and _mentions(entity, covered, me):
            mentioned = True
            units = (before.removesuffix(" ") + after if before else after.lstrip(",:，： ")).encode(*_UTF_16)
    return units.decode(*_UTF_16).strip(), mentioned


def _mentions(entity: MessageEntity, covered: str, me: User) -> bool:
    return entity.user == me or (
        entity.type == MessageEntity.MENTION and _is_me(covered.removeprefix("@"), me)
    )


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
        case {"text": text, "url": str(url)} if _rich_text(text) != url:
            return f"{_rich_text(text)} ({url})"
        case {"text": text} | {"expression": text} | {"alternative_text": text} | {"caption": text}:
            return _rich_text(text)
    return ""
