"""DOCX, streamed a paragraph or table at a time. Tracked changes are read as if accepted."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from zipfile import ZipFile

from remembot.knowledge.chunks import Unread
from remembot.knowledge.reading.blocks import Block, Heading, Text, Title, one_line, paragraph
from remembot.knowledge.reading.marks import lowered, raised, without_note_marks
from remembot.knowledge.reading.office.numbering import Numbering
from remembot.knowledge.reading.office.package import (
    Element,
    attribute,
    find,
    link_of,
    local,
    related,
    setting,
    streamed,
    title_of,
    whole,
)
from remembot.knowledge.reading.office.word_styles import CONTENTS, TITLE, Look, Styles, is_on
from remembot.knowledge.reading.tables import Cells, Covered, Marked, embedded_rows

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
# What the Symbol and Wingdings fonts show for the codes that can change a statement's meaning.
_SYMBOLS = {
    "Symbol": dict(zip("\xb1\xa3\xb3\xb9\xbb\xb4\xb8\xb0\xae-<>mWD", "±≤≥≠≈×÷°→−<>µΩΔ", strict=True)),
    "Wingdings": dict(zip("\xfc\xfb\xfe\xfd\xa8o\xe0", "✓✗☑☒☐☐→", strict=True)),
}
_ALIGNED = {"superscript": raised, "subscript": lowered}
_WIDEST_SPAN = 64

Span = tuple[str, str]
"""Text, and how it is aligned vertically."""


def read_docx(path: Path, main: str) -> Iterator[Block]:
    with ZipFile(path) as package:
        yield Title(title_of(package))
        yield from _Document(package, main).blocks()


class _Document:
    def __init__(self, package: ZipFile, main: str) -> None:
        self._package = package
        self._main = main
        self._related = related(package, main)
        self._styles = Styles(whole(package, "word/styles.xml"))
        self._numbering = Numbering(whole(package, "word/numbering.xml"))
        self._notes = {
            (f"{kind}Reference", attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in whole(package, f"word/{kind}s.xml")
        }
        self._cited: list[str] = []
        """The notes of the paragraph or table in hand, which follow it so as to share its passage."""
        self._note_count = self._pictures = 0

    def blocks(self) -> Iterator[Block]:
        yield from self._margins("header")
        for element in streamed(self._package, self._main, "p", "tbl", "altChunk"):
            self._pictures += local(element.tag) == "altChunk"
            yield from self._table(element) if local(element.tag) == "tbl" else self._paragraph(element)
            yield from map(paragraph, self._cited)
            self._cited = []
        if footers := self._margins("footer"):
            yield from (Heading(1, ""), *footers)
        if self._pictures:
            yield Unread("unread.pictures", {"count": self._pictures})

    def _margins(self, kind: str) -> list[Block]:
        """Each page header or footer once, unless it is only the page's number."""
        pictures, texts = self._pictures, list[str]()
        for part in (
            whole(self._package, name) for its_kind, name in self._related.values() if its_kind == kind
        ):
            for each in part.iter("{*}p"):
                codes = " ".join(
                    each.xpath(".//*[local-name()='instrText']/text() | .//@*[local-name()='instr']")
                )
                if re.search(r"\bPAGE\b", codes) and len(self._text(each, {}).strip()) <= len(
                    "Page 100 of 100"
                ):
                    each.clear()
            texts += map(one_line, self._text(part, {}).splitlines())
        self._pictures = pictures  # a logo is no loss
        return [paragraph(text) for text in dict.fromkeys(texts) if text]

    def _paragraph(self, element: Element) -> Iterator[Block]:
        look = self._styles.of_paragraph(element)
        if look.get("role") == CONTENTS or not (text := self._line(element, look)):
            return
        if look.get("role") == TITLE:
            yield Title(without_note_marks(text))
        elif re.fullmatch("[0-8]", level := look.get("outlineLvl", "")):
            yield Heading(int(level) + 1, without_note_marks(text))
        elif look.get("numId", "0") != "0":
            yield Text(f"{text}\n")
            return
        yield paragraph(text)

    def _line(self, element: Element, look: Look) -> str:
        label = ""
        if "numId" in look and find(element, "pPr", "rPr", "del") is None:
            depth = int(look["ilvl"]) if "ilvl" in look else None
            label = self._numbering.next(look["numId"], depth, look.get("pStyle"))
        text = self._text(element, look).strip()
        return f"{label} {text}" if label and text else text

    def _text(self, element: Element, look: Look) -> str:
        """Of all that is in it. Word splits runs anywhere, so raised ones are joined first."""
        spans = (span for child in element for span in self._spans(child, look))
        return "".join(
            _ALIGNED.get(aligned, str)("".join(text for text, _ in same))
            for aligned, same in groupby(spans, lambda span: span[1])
        )

    def _spans(self, element: Element, look: Look) -> Iterator[Span]:
        name = local(element.tag)
        if name == "t":
            yield element.text or "", look.get("vertAlign", "")
        elif name == "r":
            look = self._styles.of_run(element, look)
            if not is_on(look, "vanish", "strike", "dstrike"):
                yield from (span for child in element for span in self._spans(child, look))
        elif name not in _UNSEEN:
            if (text := self._special(element, name, look)) is not None:
                yield text, ""
            else:
                yield from (span for child in element for span in self._spans(child, look))

    def _special(self, element: Element, name: str, look: Look) -> str | None:
        match name:
            case "p":
                return f"\n{self._line(element, self._styles.of_paragraph(element))}\n"
            case "footnoteReference" | "endnoteReference":
                if (note := self._notes.pop((name, attribute(element, "id")), None)) is None:
                    return ""
                self._note_count += 1
                mark = f"[^{self._note_count}]"
                self._cited.append(f"{mark}: {one_line(self._text(note, {}))}")
                return mark
            case "sym":
                code = chr(int(attribute(element, "char") or "20", 16) & 0xFF)
                return _SYMBOLS.get(attribute(element, "font"), {}).get(code, " ")
            case "checkBox":
                state = setting(element, "checked")
                return (
                    "☑"
                    if is_on({"": setting(element, "default") or "0" if state is None else state}, "")
                    else "☐"
                )
            case "ddList":
                entries = [attribute(entry, "val") for entry in element.iterfind("{*}listEntry")]
                return "".join(entries[int(setting(element, "result") or 0) :][:1])
            case "sdt" if find(element, "sdtPr", "showingPlcHdr") is not None:  # "Click here to enter text"
                return ""
            case "relIds":  # SmartArt
                part = whole(self._package, self._related.get(attribute(element, "dm"), ("", ""))[1])
                return "\n".join(
                    ["", *("".join(each.itertext("{*}t", with_tail=False)) for each in part.iter("{*}p"))]
                )
            case "blip" | "imagedata" | "chart":
                self._pictures += bool(link_of(element) or attribute(element, "embed"))
                return ""
            case "sup" | "sub" | "num" | "den" | "rad" | "d":
                return _formula(name, self._text(element, look))
        return _SIGNS.get(name)

    def _table(self, table: Element) -> Iterator[Block]:
        grid: list[Cells] = []
        by_side = True
        for row in _own(table, "tr"):
            if find(row, "trPr", "del") is not None:
                continue
            cells = [""] * min(int(setting(row, "trPr", "gridBefore") or 0), _WIDEST_SPAN)
            bold = []
            for cell in _own(row, "tc"):
                text = self._text(cell, {}).strip()
                bold += [self._is_bold(cell)] if text and len(grid) < 6 else []
                if (
                    setting(cell, "tcPr", "vMerge") in ("", "continue")
                    and grid
                    and len(cells) < len(grid[-1])
                ):
                    text = Covered(grid[-1][len(cells)])
                elif setting(cell, "tcPr", "hMerge") in ("", "continue") and cells:
                    text = Covered(cells[-1])
                span = min(int(setting(cell, "tcPr", "gridSpan") or 1), _WIDEST_SPAN)
                cells += [text, *[Covered(text)] * (span - 1)]
            repeats = setting(row, "trPr", "tblHeader") in ("", "1", "true")
            if not grid:
                by_side = bold[:2] == [True, False] and not repeats
            grid.append(Marked(cells) if repeats or (not grid and bold and all(bold)) else cells)
        if len(grid) < 2 or all(len(cells) < 2 for cells in grid):  # a frame around text
            yield from (paragraph(text) for cells in grid for text in dict.fromkeys(cells))
        else:
            yield from embedded_rows(grid, has_header=not by_side)

    def _is_bold(self, cell: Element) -> bool:
        run = next((run for run in cell.iter("{*}r") if find(run, "t") is not None), None)
        return run is not None and is_on(
            self._styles.of_run(run, self._styles.of_paragraph(run.getparent())), "b"
        )


def _formula(part: str, text: str) -> str:
    """A part of an equation, on one line."""
    grouped = text if text.isalnum() else f"({text})"
    written = {
        "sup": raised(grouped),
        "sub": lowered(grouped),
        "num": f" {grouped}/",
        "den": grouped,
        "rad": f"√{grouped}",
    }
    return written.get(part, f"({text})") if text else ""


def _own(parent: Element, name: str) -> list[Element]:
    """Its rows or cells, also those wrapped in content controls, but not those of a table inside it."""
    return [inner for inner in parent.iter(f"{{*}}{name}") if next(inner.iterancestors(parent.tag)) is parent]
