"""ODT, ODS and ODP."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

import anydoc
from lxml import etree

from remembot.knowledge.chunks import DocumentRefused, Unread
from remembot.knowledge.reading.blocks import Block, Heading, Title, listed, one_line, paragraph, ranges
from remembot.knowledge.reading.marks import lowered, raised
from remembot.knowledge.reading.office.converted import SLIDE, read_document, read_sheets
from remembot.knowledge.reading.office.package import (
    Element,
    attribute,
    empty,
    local,
    rewritten,
    title_of,
    whole,
)

Looks = dict[str, dict[str, str]]
"""Each style's properties."""

_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_NUMBER = (
    f'<frame xmlns="{_ODF}:drawing:1.0"><text-box><p xmlns="{_ODF}:text:1.0">{{}}</p></text-box></frame>'
)
_NOT_CONTENT = ("annotation", "table-of-content", "page-number", "page-count", "sheet-name")


def read_opendocument(path: Path, format: anydoc.Format, columns: Sequence[str] | None) -> Iterator[Block]:
    with ZipFile(path) as package:
        if whole(package, "META-INF/manifest.xml").find("*/{*}encryption-data") is not None:
            raise DocumentRefused("encrypted")
        yield Title(title_of(package))
        body, styles = whole(package, "content.xml"), whole(package, "styles.xml")
        looks = _looks(styles, body)
        _as_seen(body, looks)
        unread = list(_prepare_sheets(body, looks) if format == "ods" else _number_slides(body, looks))
        content = rewritten(package, {"content.xml": body})
    if format == "ods":
        yield from read_sheets(content, format, columns)
    elif format == "odp":
        yield from read_document(content, format)
    else:
        _as_seen(styles, _looks(styles))
        yield from _margins(styles, "header")
        yield from read_document(content, format)
        yield from (Heading(1, ""), *_margins(styles, "footer"))
    yield from unread


def _looks(*parts: Element) -> Looks:
    looks: Looks = {}
    for style in (style for part in parts for style in part.iter("{*}style")):
        own = {local(name): value for properties in style for name, value in properties.items()}
        looks[attribute(style, "name")] = looks.get(attribute(style, "parent-style-name"), {}) | own
    return looks


def _look(element: Element, looks: Looks, name: str) -> str:
    return looks.get(attribute(element, "style-name"), {}).get(name, "")


def _as_seen(part: Element, looks: Looks) -> None:
    for element in list(part.iter(*(f"{{*}}{name}" for name in _NOT_CONTENT))):
        empty(element)
    for element in reversed(list(part.iter("{*}span", "{*}p", "{*}section"))):
        if "none" in (_look(element, looks, "display"), attribute(element, "display")):
            empty(element)
        elif local(element.tag) == "span" and not len(element):
            height = _look(element, looks, "text-position")
            if re.match(r"super|sub|-?[1-9]\d", height):
                element.text = (lowered if height.startswith(("sub", "-")) else raised)(element.text or "")


def _margins(styles: Element, kind: str) -> list[Block]:
    margins = (each for each in styles.iterfind("*/{*}master-page/*") if local(each.tag).startswith(kind))
    texts = (one_line(" ".join(line.itertext())) for margin in margins for line in margin.iter("{*}p"))
    return [paragraph(text) for text in dict.fromkeys(texts) if text]


def _number_slides(body: Element, looks: Looks) -> Iterator[Unread]:
    hidden = []
    for number, slide in enumerate(body.findall("*/{*}presentation/{*}page"), 1):
        if _look(slide, looks, "visibility") == "hidden":
            hidden.append(number)
            empty(slide)
        else:
            frame = etree.fromstring(_NUMBER.format(f"{SLIDE}{number}"))
            frame.set(f"{{{_ODF}:presentation:1.0}}class", "title")  # anydoc puts titles first
            slide.insert(0, frame)
    if hidden:
        yield Unread("unread.hidden_slides", {"pages": ranges(hidden)})


def _prepare_sheets(body: Element, looks: Looks) -> Iterator[Unread]:
    sheets = body.findall("*/{*}spreadsheet/{*}table")
    if hidden := [sheet for sheet in sheets if _look(sheet, looks, "display") == "false"]:
        yield Unread("unread.hidden_sheets", {"count": len(hidden)})
    for sheet in hidden:
        empty(sheet)
    if hiding := [
        attribute(sheet, "name") for sheet in sheets if sheet not in hidden and _empty_hidden_cells(sheet)
    ]:
        yield Unread("unread.hidden_cells", {"names": listed(hiding)})
    for cell in body.iter("{*}table-cell"):
        if len(cell) and _look(cell, looks, "text-line-through-style") not in ("", "none"):
            _blank(cell)
        elif len(cell) and (moment := attribute(cell, "date-value")):  # 03/01/24 could be either month
            cell[0].clear()
            cell[0].text = moment[:19].removesuffix("T00:00:00").replace("T", " ")


def _repeats(element: Element) -> int:
    return min(int(attribute(element, "number-columns-repeated") or 1), 2**14)


def _is_hidden(line: Element) -> bool:
    """A row or column that is only folded or filtered away is not."""
    return attribute(line, "visibility") == "collapse" and not local(line.getparent().tag).endswith("-group")


def _empty_hidden_cells(sheet: Element) -> bool:
    columns = [
        _is_hidden(column) for column in sheet.iter("{*}table-column") for _ in range(_repeats(column))
    ]
    hidden_columns, found = {place for place, is_hidden in enumerate(columns) if is_hidden}, False
    for row in sheet.iter("{*}table-row"):
        place, is_hidden = 0, _is_hidden(row)
        for cell in row if is_hidden or hidden_columns else ():
            if len(cell) and (is_hidden or place in hidden_columns):
                _blank(cell)
                found = True
            place += _repeats(cell)
    return found


def _blank(cell: Element) -> None:
    layout = {name: value for name, value in cell.items() if local(name).startswith("number-")}
    cell.clear()
    cell.attrib.update(layout)
