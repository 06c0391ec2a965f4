"""Tells a file's format by how it starts."""

import io
import re
from enum import Enum, auto

from remembot.service.history.past_messages import Problem
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed, TooDeep

_NATIVE_LINE = re.compile(r'^[^\S\n]*\{.*"(?:chat|user|text)"\s*:', re.MULTILINE)
_KNOWN = (
    "Give JSON Lines (a whole message on each line) or an array of such messages, "
    "Telegram Desktop's result.json, DiscordChatExporter's JSON or ChatGPT's conversations.json"
)


class Format(Enum):
    LINES = auto()
    ARRAY = auto()
    DISCORD = auto()
    TELEGRAM = auto()
    CHATGPT = auto()
    ONE_CONVERSATION = auto()


# The first that has one of its paths in the file.
_SIGNS = {
    Format.LINES: {"chat", "user"},
    Format.ARRAY: {"item.chat", "item.user"},
    Format.CHATGPT: {"item.mapping", "item.current_node"},
    Format.ONE_CONVERSATION: {"mapping", "current_node"},
    Format.DISCORD: {"guild", "channel"},
    Format.TELEGRAM: {"messages", "chats", "left_chats", "about", "personal_information"},
}


def format_of(head: str) -> Format | Problem:
    paths: set[str] = set()
    cause = "not a known format" + (
        "" if head.lstrip().startswith(("[", "{")) else ": it does not begin with [ or {"
    )
    document, otherwise = Document(io.StringIO(head)), Problem(None, f"{cause}. {_KNOWN}")
    try:
        for path, _, _ in document.walk(()):
            keys = path.split(".")
            paths.update((keys[0], ".".join(keys[:2])))
    except TooDeep as fault:
        otherwise = Problem(document.line, str(fault))
    except Malformed:
        pass  # the head ends anywhere, and a fault before that is for the reader to report
    for format, signs in _SIGNS.items():
        if signs & paths:
            return format
    if "".join(head.split()).lstrip("\ufeff") == "[]":
        return Format.ARRAY
    # JSON Lines whose first line is bad.
    return Format.LINES if _NATIVE_LINE.search(head) or not head.strip() else otherwise
