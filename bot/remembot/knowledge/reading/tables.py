"""Gives each row of a table its column names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, zip_longest
from typing import NamedTuple

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading.blocks import Block, Row, one_line, paragraph
from remembot.knowledge.reading.gaps import AfterGap, after_gap
from remembot.knowledge.reading.headers import (
    Cells,
    Covered,
    Labelled,
    Marked,
    column_kinds,
    header,
    holds_values,
    is_header,
    own_cells,
    stands_out,
    title_rows,
)
from remembot.knowledge.reading.labels import is_form

__all__ = ["SAMPLE_ROWS", "Cells", "Covered", "Labelled", "Marked", "embedded_rows", "sheet_rows"]

SAMPLE_ROWS = 100
_ROWS_AFTER_A_GAP = 12


class _Line(NamedTuple):
    number: int
    cells: Cells
    table: int = 0
    may_have_header: bool = True


def sheet_rows(
    rows: Iterable[Cells], columns: Sequence[str] | None, *, needs_header: bool = True
) -> Iterator[Block]:
    """A CSV file's or a sheet's rows, numbered from 1. Titles and remarks around its tables are kept as text."""
    lines = (
        _Line(number, _tidy(cells))
        for number, cells in enumerate(rows, 1)
        if own_cells(cells) or not any(cells)
    )
    if columns:
        yield from _named_by_user((line for line in lines if any(line.cells)), columns)
        return
    parted = _parted(lines)
    start = list(islice(parted, SAMPLE_ROWS))
    several = any(line.table for line in start)
    for place, table in groupby(chain(start, parted), lambda line: line.table):
        yield from _table(
            table,
            needs_header=needs_header and not place and not several,
            first_of_several=several and not place,
        )


def embedded_rows(rows: list[Cells], *, has_header: bool = True) -> Iterator[Block]:
    """A table inside a text, which may have a header unless its markup says that it has none."""
    rows = [_tidy(cells) for cells in rows if own_cells(cells)]
    while len(rows) > 2 and _is_caption(rows[0]) and not _is_caption(rows[1]):
        yield paragraph(rows.pop(0)[0])
    names: Cells = []
    sample, depth = rows[:SAMPLE_ROWS], 0
    if (
        has_header
        and len(rows) > 1
        and is_header(sample[0], sample[1:])
        and not is_form(sample, in_doubt=True)
    ):
        names, depth = header(sample)
    for cells in rows[depth:]:
        if cells not in rows[:depth]:
            yield Row(_fields(names, cells))


def _tidy(cells: Cells) -> Cells:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return type(cells)(type(cell)(one_line(cell)) for cell in cells[:width])


def _is_caption(cells: Cells) -> bool:
    """One cell, merged across the table."""
    return len(cells) > 1 and all(isinstance(cell, Covered) and cell == cells[0] for cell in cells[1:])


def _fields(names: Sequence[str], cells: Cells) -> list[tuple[str, str]]:
    if _is_caption(cells):
        return [("", cells[0])]
    fields = list(zip_longest(names, cells, fillvalue=""))
    return [
        field
        for before, field in zip([None, *fields], fields, strict=False)
        if not (isinstance(field[1], Covered) and field == before)
    ]


def _parted(lines: Iterator[_Line]) -> Iterator[_Line]:
    """The filled rows, each with the number of its table. An empty row ends one only if a header follows."""
    table, so_far, is_clear = 0, list[Cells](), True
    remarks: list[_Line] = []
    for filled, stretch in groupby(lines, lambda line: any(line.cells)):
        if not filled:
            continue
        start = list(islice(stretch, _ROWS_AFTER_A_GAP))
        wide = [line.cells for line in start if len(own_cells(line.cells)) > 1]
        if not wide and so_far and len(remarks) + len(start) < _ROWS_AFTER_A_GAP:
            remarks += start  # they may be the next table's title
            continue
        if len(so_far) > 1:
            has_title = bool(remarks) or len(own_cells(start[0].cells)) == 1
            follows = after_gap(wide, so_far, has_title=has_title)
            if follows is AfterGap.NEW_TABLE or (not is_clear and wide[:1] == so_far[:1]):
                table, so_far, is_clear = table + 1, [], True
            elif follows is AfterGap.UNCLEAR:
                table, is_clear = table + 1, False
        so_far += wide[: SAMPLE_ROWS - len(so_far)]
        yield from (
            _Line(line.number, line.cells, table, is_clear) for line in chain(remarks, start, stretch)
        )
        remarks = []
    yield from (line._replace(table=table + 1) for line in remarks)


def _titled(lines: Iterator[_Line]) -> tuple[list[Block], list[_Line]]:
    """The titles above a table, and its first rows."""
    sample = list(islice(lines, SAMPLE_ROWS))
    titles = title_rows([line.cells for line in sample])
    return [paragraph(" ".join(own_cells(line.cells))) for line in sample[:titles]], sample[titles:]


def _table(lines: Iterator[_Line], *, needs_header: bool, first_of_several: bool) -> Iterator[Block]:
    titles, sample = _titled(lines)
    yield from titles
    first, *below = rows = [line.cells for line in sample]
    names, depth = list[str](), 0
    # Such as "Author, Ana" and "Status, draft" above a report, or the remarks below it.
    is_aside = max(len(own_cells(cells)) for cells in rows) <= (
        2 if first_of_several else 1 if sample[0].table else 0
    )
    may_have_header = bool(below) and sample[0].may_have_header and not is_form(rows, in_doubt=False)
    if (
        may_have_header
        and is_header(first, below)
        and (not is_aside or isinstance(first, Marked) or stands_out(first, below))
    ):
        names, depth = header(rows)
    elif (
        may_have_header
        and needs_header
        and not any(isinstance(cell, Covered) for cells in rows for cell in cells)
    ):
        raise DocumentRefused(
            "no_header", row=sample[0].number
        )  # with merged cells it is a form, and has none
    edges = [0, *_side_tables(names, rows[depth:]), None]
    for number, cells, *_ in chain(sample[depth:], lines):
        if cells not in rows[:depth]:  # joined exports repeat their header
            yield from (
                Row(_fields(names[left:right], cells[left:right]), number) for left, right in pairwise(edges)
            )


def _side_tables(names: Cells, rows: list[Cells]) -> list[int]:
    """Where another table begins beyond an empty column. Values there, with no names of their own, belong to the left."""
    return [
        place
        for place in range(3, len(names) - 1)
        if names[place] and names[place + 1] and not names[place - 1] and any(names[: place - 1])
        if not column_kinds(rows, place - 1) and not holds_values(rows, place)
    ]


def _named_by_user(lines: Iterator[_Line], columns: Sequence[str]) -> Iterator[Block]:
    titles, sample = _titled(lines)
    yield from titles
    if len(columns) < (widest := max((len(line.cells) for line in sample), default=0)):
        raise DocumentRefused("too_few_columns", given=len(columns), found=widest)
    own_header = [one_line(name).casefold() for name in columns]
    for number, cells, *_ in chain(sample, lines):
        if [cell.casefold() for cell in cells] != own_header:
            yield Row(_fields(columns, cells), number)
