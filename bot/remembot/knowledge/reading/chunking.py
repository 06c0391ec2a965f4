"""Packs a parser's blocks into chunks. None is longer than the chunk size, or spans two sections or pages."""

import re
from collections.abc import Iterable, Iterator

from remembot.knowledge.chunks import Chunk
from remembot.knowledge.reading.blocks import Block, Heading, Page, Row, Text, Title, one_line
from remembot.knowledge.reading.boundaries import cut, needs_more

# Colour codes, control characters, lone surrogates and byte-order marks.
_NOT_TEXT = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_LONGEST_LABEL = 200
_PIECE = 16_384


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

    def add(self, block: Block) -> Iterator[Chunk]:
        match block:
            case Title(text):
                self._title = self._title or _label(text)
            case Heading(level, text):
                if not self._only_headings_above(level):
                    yield from self.flush()
                if level == 1 and not self._headings:
                    self._title = self._title or _label(text)
                self._headings = [above for above in self._headings if above.level < level]
                self._headings.append(Heading(level, _label(text)))
            case Page(number):
                yield from self.flush()
                self._page = number
            case Text(text):
                if self._holds_rows:
                    yield from self.flush()
                text = _clean(text)
                for start in range(0, len(text), _PIECE):
                    self._pending += text[start : start + _PIECE]
                    while not needs_more(self._pending, self._size):
                        yield from self._cut()
            case Row(fields, number):
                for line in _row_lines(fields, self._size, self._overlap):
                    if len(self._pending) + len(line) > self._size:
                        yield from self.flush()
                    self._pending += line + "\n"
                    self._holds_rows = True
                    self._first_row = self._first_row or number

    def flush(self) -> Iterator[Chunk]:
        self._pending = self._pending.rstrip()
        while len(self._pending) > self._size:
            yield from self._cut()
        yield from self._chunk(self._pending)
        self._pending, self._repeated, self._holds_rows, self._first_row = "", 0, False, None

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

    def _chunk(self, text: str) -> Iterator[Chunk]:
        if text[self._repeated :].strip():
            section = " > ".join(heading.text for heading in self._headings if heading.text)
            yield Chunk(text.strip(), self._title, section, self._page, self._first_row)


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
