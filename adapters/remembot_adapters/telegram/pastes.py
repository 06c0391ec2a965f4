"""Telegram's apps send a text that is too long for one message as several, and nothing marks them as such."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from telegram.constants import MessageLimit

from remembot.base.contract import Command, Incoming, Text, parse_command

_LIMIT = MessageLimit.MAX_TEXT_LENGTH
# Telegram Desktop looks for a good place to cut from half the limit on.
_SHORTEST_CUT = _LIMIT // 2
# The space around a cut is trimmed.
_TRIMMED = 64
_SECONDS_APART = 3


class Piece(NamedTuple):
    """What tells whether a text message belongs to a paste. None of its words."""

    writer: str
    date: int
    length: int
    is_command: bool

    @property
    def may_go_on(self) -> bool:
        return self.length >= _SHORTEST_CUT

    def goes_on_in(self, later: "Piece") -> bool:
        return (
            self.may_go_on
            and later.writer == self.writer
            and not later.is_command
            and later.date - self.date <= _SECONDS_APART
            and self.length + later.length > _LIMIT - _TRIMMED  # or it would not have been cut
        )


def piece_of(update: dict[str, Any]) -> Piece | None:
    match message := update.get("message", {}):
        case {"forward_origin": _} | {"via_bot": _}:
            return None
        case {"text": str(text), "date": int(date), "chat": {"id": chat}, "from": {"id": user}}:
            topic = message.get("is_topic_message") and message.get("message_thread_id")
            return Piece(f"{chat} {topic} {user}", date, _length(text), parse_command(text) is not None)
    return None


def is_cut_at_the_limit(text: str | None) -> bool:
    return _length(text or "") >= _LIMIT


def merge(pieces: Sequence[Incoming]) -> Incoming:
    """Takes the id of the first, which alone may be a command."""
    first = pieces[0].content
    texts = {piece.id: piece.content for piece in pieces if isinstance(piece.content, Text)}
    if isinstance(first, Command):
        if first.name != "ask":
            argument = "\n\n".join([first.argument, *(text.text for text in texts.values())])
            return replace(pieces[0], content=replace(first, argument=argument))
        texts = {pieces[0].id: Text(first.argument), **texts}
    whole = replace(
        texts[pieces[0].id],
        parts={id: text.text for id, text in texts.items()},
        running_on=[id for text in texts.values() for id in text.running_on],
        addressed=any(text.addressed for text in texts.values()),
    )
    return replace(pieces[0], content=replace(whole, text="\n\n".join(whole.parts.values())))


def _length(text: str) -> int:
    """The apps count UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
