"""DOCX, streamed a paragraph or table at a time. Tracked changes are read as if accepted."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from remembot.knowledge.chunks import Refused
from remembot.knowledge.reading.blocks import Block, Heading, Text, Title, paragraph
from remembot.knowledge.reading.limits import DEEPEST_NESTING
from remembot.knowledge.reading.tables import embedded_rows

Element = Any

# Tags are matched in any namespace, because Word's "strict" files use another one.
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rt"}
_TITLE, _CONTENTS = 0, -1
_WIDEST_SPAN = 64


def read_docx(path: Path, main: str) -> Iterator[Block]:
    with ZipFile(path) as package:
        for title in _elements(package, "docProps/core.xml", "title"):
            if title.text != "Word Document":  # python-docx's placeholder
                yield Title(title.text or "")
        levels = _style_levels(package)
        yield from _part(package, main, levels)
        yield Heading(1, "")
        for notes in ("word/footnotes.xml", "word/endnotes.xml"):
            yield from _part(package, notes, levels)


def _elements(package: ZipFile, part: str, *names: str) -> Iterator[Element]:
    """The outermost elements with these names. Each is freed once it has been used."""
    if part not in package.namelist():
        return
    tags = [f"{{*}}{name}" for name in names]
    with package.open(part) as file:
        try:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False, remove_comments=True):
                if next(element.iterancestors(*tags), None) is None:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            if "depth" in str(error):
                raise Refused("nested_too_deeply", levels=DEEPEST_NESTING) from None
            raise


def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if _name(key) == name), "")


def _setting(element: Element, *path: str) -> str | None:
    found = element.find("/".join(f"{{*}}{name}" for name in path))
    return None if found is None else _attribute(found, "val")


def _outline_level(element: Element) -> int | None:
    level = _setting(element, "pPr", "outlineLvl") or ""
    return int(level) + 1 if re.fullmatch("[0-8]", level) else None


def _style_levels(package: ZipFile) -> dict[str | None, int]:
    """By style id. Ids are translated with Word, but the names of built-in styles are not."""
    levels: dict[str | None, int] = {}
    for style in _elements(package, "word/styles.xml", "style"):
        name, key = (_setting(style, "name") or "").lower(), _attribute(style, "styleId")
        if numbered := re.fullmatch(r"heading ([1-9])", name):
            levels[key] = int(numbered[1])
        elif name == "title":
            levels[key] = _TITLE
        elif name.startswith("toc "):
            levels[key] = _CONTENTS
        elif (level := _outline_level(style) or levels.get(_setting(style, "basedOn"), 0)) > 0:
            levels[key] = level
    return levels


def _part(package: ZipFile, part: str, levels: dict[str | None, int]) -> Iterator[Block]:
    for element in _elements(package, part, "p", "tbl"):
        if _name(element.tag) == "tbl":
            yield from _table(element)
            continue
        text = _text(element).strip()
        level = _outline_level(element) or levels.get(_setting(element, "pPr", "pStyle"))
        if not text or level == _CONTENTS:
            continue
        if level is not None:
            yield Title(text) if level == _TITLE else Heading(level, text)
        listed = level is None and _setting(element, "pPr", "numPr") is not None
        yield Text(f"- {text}\n") if listed else paragraph(text)


def _text(element: Element) -> str:
    name = _name(element.tag)
    if name in _UNSEEN or (name == "r" and _setting(element, "rPr", "vanish") in ("", "1", "true")):
        return ""
    if name == "t":
        return element.text or ""
    inner = "".join(map(_text, element))
    return f"\n{inner}\n" if name == "p" else _SIGNS.get(name, inner)


def _own(parent: Element, name: str) -> list[Element]:
    """Its rows or cells, also those wrapped in content controls, but not those of a table inside it."""
    return [inner for inner in parent.iter(f"{{*}}{name}") if next(inner.iterancestors(parent.tag)) is parent]


def _table(table: Element) -> Iterator[Block]:
    rows = _own(table, "tr")
    grid: list[list[str]] = []
    for row in rows:
        cells = [""] * min(int(_setting(row, "trPr", "gridBefore") or 0), _WIDEST_SPAN)
        for cell in _own(row, "tc"):
            text = _text(cell).strip()
            if _setting(cell, "tcPr", "vMerge") in ("", "continue") and grid and len(cells) < len(grid[-1]):
                text = grid[-1][len(cells)]
            cells += [text] * min(int(_setting(cell, "tcPr", "gridSpan") or 1), _WIDEST_SPAN)
        grid.append(cells)
    if len(grid) < 2 or all(len(cells) < 2 for cells in grid):  # a frame around text
        yield from (paragraph(text) for cells in grid for text in dict.fromkeys(cells))
    else:
        marked = _setting(rows[0], "trPr", "tblHeader") in ("", "1", "true")
        yield from embedded_rows(grid, has_header=marked or None)
