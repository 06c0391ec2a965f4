"""The formats that anydoc parses. What it would misread is put right in the file first, by the modules beside this."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import anydoc

from remembot.knowledge.chunks import DocumentRefused, Unread
from remembot.knowledge.reading.blocks import (
    Block,
    Heading,
    PageStart,
    Row,
    SectionEnd,
    Text,
    one_line,
    paragraph,
)
from remembot.knowledge.reading.counting import numeral
from remembot.knowledge.reading.marks import raised, without_note_marks
from remembot.knowledge.reading.tables import Cells, Covered, embedded_rows, sheet_rows

SLIDE = "\U000f51de"
"""Begins a paragraph that holds a slide's number, since anydoc does not say where slides part."""

_SERIES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def read_document(
    content: bytes, format: anydoc.Format, *, italic_is_raised: bool = False
) -> Iterator[Block]:
    document = _parsed(content, format)
    writer = _Writer(document, italic_is_raised)
    for block in document.blocks:
        yield from writer.blocks(block)
        yield from writer.cited_notes()
    yield from writer.rest()


def read_sheets(content: bytes, format: anydoc.Format, columns: Sequence[str] | None) -> Iterator[Block]:
    document = _parsed(content, format)
    writer, blocks = _Writer(document, italic_is_raised=False), document.blocks
    sheets = sum(block.kind == "table" for block in blocks)
    for block in blocks:
        if block.kind == "heading":
            yield Heading(2, writer.text(block))
        elif table := block.table:
            for found in sheet_rows(writer.grid(table), columns, needs_header=sheets == 1):
                # Of an Excel file anydoc leaves out rows, so the rest would be cited by wrong numbers.
                yield Row(found.fields) if isinstance(found, Row) and format == "xlsx" else found
        else:
            yield from writer.blocks(block)
    yield from writer.rest()


def _parsed(content: bytes, format: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(content, format)
    except anydoc.EncryptedError:
        raise DocumentRefused("encrypted") from None
    except anydoc.ResourceLimitError:
        raise DocumentRefused("too_complex") from None
    except anydoc.UnsupportedError:
        raise DocumentRefused("old_office") from None


class _Writer:
    def __init__(self, document: anydoc.Document, italic_is_raised: bool) -> None:
        self._italic_is_raised = italic_is_raised
        self._notes = {note.id: (f"[^{number}]", note) for number, note in enumerate(document.notes, 1)}
        self._cited: list[tuple[str, anydoc.Note]] = []
        self._pictures = 0

    def blocks(self, block: anydoc.Block) -> Iterator[Block]:
        if table := block.table:
            grid = list(self.grid(table))
            if table.kind == "layout" or len(grid) < 2 or all(len(cells) < 2 for cells in grid):
                yield from (paragraph(text) for cells in grid for text in dict.fromkeys(cells) if text)
            else:
                yield from embedded_rows(grid)
        elif items := block.list:
            for number, item in enumerate(items.items, items.start):
                counted = f"{numeral(number, _SERIES.get(items.marker, '1'))}."
                label = "-" if items.marker == "bullet" else item.marker_label or counted
                for place, inner in enumerate(item.blocks):
                    if inner.kind != "paragraph":
                        yield from self.blocks(inner)
                    elif text := self.text(inner):
                        yield Text(f"{text}\n" if place else f"{label} {text}\n")
        elif quoted := block.blocks:
            yield from (found for inner in quoted for found in self.blocks(inner))
        elif (text := self.text(block)).startswith(SLIDE) and text[1:].isdecimal():
            yield from (SectionEnd(1), PageStart(int(text[1:10])))
        elif text:
            if block.kind == "heading":
                yield Heading(block.level or 1, without_note_marks(text))
            yield paragraph(text)

    def cited_notes(self) -> Iterator[Block]:
        """They follow the text that they qualify, so as to share its passage."""
        while self._cited:
            mark, note = self._cited.pop(0)
            yield paragraph(f"{mark}: {one_line(self._flat(note.blocks))}")

    def rest(self) -> Iterator[Block]:
        self._cited += self._notes.values()
        yield from self.cited_notes()
        if self._pictures:
            yield Unread("unread.pictures", {"count": self._pictures})

    def grid(self, table: anydoc.Table) -> Iterator[Cells]:
        merged: dict[tuple[int | None, int | None], str] = {}
        for row, slots in enumerate(table.grid):
            cells: Cells = []
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    cells.append(self._flat(cell.blocks))
                    if cell.col_span > 1 or cell.row_span > 1:
                        merged[row, column] = cells[-1]
                else:
                    cells.append(Covered(merged.get((slot.origin_row, slot.origin_col), "")))
            yield cells

    def text(self, block: anydoc.Block) -> str:
        return (block.text or self._inlines(block.content or [])).strip()

    def _flat(self, blocks: list[anydoc.Block]) -> str:
        found = (found for block in blocks for found in self.blocks(block))
        return "".join(
            each.text if isinstance(each, Text) else " ".join(value for _, value in each.fields) + "\n"
            for each in found
            if isinstance(each, Text | Row)
        ).strip()

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        written = ""
        for italic, same in groupby(inlines, lambda inline: bool((style := inline.style) and style.italic)):
            text = "".join(map(self._inline, same))
            # A style can also be italic, so only a short run that clings to the one before counts.
            clings = written[-1:].strip() and len(text) <= 4
            written += raised(text) if self._italic_is_raised and italic and clings else text
        return written

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or [])
            case "line_break":
                return "\n"
            case "checkbox":
                return "☑ " if inline.checked else "☐ "
            case "image":
                self._pictures += 1
            case "note_ref" if note := self._notes.pop(inline.note_id or "", None):
                self._cited.append(note)
                return note[0]
        return "" if (style := inline.style) and style.strike else inline.text or ""
