"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.reading.blocks import Block
from remembot.knowledge.reading.limits import LARGEST_FILE
from remembot.knowledge.reading.tables import SAMPLE_ROWS, Cells, sheet_rows
from remembot.knowledge.reading.text_file import TextFile

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[-−+]?(\d+|[1-9]\d{0,2}([. \xa0\u202f]\d{3})+)(,\d+)?( ?[%€$£₽])?")
_MAYBE_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2},\d{3}\D*")
_END = "\uffff"

csv.field_size_limit(LARGEST_FILE)


def read_delimited(file: TextFile, options: ReadOptions) -> Iterator[Block]:
    head = file.head()
    hint = _EXCEL_HINT.match(head)
    if options.delimiter:
        delimiter = _NAMED.get(options.delimiter.lower(), options.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise DocumentRefused("bad_delimiter")
    else:
        delimiter = hint[1] if hint else _delimiter(head)
    with file.open() as lines:
        rows = _rows(islice(lines, 1 if hint else 0, None), delimiter)
        yield from sheet_rows(rows if delimiter == "," else _with_decimal_points(rows), options.columns)


def looks_delimited(head: str) -> bool:
    """Whether text that is not named as a table plainly is one. Prose puts a space after its commas."""
    for delimiter in "\t;,":
        rows = list(dropwhile(lambda cells: len(cells) == 1, _sample(head, delimiter)))
        if (
            len(rows) >= max(3, len(_sample(head, delimiter)) - 3)
            and len({len(cells) for cells in rows[:-1]}) == 1
            and len(rows[-1]) > 1
            and all(0 < len(name) <= 40 and not re.match(r"\W*\d|.*[.!?。]$", name) for name in rows[0])
            and f"{delimiter} " not in re.sub(r'"[^"]*"', "", head)[:1000]
        ):
            return True
    return bool(_EXCEL_HINT.match(head))


def _sample(head: str, delimiter: str) -> list[Cells]:
    rows = csv.reader(head.split("\n"), delimiter=delimiter, skipinitialspace=True)
    return list(
        islice((cells for cells in rows if "".join(cells).strip() and not _is_fence(cells)), SAMPLE_ROWS)
    )


def _is_fence(cells: Cells) -> bool:
    """As around a table that was copied from a chat."""
    return len(cells) == 1 and bool(re.fullmatch(r"(`{3,}|~{3,})\w*\s*", cells[0]))


def _delimiter(head: str) -> str:
    """The one that splits the most rows into the same number of cells."""
    scores = {}
    for delimiter in "\t;|,":
        widths = list(dropwhile(lambda width: width == 1, map(len, _sample(head, delimiter))))
        split = Counter(width for width in widths if width > 1)
        if split.total() > max(1, len(widths) / 2) or (split and "\n" not in head.strip()):
            scores[delimiter] = max((rows, width) for width, rows in split.items())
    if len(scores) > 1 and not re.search(r"(?<!\d),|,(?!\d)", head):
        scores.pop(",", None)  # they are all decimal commas
    best = [delimiter for delimiter, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and "\t" not in best:
        raise DocumentRefused("unclear_delimiter", first=best[0], second=best[1])
    return best[0] if best else "\x1f"  # one column, so nothing may split it


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    # The csv module lets an open quote swallow the rest of the file. An extra last line shows when it has.
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if cells == [_END]:
            return
        if cells and cells[-1].endswith(_END):
            raise DocumentRefused("open_quote", row=number)
        if not _is_fence(cells):
            yield cells


def _with_decimal_points(rows: Iterator[Cells]) -> Iterator[Cells]:
    """Writes 1.234,5 as 1234.5, where the first rows show that commas are decimal. Else numbers stay as typed."""
    sample = list(islice(rows, SAMPLE_ROWS))
    numbers = [cell for cells in sample for cell in cells if "," in cell and _COMMA_NUMBER.fullmatch(cell)]
    has_points = any(re.fullmatch(r"-?[\d,]+\.\d\d?", cell) for cells in sample for cell in cells)
    decimal = not has_points and not all(map(_MAYBE_THOUSANDS.fullmatch, numbers))
    for cells in chain(sample, rows):
        yield list(map(_with_point, cells)) if decimal else cells


def _with_point(cell: str) -> str:
    if not _COMMA_NUMBER.fullmatch(cell) or "," not in cell:
        return cell
    return re.sub(r"[. \xa0\u202f](?=\d)", "", cell).replace(",", ".")
