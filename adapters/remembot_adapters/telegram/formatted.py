"""Text with entities, and cutting it into messages that Telegram takes and that ping nobody."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from telegram import MessageEntity, User
from telegram.constants import MessageLimit

from remembot_adapters.shared.splitting import cut, utf16_length

CODE_KINDS = (MessageEntity.CODE, MessageEntity.PRE)

_USERNAME_SIGN = re.compile(r"(?<!\w)@(?=\w\w)", re.ASCII)
_WORD_JOINER = "\u2060"


@dataclass(frozen=True)
class Span:
    """An entity, in code points."""

    kind: str
    start: int
    end: int
    url: str | None = None
    language: str | None = None
    user: User | None = None


@dataclass(frozen=True)
class Formatted:
    text: str
    spans: tuple[Span, ...] = ()
    """Ordered by start."""

    def split(self) -> list["Formatted"]:
        parts = []
        start = 0
        later, near = iter(self.spans), list[Span]()
        while start < len(self.text):
            near = [span for span in near if span.end > start]
            near += islice(later, MessageLimit.MESSAGE_ENTITIES + 1 - len(near))
            window = Formatted(self.text, tuple(near))._slice(start, start + MessageLimit.MAX_TEXT_LENGTH + 1)
            limit: int = MessageLimit.MAX_TEXT_LENGTH
            if len(window.spans) > MessageLimit.MESSAGE_ENTITIES:
                first_ignored = window.spans[MessageLimit.MESSAGE_ENTITIES]
                limit = min(limit, _length_when_sent(window.text[: first_ignored.start]))
            end = cut(window.text, limit, _length_when_sent)
            words = window.text[:end].rstrip()
            if words:
                parts.append(window._slice(len(words) - len(words.lstrip("\n")), len(words)))
            start += end
        return parts

    def mentioning(self, user: User) -> "Formatted":
        """By id, which needs no username."""
        rest = self._insert([(0, f"{user.first_name} ")])
        mention = Span(MessageEntity.TEXT_MENTION, 0, len(user.first_name), user=user)
        return Formatted(rest.text, (mention, *rest.spans))

    def plainer(self) -> "Formatted":
        """First keeps only code, where an @ is harmless; then nothing. Addresses are written out."""
        code = [Span(span.kind, span.start, span.end) for span in self.spans if span.kind in CODE_KINDS]
        addresses = [
            (span.end, f" ({span.url})")
            for span in self.spans
            if span.url and span.url != self.text[span.start : span.end]
        ]
        return Formatted(self.text, () if tuple(code) == self.spans else tuple(code))._insert(addresses)

    def for_sending(self) -> tuple[str, list[MessageEntity]]:
        """Telegram makes a mention of any @username outside code, unless a joiner follows the @."""
        safe = self._insert([(position, _WORD_JOINER) for position in self._mention_signs()])
        return safe.text, [
            MessageEntity(
                span.kind,
                utf16_length(safe.text[: span.start]),
                utf16_length(safe.text[span.start : span.end]),
                url=span.url,
                language=span.language,
                user=span.user,
            )
            for span in safe.spans
        ]

    def _mention_signs(self) -> Iterator[int]:
        code = [span for span in self.spans if span.kind in CODE_KINDS]
        for sign in _USERNAME_SIGN.finditer(self.text):
            if not any(span.start <= sign.start() < span.end for span in code):
                yield sign.end()

    def _slice(self, start: int, end: int) -> "Formatted":
        spans = (
            replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans
            if span.start < end and span.end > start
        )
        return Formatted(self.text[start:end], tuple(spans))

    def _insert(self, additions: list[tuple[int, str]]) -> "Formatted":
        """Takes (position, text) in order. An addition at a span's edge stays outside it."""
        if not additions:
            return self
        positions = [position for position, _ in additions]
        pieces, shifts, done = [], [0], 0
        for position, addition in additions:
            pieces += [self.text[done:position], addition]
            shifts.append(shifts[-1] + len(addition))
            done = position
        spans = (
            replace(
                span,
                start=span.start + shifts[bisect_left(positions, span.start + 1)],
                end=span.end + shifts[bisect_left(positions, span.end)],
            )
            for span in self.spans
        )
        return Formatted("".join(pieces) + self.text[done:], tuple(spans))


def _length_when_sent(text: str) -> int:
    return utf16_length(text) + text.count("@")
