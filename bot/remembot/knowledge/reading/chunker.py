"""Packs a parser's blocks into chunks. None is longer than the chunk size, or spans two sections or pages."""

import re
import sys
from collections.abc import Iterable, Iterator

import regex

from remembot.knowledge.chunks import Chunk
from remembot.knowledge.reading.blocks import (
    Anchor,
    Block,
    Heading,
    Lead,
    PageStart,
    Row,
    SectionEnd,
    Text,
    Title,
    one_line,
)

# Colour codes, control characters, lone surrogates and byte-order marks.
_NOT_TEXT = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_LONGEST_LABEL = 200
_PIECE = 16_384
_TIE = "\x01"  # stands for the line break after a lead, where no chunk may end
_CLOSERS = r"""[\p{Pe}\p{Pf}"'“]{0,3}"""
_PARAGRAPH = r"\n[^\S\n]*\n\s*"
# A full stop after an initial or a title such as "Dr", or before a small letter, ends no sentence.
_SENTENCE = (
    rf"(?:(?<!\b\p{{Lu}}|\b(?:Mrs?|Ms|Dr|Prof|Sra?|St|No|Fig|vs))\.|[!?…]){_CLOSERS}\s++(?!\p{{Ll}})"
    rf"|[\p{{Sentence_Terminal}}།--[.!?．]]++{_CLOSERS}\s*"
    r"|(?<=[\p{Thai}\p{Lao}])\s+(?=[\p{Thai}\p{Lao}])"  # these scripts end a sentence with a space
    r"|\n(?=[ \t]*(?:[-*•]|\d+[.)]) )"
)
_LINE = r"\n"
_CLAUSE = r"[.!?,;:،؛]\s+|[，；：、．]\s*"
_WORD = r"[\s\u200b་]+"
# Best first. Each takes in those before it.
_KINDS = (_PARAGRAPH, _SENTENCE, _LINE, _CLAUSE, _WORD)
_BOUNDARIES = [regex.compile("|".join(_KINDS[: rank + 1]), regex.V1) for rank in range(len(_KINDS))]
_LOOK_AHEAD = 8


