"""Finds a table's header, and gives each row its column names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median_high

from remembot.knowledge.chunks import Refused
from remembot.knowledge.reading.blocks import Block, Row, one_line, paragraph

Cells = list[str]

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 10
_VALUES = {
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?([T ].*)?|\d\d?:\d\d(:\d\d)?"),
    "number": re.compile(r"[-−+(]?[$€£¥]? ?\d[\d.,' ]*([eE][-+]?\d+)? ?[%$€£₽元)]?"),
    "address": re.compile(r"[^\s@]+@[^\s@]+|https?://\S+"),
    "code": re.compile(r"[A-Z]{1,5}-?\d{3,}"),
}


def sheet_rows(
    rows: Iterable[Cells], columns: Sequence[str] | None, *, needs_header: bool = True
) -> Iterator[Block]:
    """A CSV file's or a sheet's rows, numbered from 1. Titles above the table are kept as text."""
    tidied = ((number, list(map(one_line, cells))) for number, cells in enumerate(rows, 1))
    filled = ((number, cells) for number, cells in tidied if any(cells))
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return
    titles = _title_rows([cells for _, cells in sample])
    yield from (paragraph(" ".join(filter(None, cells))) for _, cells in sample[:titles])
    (number, first), *below = sample[titles:]
    names: Sequence[str] = first
    if columns:
        widest = max(len(_trimmed(cells)) for _, cells in sample[titles:])
        if len(columns) < widest:
            raise Refused("too_few_columns", given=len(columns), found=widest)
        names = columns
        if _trimmed([cell.casefold() for cell in first]) != [one_line(name).casefold() for name in columns]:
            below.insert(0, (number, first))
    elif not below or not _is_header(first, [cells for _, cells in below]):
        if below and needs_header:
            raise Refused("no_header", row=number)
        names = []
        below.insert(0, (number, first))
    for number, cells in chain(below, filled):
        if cells != names:  # joined exports repeat their header
            yield Row(list(zip_longest(names, cells, fillvalue="")), number)


def embedded_rows(rows: list[Cells], *, has_header: bool | None) -> Iterator[Block]:
    """A table inside a text. `has_header` is None where the markup does not say."""
    rows = [cells for cells in rows if any(cells)]
    while len(rows) > 2 and len(set(rows[0])) == 1 and len(set(rows[1])) > 1:
        yield paragraph(rows.pop(0)[0])  # one cell merged across the table is its title
    names: Cells = []
    if len(rows) > 1 and (_is_header(rows[0], rows[1:SAMPLE_ROWS]) if has_header is None else has_header):
        names = rows.pop(0)
    for cells in rows:
        fields = list(zip_longest(names, cells, fillvalue=""))
        yield Row(list(dict.fromkeys(fields)) if names else fields)


def _trimmed(cells: Cells) -> Cells:
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _title_rows(rows: list[Cells]) -> int:
    counts = [sum(map(bool, cells)) for cells in rows]
    usual = median_high([count for count in counts if count > 1] or [1])
    for place, count in enumerate(counts[: min(_MOST_TITLE_ROWS + 1, len(counts) - 1)]):
        if count > usual / 2:
            return place
    return 0


def _kind(cell: str) -> str:
    return next((kind for kind, pattern in _VALUES.items() if pattern.fullmatch(cell)), "text")


def _is_header(first: Cells, below: list[Cells]) -> bool:
    """It is, unless some of its cells look like the values under them and none stands out as a name."""
    like_data = False
    for place, cell in enumerate(first):
        values = [cells[place] for cells in below if cells != first and place < len(cells) and cells[place]]
        if not cell or not values:
            continue
        kinds = set(map(_kind, values))
        if _kind(cell) == "text" and "text" not in kinds:
            return True
        like_data |= cell in values or _kind(cell) in kinds - {"text"}
    return not like_data
