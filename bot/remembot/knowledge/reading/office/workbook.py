"""XLSX, streamed. Each visible sheet is a section."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet.cell_range import CellRange

from remembot.knowledge.chunks import Unread
from remembot.knowledge.reading.blocks import Block, Heading, listed
from remembot.knowledge.reading.marks import lowered, raised
from remembot.knowledge.reading.office.number_formats import shown
from remembot.knowledge.reading.office.package import link_of, local, related, streamed, whole
from remembot.knowledge.reading.tables import Cells, Covered, Labelled, Marked, sheet_rows

_WIDEST_SPAN = 256
_MAIN = "xl/workbook.xml"
_ON = ("1", "true")


@dataclass
class _Layout:
    """What openpyxl does not tell when it streams a sheet."""

    merged: dict[int, list[CellRange]] = field(default_factory=lambda: defaultdict(list))
    """By their first rows."""
    header_rows: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    rich_texts: dict[str, CellRichText] = field(default_factory=dict)
    """Of the cells that hold their own text, as some programs save them."""
    is_uncalculated: bool = False
    hides_values: bool = False


def read_xlsx(path: Path, columns: Sequence[str] | None) -> Iterator[Block]:
    # Given a path, openpyxl would judge it by its extension.
    with (
        ZipFile(path) as package,
        path.open("rb") as file,
        closing(
            openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False, rich_text=True)
        ) as workbook,
    ):
        links = related(package, _MAIN)
        parts = {
            sheet.get("name"): links.get(link_of(sheet)) for sheet in whole(package, _MAIN).iter("{*}sheet")
        }
        sheets: list[Any] = workbook.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
        sheets = [sheet for sheet in sheets if any(map(any, sheet.values))]
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        hiding, uncalculated = [], []
        for sheet in visible:
            layout = _layout(package, (parts[sheet.title] or ("", ""))[1])
            yield Heading(2, sheet.title)
            # One list of columns cannot settle several sheets, so there a sheet may go without names.
            yield from sheet_rows(_rows(sheet, layout), columns, needs_header=len(visible) == 1)
            hiding += [sheet.title] * layout.hides_values
            uncalculated += [sheet.title] * layout.is_uncalculated
        pictures = sum(bool(re.match(r"xl/(media/.|charts/chart)", name)) for name in package.namelist())
    for reason, count in (
        ("unread.hidden_sheets", len(sheets) - len(visible)),
        ("unread.pictures", pictures),
    ):
        if count:
            yield Unread(reason, {"count": count})
    for reason, names in (("unread.hidden_cells", hiding), ("unread.uncalculated", uncalculated)):
        if names:
            yield Unread(reason, {"names": listed(names)})


def _layout(package: ZipFile, part: str) -> _Layout:
    """Rows and columns that are only folded or filtered away are a view of the moment, and do not count as hidden."""
    layout, is_filtered = _Layout(), False
    for element in streamed(package, part, "row", "col", "mergeCell", "filterColumn"):
        is_hidden = element.get("hidden") in _ON and element.get("outlineLevel", "0") == "0"
        match local(element.tag):
            case "row":
                layout.hidden_rows.update([int(element.get("r", 0))] * is_hidden)
                for cell in (formula.getparent() for formula in element.iter("{*}f")):
                    layout.is_uncalculated |= cell.get("t") != "str" and not cell.findtext("{*}v")
                for text in (text for text in element.iter("{*}is") if text.find("{*}r") is not None):
                    layout.rich_texts[text.getparent().get("r")] = CellRichText.from_tree(text)
            case "col" if is_hidden:
                layout.hidden_columns.update(
                    range(int(element.get("min")) - 1, min(int(element.get("max")), 2**14))
                )
            case "mergeCell":
                merged = CellRange(element.get("ref"))
                layout.merged[merged.min_row].append(merged)
            case "filterColumn":
                is_filtered = True
    for table in (whole(package, name) for kind, name in related(package, part).values() if kind == "table"):
        is_filtered |= table.find("*/{*}filterColumn") is not None
        if table.get("ref") and table.get("headerRowCount") != "0":
            layout.header_rows.add(CellRange(table.get("ref")).min_row)
    if is_filtered:
        layout.hidden_rows.clear()
    return layout


def _rows(sheet: Any, layout: _Layout) -> Iterator[Cells]:
    spreading: list[tuple[CellRange, str]] = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if cell.value is None else _shown(cell, layout) for cell in row]
        spreading = [each for each in spreading if each[0].max_row >= number]
        spreading += [
            (area, cells[area.min_col - 1])
            for area in layout.merged.get(number, ())
            if area.min_col <= len(cells)
        ]
        for area, text in spreading:
            first, end = area.min_col - 1, min(area.max_col, area.min_col + _WIDEST_SPAN)
            cells += [""] * (end - len(cells))
            cells[first:end] = [
                text if area.min_row == number else Covered(text),
                *[Covered(text)] * (end - first - 1),
            ]
        if number in layout.hidden_rows:
            layout.hides_values |= any(cells)
            cells = [Covered(cell) for cell in cells]  # which is neither read nor a gap between tables
        elif layout.hidden_columns:
            layout.hides_values |= any(
                cell for place, cell in enumerate(cells) if place in layout.hidden_columns
            )
            cells = [cell for place, cell in enumerate(cells) if place not in layout.hidden_columns]
        bold = [bool(cell.font.b) for cell in row if cell.value is not None]
        if all(bold) or number in layout.header_rows:
            yield Marked(cells)
        else:
            yield Labelled(cells) if bold == [True, False] else cells


def _shown(cell: Any, layout: _Layout) -> str:
    parts = layout.rich_texts.get(cell.coordinate, cell.value) if layout.rich_texts else cell.value
    if isinstance(parts, CellRichText):
        return "".join(
            _styled(part, cell.font) if isinstance(part, str) else _styled(part.text, part.font)
            for part in parts
        )
    if cell.font.strike:
        return ""
    match cell.value:
        case bool(value):
            return str(value).upper()
        case datetime() as moment:
            if "d" not in (code := cell.number_format.lower()) and "y" in code and "m" in code:
                return f"{moment:%Y-%m}"
            return str(moment.date() if moment.time() == time() else moment.replace(microsecond=0))
        case timedelta() as duration:
            total = round(duration.total_seconds())
            minutes, seconds = divmod(abs(total), 60)
            return f"{'-' if total < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int(number) | float(number):
            return shown(number, cell.number_format or "General")
    return str(cell.value)


def _styled(text: str, font: Any) -> str:
    return "" if font.strike else {"superscript": raised, "subscript": lowered}.get(font.vertAlign, str)(text)
