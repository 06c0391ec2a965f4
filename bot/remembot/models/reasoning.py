"""Keeps reasoning that arrives inside a reply's text from being shown."""

import re

_TAGS = [f"<{slash}{name}>" for name in ("think", "thinking", "thought") for slash in ("", "/")]
_TAG = re.compile(f"({'|'.join(_TAGS)})")
_LONGEST = max(map(len, _TAGS))


class ReasoningFilter:
    """Takes a reply piece by piece. A tag that is quoted as code, or stands in a sentence, is ordinary text.

    Some chat templates supply the opening tag themselves, so that only the closing one arrives. With
    `thinks_first`, nothing is visible until it has, or until the reply has ended without it. None, for a
    model not yet seen, withholds as much, but presumes that the text is the reply.
    """

    def __init__(self, thinks_first: bool | None = False) -> None:
        self.reasoned = False
        self.closed_unopened = False
        self._thinks_first = thinks_first
        self._withheld = thinks_first is not False
        self._text = ""
        self._partial_tag = ""
        self._inside = False
        self._unclosed = ""
        self._mentioned = False
        self._backticks = 0

    @property
    def visible(self) -> str:
        return "" if self._withheld else self._text

    @property
    def presumed_reply(self) -> str:
        return self.visible if self._thinks_first else self._text

    def feed(self, piece: str) -> None:
        piece, self._partial_tag = self._partial_tag + piece, ""
        if "<" not in piece:
            self._add(piece)
            return
        start = piece.rfind("<", -_LONGEST)
        if start >= 0 and not piece.endswith(">") and any(tag.startswith(piece[start:]) for tag in _TAGS):
            piece, self._partial_tag = piece[:start], piece[start:]
        for part in _TAG.split(piece):
            if part in _TAGS:
                self._meet(part)
            else:
                self._add(part)

    def finish(self, *, complete: bool) -> str:
        if complete:
            # A line such as "<think> opens the block", which nothing ever closes.
            if self._inside and self._unclosed.partition(">")[2].startswith(" "):
                self._inside, self._text = False, self._text + self._unclosed
            self._withheld = False
            self._add(self._partial_tag)
        return self.visible.rstrip()

    def _add(self, text: str) -> None:
        if self._inside:
            self._unclosed += text * bool(self._text)
        else:
            self._backticks += text.count("`")
            self._text += text if self._text else text.lstrip()

    def _meet(self, tag: str) -> None:
        closing = tag.startswith("</")
        if self._inside:
            self._inside = not closing
        elif self._is_only_mentioned(closing):
            self._mentioned = not closing
            self._add(tag)
        elif closing:
            self.closed_unopened = self.reasoned = True
            self._text, self._backticks, self._withheld = "", 0, False
        else:
            self._inside = self.reasoned = True
            self._unclosed = tag
            self._withheld = self._withheld and bool(self._text)

    def _is_only_mentioned(self, closing: bool) -> bool:
        before = self._text[-1:]
        if closing and self._text.endswith((" *", " **", " _")):
            return True
        if closing:
            return self._mentioned or (before != "" and before in " `\"'“‘(/「（" and self._text[-2:] != ". ")
        return before not in ("", "\n") or self._backticks % 2 == 1