def chunks_of(blocks: Iterable[Block], size: int, overlap: int) -> Iterator[Chunk]:
    packer = _Packer(size, min(overlap, size // 2))
    for block in blocks:
        yield from packer.add(block)
    yield from packer.flush()


def _clean(text: str) -> str:
    return _NOT_TEXT.sub("", text)


def _label(text: str) -> str:
    return one_line(_clean(text))[:_LONGEST_LABEL]


class _Packer:
    def __init__(self, size: int, overlap: int) -> None:
        self._size = size
        self._overlap = overlap
        self._title = ""
        self._headings: list[Heading] = []
        self._page: int | None = None
        self._pending = ""
        self._repeated = 0
        self._holds_rows = False
        self._first_row: int | None = None
        self._anchor = ""
        self._section_anchors: dict[int, str] = {}
        self._anchors: list[tuple[int, str]] = []
        """Those within the pending text, each with its place."""

    def add(self, block: Block) -> Iterator[Chunk]:
        match block:
            case Title(text):
                self._title = self._title or _label(text)
            case Heading(level, text):
                if not self._only_headings_above(level):
                    yield from self.flush()
                self._pass_anchors(len(self._pending))
                if level == 1 and not self._headings:
                    self._title = self._title or _label(text)
                self._headings = [above for above in self._headings if above.level < level]
                self._headings.append(Heading(level, _label(text)))
                self._section_anchors[level] = self._anchor
            case SectionEnd(level):
                if self._headings and self._headings[-1].level >= level:
                    yield from self.flush()
                    self._headings = [above for above in self._headings if above.level < level]
                    self._anchor = self._section_anchors[self._headings[-1].level] if self._headings else ""
            case Anchor(name):
                if len(name) <= _LONGEST_LABEL:
                    self._anchors.append((len(self._pending), _clean(name)))
            case PageStart(number):
                yield from self.flush()
                self._page = number
            case Text(text):
                yield from self._write(_clean(text))
            case Lead(text):
                yield from self._write(_clean(text).replace("\n", _TIE) + _TIE)
            case Row(fields, number):
                for line in _row_lines(fields, self._size, self._overlap):
                    if len(self._pending) + len(line) > self._size:
                        yield from self._flush_but_lead(self._size - len(line))
                    self._pending += line + "\n"
                    self._holds_rows = True
                    self._first_row = self._first_row or number

    def flush(self) -> Iterator[Chunk]:
        self._pending = self._pending.rstrip()
        while len(self._pending) > self._size:
            yield from self._cut()
        yield from self._chunk(self._pending)
        self._pending, self._repeated, self._holds_rows, self._first_row = "", 0, False, None
        self._pass_anchors(sys.maxsize)

    def _flush_but_lead(self, room: int) -> Iterator[Chunk]:
        before, line_break, lead = self._pending.rpartition("\n")
        if not lead.endswith(_TIE) or len(lead) > room:
            before, line_break, lead = self._pending, "", ""
        self._pending = before + line_break
        yield from self.flush()
        self._pending = lead

    def _write(self, text: str) -> Iterator[Chunk]:
        if self._holds_rows:
            yield from self.flush()
        for start in range(0, len(text), _PIECE):
            self._pending += text[start : start + _PIECE]
            while not needs_more(self._pending, self._size):
                yield from self._cut()

    def _pass_anchors(self, end: int) -> None:
        passed = [name for place, name in self._anchors if place <= end]
        self._anchor = passed[-1] if passed else self._anchor
        del self._anchors[: len(passed)]

    def _only_headings_above(self, level: int) -> bool:
        """A heading with no text of its own goes in with its first subsection."""
        rest = self._pending
        for heading in reversed(self._headings):
            rest = rest.replace(heading.text, "", 1)
        return all(above.level < level for above in self._headings) and not rest.strip("#=- \n")

    def _cut(self) -> Iterator[Chunk]:
        end, start = cut(self._pending, self._size, self._overlap)
        yield from self._chunk(self._pending[:end])
        self._pending, self._repeated = self._pending[start:], end - start
        self._anchors = [(place - start, name) for place, name in self._anchors]

    def _chunk(self, text: str) -> Iterator[Chunk]:
        if text[self._repeated :].strip():
            section = " > ".join(heading.text for heading in self._headings if heading.text)
            self._pass_anchors(len(text) - len(text[self._repeated :].lstrip()))
            text = text.replace(_TIE, "\n").strip()
            yield Chunk(text, self._title, section, self._page, self._first_row, self._anchor)


def _row_lines(fields: list[tuple[str, str]], size: int, overlap: int) -> Iterator[str]:
    """A row on one line. A longer one takes several, each led by the first field, which tends to name it."""
    named = [
        (f"{_label(name)[: size // 4]}: " if name else "", text)
        for name, value in fields
        if (text := one_line(_clean(value)))
    ]
    if not named:
        return
    whole = " | ".join(name + value for name, value in named)
    if len(whole) <= size:
        yield whole
        return
    lead = "".join(named.pop(0)) + " | " if len("".join(named[0])) <= size // 5 else ""
    line = ""
    for name, value in named:
        room = size - len(lead) - len(name)
        pieces = [value]
        if len(value) > room:
            pieces = [chunk.text for chunk in chunks_of([Text(value)], room, overlap)]
        for piece in pieces:
            if line and len(f"{lead}{line} | {name}{piece}") > size:
                yield lead + line
                line = ""
            line += f"{' | ' if line else ''}{name}{piece}"
    yield lead + line


_BOUNDARIES.append(regex.compile(r"\X"))


def cut(text: str, size: int, overlap: int) -> tuple[int, int]:
    """Where the first chunk of a text longer than `size` ends, and where the next begins.

    The overlap is whole sentences, unless the cut itself had to fall inside one.
    """
    earliest = max(size * 2 // 5, overlap + 1)
    window = text[: size + _LOOK_AHEAD]
    latest = len(window) - len(window[size:].lstrip())  # trailing space is dropped, so it takes no room
    for rank, boundary in enumerate(_BOUNDARIES):
        if ends := [
            end
            for end in _ends(boundary, window, latest)
            if end >= earliest and _TIE not in window[end - 1 : end + 1]
        ]:
            end = ends[-1]
            for start_boundary in _BOUNDARIES[1 : max(rank, 1) + 1]:
                for start in _ends(start_boundary, window, end - 1):
                    if start >= max(end - overlap, end // 3):
                        return end, start
            return end, end
    return size, size


def _ends(boundary: regex.Pattern[str], text: str, last: int) -> list[int]:
    return [found.end() for found in boundary.finditer(text) if found.end() <= last]


def needs_more(text: str, size: int) -> bool:
    """Whether what follows `text` could still move the cut."""
    return len(text) <= size + _LOOK_AHEAD
