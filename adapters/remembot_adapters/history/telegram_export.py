"""Telegram Desktop's result.json: one chat, or a whole account."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from remembot.base.contract import Chat, Person, Text
from remembot.service.history.past_messages import MADE_UP, PastMessage, Problem, Skip
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed, identifier, number, record, string
from remembot_adapters.telegram.address import chat_key

_CHATS = ("", "chats.list.item", "left_chats.list.item")
_MESSAGES = {f"{chat}.messages.item".lstrip(".") for chat in _CHATS}
_HEADERS = {f"{chat}.{name}".lstrip("."): name for chat in _CHATS for name in ("id", "type")}

_CHANNELS = {"private_supergroup", "public_supergroup", "private_channel", "public_channel"}
_DIRECT = {"personal_chat", "bot_chat", "saved_messages"}
_NOTICES = {"replies", "verification_codes"}
_TELEGRAM_ITSELF = 777000  # sends login codes
_SHARED_USERS = {1087968824, 136817688}  # anonymous admins, and people posting as channels
_SENDER = re.compile(r"(user|channel|chat)([0-9]{1,18})")
_COMMAND = re.compile(r"(?:@\w+[,:，：]?\s*)?/[A-Za-z_]\w*(?:@\w+)?(?:\s|$)", re.ASCII)


def messages(document: Document) -> Iterator[tuple[dict[str, Any], object, int]]:
    """Each with its chat's header, which is one object for the whole chat, and its line."""
    header: dict[str, Any] = {}
    for path, value, line in document.walk(_MESSAGES):
        if path in _CHATS:
            header = {}
        elif path in _HEADERS:
            header[_HEADERS[path]] = value
        elif path in _MESSAGES:
            yield header, value, line


def read(document: Document, bot_id: int | None) -> Iterator[PastMessage | Skip | Problem]:
    current, chat = None, None
    # A reply may point any distance back, so what it needs is kept in a temporary file. That holds no text.
    with closing(sqlite3.connect("")) as earlier:
        earlier.execute("create table messages (number integer primary key, id text, topic integer)")
        for header, value, line in messages(document):
            if header is not current:
                current, chat = header, None
                earlier.execute("delete from messages")
                try:
                    chat = _ExportedChat(header, bot_id, earlier)
                except Malformed as fault:
                    yield Problem(line, f"this chat is left out: in the fields before its messages, {fault}")
            if chat:
                try:
                    yield chat.read(record(value, "a message"), line)
                except Malformed as fault:
                    yield Problem(line, str(fault))


class _ExportedChat:
    def __init__(self, header: dict[str, Any], bot_id: int | None, earlier: sqlite3.Connection) -> None:
        self._kind, self._id = string(header, "type"), number(header, "id")
        if self._kind not in {"private_group", *_CHANNELS, *_DIRECT, *_NOTICES}:
            raise Malformed(f'"type" is {self._kind[:40]!r}, which is no known kind of chat')
        self._bot_id = bot_id
        self._earlier = earlier
        self._second: datetime | None = None
        self._senders_that_second: list[int] = []

    def read(self, fields: dict[str, Any], line: int) -> PastMessage | Skip:
        own_number, kind = number(fields, "id"), string(fields, "type")
        if kind not in ("message", "service", "unsupported"):
            raise Malformed(f'"type" is {kind[:40]!r}, not "message" or "service"')
        reply_to, topic = self._answered(fields)
        if fields.get("action") == "topic_created" and self._kind in _CHANNELS:
            self._note(own_number, None, own_number)
            return Skip.SERVICE
        if kind != "message" or self._kind in _NOTICES:
            self._note(own_number, None, topic)
            return Skip.SERVICE
        sender, time = sender_of(fields), _time(fields)
        id = self._message_id(own_number, sender, time)
        self._note(own_number, id, topic)
        if sender in (self._bot_id, _TELEGRAM_ITSELF) or (self._kind == "bot_chat" and sender == self._id):
            return Skip.BOT
        text = _plain(fields.get("text", "")).strip()
        # The name is null when the original author's account is gone.
        forwarded = "forwarded_from" in fields or bool(fields.get("via_bot"))
        if not forwarded and _COMMAND.match(text):
            return Skip.COMMAND
        anonymous = sender < 0 or sender in _SHARED_USERS
        author = Person(f"telegram:{sender}", string(fields, "from", "Deleted Account"), anonymous=anonymous)
        return PastMessage(self._chat(sender, topic), author, id, time, Text(text, reply_to, forwarded), line)

    def _chat(self, sender: int, topic: int | None) -> Chat:
        if self._kind == "bot_chat" and self._id == self._bot_id:
            return Chat(chat_key(sender), private=True)
        if self._kind in _DIRECT:
            # The export's id for it is the other person's, which is the key of their private chat with the bot.
            return Chat(f"telegram:direct:{sender}", private=False)
        chat_id = _bot_api_id("channel" if self._kind in _CHANNELS else "chat", self._id)
        return Chat(chat_key(chat_id, topic), private=False, parent=chat_key(chat_id) if topic else None)

    def _message_id(self, own_number: int, sender: int, time: datetime) -> str:
        """Outside channels and supergroups each account numbers messages its own way, and so does the bot.

        A negative number is from before the group became a supergroup.
        """
        if self._kind in _CHANNELS and own_number > 0:
            return str(own_number)
        if time != self._second:
            self._second, self._senders_that_second = time, []
        self._senders_that_second.append(sender)
        return f"{MADE_UP}{sender}:{time.timestamp():.0f}:{self._senders_that_second.count(sender)}"

    def _answered(self, fields: dict[str, Any]) -> tuple[str | None, int | None]:
        """The id of the message answered, and the topic, which an export shows only by a chain of replies."""
        if not fields.get("reply_to_message_id") or fields.get("reply_to_peer_id"):
            return None, None
        answered = number(fields, "reply_to_message_id")
        query = "select id, topic from messages where number = ?"
        unseen = (str(answered) if self._kind in _CHANNELS else None, None)
        return self._earlier.execute(query, [answered]).fetchone() or unseen

    def _note(self, own_number: int, id: str | None, topic: int | None) -> None:
        self._earlier.execute("replace into messages values (?, ?, ?)", [own_number, id, topic])


def _bot_api_id(kind: str, bare: int) -> int:
    if bare < 0:
        return bare
    return {"channel": -(10**12) - bare, "chat": -bare}.get(kind, bare)


def sender_of(fields: dict[str, Any]) -> int:
    match = _SENDER.fullmatch(identifier(fields, "from_id"))
    if not match:
        raise Malformed('"from_id" is not like user12345; export again with a current Telegram Desktop')
    return _bot_api_id(match[1], int(match[2]))


def _time(fields: dict[str, Any]) -> datetime:
    if "date_unixtime" not in fields:
        raise Malformed('"date_unixtime" is missing; export again with a current Telegram Desktop')
    try:
        return datetime.fromtimestamp(number(fields, "date_unixtime"), UTC)
    except (ValueError, OverflowError, OSError):
        raise Malformed('"date_unixtime" is not a time in seconds') from None


def _plain(text: object) -> str:
    pieces = text if isinstance(text, list) else [text]
    return "".join(string(piece if isinstance(piece, dict) else {"text": piece}, "text") for piece in pieces)
