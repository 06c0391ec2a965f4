"""XLSX. Each visible sheet is a section."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from remembot.knowledge.reading.blocks import Block, Heading
from remembot.knowledge.reading.tables import sheet_rows


def read_xlsx(path: Path, columns: Sequence[str] | None) -> Iterator[Block]:
    # Given a path, openpyxl would judge it by its extension.
    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        sheets: list[Any] = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
        sheets = [sheet for sheet in sheets if any(map(any, sheet.values))]
        for sheet in sheets:
            yield Heading(2, sheet.title)
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            # One list of columns cannot settle several sheets, so there a sheet may go without names.
            yield from sheet_rows(rows, columns, needs_header=len(sheets) == 1)


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case datetime() as moment:
            return str(moment.date() if moment.time() == time() else moment.replace(microsecond=0))
        case int(number) | float(number):
            style = cell.number_format or ""
            if "%" in re.sub(r'"[^"]*"|\\.', "", style):
                return f"{number * 100:.15g}%"
            if isinstance(number, float):
                return f"{number:.15g}"  # Excel's precision, which hides binary rounding
            return str(number).zfill(len(style) if set(style) == {"0"} else 0)
    return str(cell.value)
