"""ChatGPT's conversations.json: one person's conversations, each a tree with a branch for every edit.

Only the person's own messages are taken. Nothing says what a reply was given, so no erase could follow words into it.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from remembot.base.contract import Person, Text
from remembot.service.history.past_messages import PastMessage, Problem, Skip, own_history
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed, flag, identifier, moment, record, string

_SPOKEN = {"text", "multimodal_text"}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Each of the custom instructions as typed, and as it is put to the model.
_INSTRUCTIONS = {"about_user_message": "user_profile", "about_model_message": "user_instructions"}
_FENCED = re.compile(r"```(.*)```", re.DOTALL)
_PREAMBLE = re.compile(r"Follow the instructions below naturally.{0,400}?meta way!", re.DOTALL)
_LATEST_SECOND = 10**11  # a larger time counts milliseconds


def read(document: Document, owner: Person, at: str) -> Iterator[PastMessage | Skip | Problem]:
    """`at` is the path of each conversation."""
    instructions_seen: set[str] = set()
    for count, (_, value, line) in enumerate(document.walk({at}), 1):
        try:
            entries = _Conversation(record(value, "each conversation"), owner, line, instructions_seen).read()
            for entry in entries:
                yield _placed(entry, count, line) if isinstance(entry, Malformed) else entry
        except Malformed as fault:
            yield _placed(fault, count, line)


def _placed(fault: Malformed, count: int, line: int) -> Problem:
    """The export is one long line."""
    return Problem(line, f"in conversation {count}, {fault}")


class _Conversation:
    def __init__(self, fields: dict[str, Any], owner: Person, line: int, instructions_seen: set[str]) -> None:
        self._fields, self._owner, self._line = fields, owner, line
        self._instructions_seen = instructions_seen
        self._nodes = record(fields.get("mapping"), '"mapping"')
        # A message without a time takes that of the one before.
        self._time = _time(fields, "create_time") or _time(fields, "update_time")

    def read(self) -> Iterator[PastMessage | Skip | Malformed]:
        unwanted = flag(self._fields, "is_do_not_remember")
        branch = {} if unwanted else self._branch()
        for id, node in self._nodes.items():
            if id not in branch and _within(node, "message"):
                yield Skip.UNREMEMBERED if unwanted else Skip.REPLACED
        for id, node in reversed(branch.items()):
            try:
                if (message := record(node, 'each entry of "mapping"').get("message")) is not None:
                    yield from self._entries(id, record(message, '"message"'))
            except Malformed as fault:
                yield fault

    def _branch(self) -> dict[str, Any]:
        """The nodes that ChatGPT shows, the last first."""
        id = self._fields.get("current_node")
        if not (isinstance(id, str) and id in self._nodes):
            id = self._latest_leaf()
        branch = {}
        while isinstance(id, str) and id in self._nodes and id not in branch:
            branch[id] = self._nodes[id]
            id = _within(branch[id]).get("parent")
        return branch

    def _latest_leaf(self) -> str | None:
        parents = {str(_within(node).get("parent")) for node in self._nodes.values()}
        leaves = [id for id in reversed(self._nodes) if id not in parents]
        never = datetime.min.replace(tzinfo=UTC)
        return max(
            leaves,
            key=lambda id: _time(_within(self._nodes[id], "message"), "create_time") or never,
            default=None,
        )

    def _entries(self, node_id: str, message: dict[str, Any]) -> Iterator[PastMessage | Skip]:
        self._time = _time(message, "create_time") or self._time
        role = string(record(message.get("author"), '"author"'), "role")
        content, metadata = _within(message, "content"), _within(message, "metadata")
        kind = string(content, "content_type", "text")
        # Carried on from a shared link, a conversation begins with the words of whoever shared it.
        shared = bool(metadata.get("shared_conversation_id"))
        if role not in ("user", "assistant", "system", "tool"):
            raise Malformed(f'"role" is {role[:40]!r}, not "user", "assistant", "system" or "tool"')
        if role == "assistant":
            yield Skip.ASSISTANT
        elif (kind == "user_editable_context" or metadata.get("is_user_system_message")) and not shared:
            yield from self._instructions(content, _within(metadata, "user_context_message_data"))
        elif role != "user" or kind not in _SPOKEN or flag(metadata, "is_visually_hidden_from_conversation"):
            yield Skip.SERVICE
        else:
            yield self._said(self._id(node_id), Text(_words(content), forwarded=shared))

    def _instructions(self, content: dict[str, Any], typed: dict[str, Any]) -> Iterator[PastMessage]:
        for name, in_prompt in _INSTRUCTIONS.items():
            fenced = _FENCED.search(string(content, in_prompt, ""))
            text = _PREAMBLE.sub("", string(typed, name, "") or (fenced[1] if fenced else "")).strip()
            # Every conversation has a copy under a new id. A hash of the words would outlive their erasing.
            id = f"{name}:{len(text)}"
            if text and id not in self._instructions_seen:
                yield self._said(id, Text(text))
                self._instructions_seen.add(id)

    def _id(self, node_id: str) -> str:
        """A UUID stands alone, so that a message copied into another conversation is stored once."""
        if _UUID.fullmatch(node_id):
            return node_id
        conversation = self._fields.get("conversation_id") or self._fields.get("id") or self._time
        return identifier({"id": f"{conversation}/{node_id}"}, "id")

    def _said(self, id: str, text: Text) -> PastMessage:
        if not self._time:
            raise Malformed('neither a message nor the conversation has a "create_time"')
        return PastMessage(own_history("chatgpt", self._owner), self._owner, id, self._time, text, self._line)


def _within(value: object, *names: str) -> dict[str, Any]:
    """An empty object for one that is absent."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _words(content: dict[str, Any]) -> str:
    """What was typed or spoken. Other parts point to pictures and recordings."""
    if not isinstance(parts := content.get("parts"), list):
        raise Malformed('"parts" is missing or not an array')
    texts = (part if isinstance(part, str) else string(_within(part), "text", "") for part in parts)
    return "\n\n".join(filter(None, map(str.strip, texts)))


def _time(fields: dict[str, Any], name: str) -> datetime | None:
    if not (value := fields.get(name)):
        return None
    if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
        return moment(fields, name)
    try:
        seconds = Decimal(str(value))
        return datetime.fromtimestamp(float(seconds / 1000 if seconds > _LATEST_SECOND else seconds), UTC)
    except (ArithmeticError, ValueError, OSError):
        raise Malformed(f'"{name}" is not a time in seconds') from None
