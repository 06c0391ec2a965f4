"""Tables that only the alignment of their words marks out. In doubt, text is left as it is."""

from collections.abc import Sequence

from remembot.knowledge.reading.headers import Cells, Marked, kind, stands_out
from remembot.knowledge.reading.pdf.layout import Box, Line, Word, box_of, unwrapped

_LONGEST_NAME = 40
_WIDEST_ROW_GAP = 2.5  # lines


def table_under(
    header: Line, lines: Sequence[Line], start: int, *, is_set_apart: bool
) -> tuple[list[Cells], int] | None:
    """The header's row and those that line up under it from `start`, and where they end. Lines are of phrases."""
    if len(header) < 2 or any(
        len(name.text) > _LONGEST_NAME or kind(name.text) == "number" for name in header
    ):
        return None
    header = sorted(header, key=lambda name: name.box.left)
    end = _end(header, lines, start)
    body = lines[start:end]
    spans = _spans([phrase.box for line in body for phrase in line])
    if not (columns := _columns(header, spans)):
        return None
    names = [name.text for name in header]
    if columns[0] < 0:
        names, columns = ["", *names], [column + 1 for column in columns]
    rows = _rows(body, spans, columns, len(names))
    full = sum(sum(map(bool, cells)) > 1 for cells in rows)
    if len(names) < 3 or full < max(2, len(rows) / 2) or not (is_set_apart or stands_out(names, rows)):
        return None
    return [Marked(names), *rows], end


def _over(box: Box, others: Sequence[Box]) -> list[int]:
    return [place for place, other in enumerate(others) if box.gap_to(other) <= 0]


def _spans(boxes: list[Box]) -> list[Box]:
    """The stretches of the page's width that these cover, from the left."""
    spans: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.left):
        if spans and box.left <= spans[-1].right:
            spans[-1] = spans[-1] | box
        else:
            spans.append(box)
    return spans


def _end(header: Line, lines: Sequence[Line], start: int) -> int:
    """After the last row that keeps the columns apart."""
    names, spans = [name.box for name in header], list[Box]()
    end, bottom = start, None
    for place in range(start, len(lines)):
        line, box = lines[place], box_of(lines[place])
        widened = _spans(spans + [phrase.box for phrase in line])
        if (
            (bottom is not None and bottom - box.top > _WIDEST_ROW_GAP * box.height)
            or box.y > lines[start][0].box.top + box.height
            or any(len(_over(phrase.box, others)) > 1 for phrase in line for others in (names, spans))
            or any(len(_over(span, [phrase.box for phrase in line])) > 1 for span in widened)
        ):
            break
        spans, bottom = widened, box.bottom if bottom is None else min(bottom, box.bottom)
        if len(line) > 1 or line[0].box.left > spans[0].right:
            end = place + 1
    return end


def _columns(header: Line, spans: list[Box]) -> list[int] | None:
    """For each span, its name's place. A first column with no name over it has -1."""
    under = [_over(span, [name.box for name in header]) for span in spans]
    # Numbers set to the right may lie beside a name set to the left, rather than under it.
    if len(spans) == len(header) and all(places in ([], [place]) for place, places in enumerate(under)):
        return list(range(len(spans)))
    if spans and spans[0].right < header[0].box.left:
        under[0] = [-1]
    columns = [places[0] for places in under if len(places) == 1]
    return columns if len(set(columns)) == len(spans) else None


def _rows(lines: Sequence[Line], spans: list[Box], columns: list[int], width: int) -> list[Cells]:
    rows: list[Cells] = []
    extent, last_column = None, -1
    for line in lines:
        box, cells = box_of(line), {columns[_over(phrase.box, spans)[0]]: phrase for phrase in line}
        if extent and (extent.is_level_with(box) or _is_wrapped(cells, rows[-1], last_column, extent)):
            extent = extent | box
        else:
            extent = box
            rows.append([""] * width)
        for last_column, phrase in cells.items():
            rows[-1][last_column] = unwrapped(f"{rows[-1][last_column]}\n{phrase.text}".strip())
    return rows


def _is_wrapped(cells: dict[int, Word], row: Cells, last_column: int, extent: Box) -> bool:
    """Whether a line only goes on with the words of the row above."""
    return all(
        kind(phrase.text) == "text"
        and row[column]
        and kind(row[column]) == "text"
        and extent.bottom - phrase.box.top < 0.5 * phrase.box.height
        and (
            (len(cells) == 1 and column == last_column)
            or (phrase.text[0].islower() and len(cells) < sum(map(bool, row)))
        )
        for column, phrase in cells.items()
    )
