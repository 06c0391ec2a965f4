"""Parts a page into its text and its tables."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field

from remembot.knowledge.reading.blocks import Block, Row
from remembot.knowledge.reading.headers import Cells, Marked, kind, stands_out
from remembot.knowledge.reading.pdf.aligned import table_under
from remembot.knowledge.reading.pdf.drawing import Drawing
from remembot.knowledge.reading.pdf.layout import Line, phrases, text_of
from remembot.knowledge.reading.pdf.ruled import Grid, grids
from remembot.knowledge.reading.tables import embedded_rows

Part = str | list[Block]
"""Text, or a table's rows."""

_MARGIN_LINES = 3  # a running head or foot may stand between the parts of a table
_MOST_LINES = 1500


@dataclass
class _Open:
    """A table at the foot of a page."""

    names: Cells
    edges: list[float] = field(default_factory=list)
    header: Line = field(default_factory=list)


class Tables:
    """Takes the pages in order, so that a table that goes on overleaf keeps its columns' names."""

    def __init__(self) -> None:
        self._overleaf: _Open | None = None
        self._open: _Open | None = None

    def parts(self, lines: list[Line], drawing: Drawing) -> list[Part]:
        self._overleaf, self._open = self._open, None
        parts: list[Part] = []
        grid_of = {word: grid for grid in grids(drawing, lines) for word in grid.words}
        done, loose = set[int](), list[Line]()
        for line in lines:
            for grid in (grid_of[word] for word in line if word in grid_of):
                if id(grid) not in done:
                    done.add(id(grid))
                    parts += self._aligned(loose)
                    parts.append(self._ruled(grid, at_top=len(done) == 1 and len(loose) <= _MARGIN_LINES))
                    self._overleaf, loose = None, []
            if rest := [word for word in line if word not in grid_of]:
                loose.append(rest)
        return parts + list(self._aligned(loose))

    def _ruled(self, grid: Grid, *, at_top: bool) -> list[Block]:
        rows, before = grid.rows, self._overleaf
        if (
            at_top
            and before
            and len(before.edges) == len(grid.edges)
            and all(
                abs(a - before.edges[0] - b + grid.edges[0]) < 4
                for a, b in zip(before.edges, grid.edges, strict=True)
            )
            and not stands_out(rows[0], rows[1:])
            and _names(list(embedded_rows(rows))) != before.names
        ):
            rows = [Marked(before.names), *rows]
        blocks = list(embedded_rows(rows, has_header=not grid.is_form))
        self._open = _Open(names, grid.edges) if (names := _names(blocks)) else None
        return blocks

    def _aligned(self, lines: list[Line]) -> Iterator[Part]:
        phrased = list(map(phrases, lines)) if len(lines) <= _MOST_LINES else []
        done = place = 0
        while place < len(phrased):
            names, start = phrased[place], place + 1
            fonts = [line[0].font for line in lines[place : place + 3]]
            is_close = (
                start < len(lines) and 0 < names[0].box.y - phrased[start][0].box.y < 4 * names[0].box.height
            )
            found = is_close and table_under(
                names, phrased, start, is_set_apart=fonts.count(fonts[0]) == 1 and bool(fonts[0])
            )
            if not found and self._overleaf and place <= _MARGIN_LINES and len(names) > 1:
                names = self._overleaf.header
                found = table_under(names, phrased, place, is_set_apart=False)
            if not found:
                place += 1
                continue
            above = phrased[place - 1] if place > done and names is phrased[place] else []
            if fuller := _grouped(found[0][0], above) or _stacked(found[0][0], names, above):
                found[0][0], place = fuller, place - 1
            yield text_of(lines[done:place])
            yield list(embedded_rows(found[0]))
            self._overleaf, self._open = None, _Open(found[0][0], header=names)
            done = place = found[1]
        if len(lines) - done > _MARGIN_LINES:
            self._open = None
        yield text_of(lines[done:])


def _names(blocks: list[Block]) -> Cells:
    fields = max((block.fields for block in blocks if isinstance(block, Row)), key=len, default=[])
    return [name for name, _ in fields] if any(name for name, _ in fields) else []


def _grouped(names: Cells, above: Line) -> Cells | None:
    """Names that come round again, such as Q1 Q2 Q1 Q2, each with its group's name from the line above."""
    again = next((name for name in names if name and names.count(name) > 1), None)
    starts = [place for place, name in enumerate(names) if name == again]
    if not starts or len(above) - len(starts) not in (0, 1):
        return None
    groups = [phrase.text for phrase in above[-len(starts) :]]
    stub = above[0].text if len(above) > len(starts) else ""
    return Marked(
        f"{groups[bisect(starts, place) - 1]} {name}" if place >= starts[0] else name or stub
        for place, name in enumerate(names)
    )


def _stacked(names: Cells, header: Line, above: Line) -> Cells | None:
    """Names that begin in the line above."""
    header = sorted(header, key=lambda name: name.box.left)
    first_words = [[phrase for phrase in above if phrase.box.gap_to(name.box) < 0] for name in header]
    if (
        len(above) <= len(header) / 2
        or sum(map(len, first_words)) != len(above)
        or above[0].box.bottom - header[0].box.top > header[0].box.height / 2
        or any(kind(phrase.text) == "number" for phrase in above)
    ):
        return None
    whole = [
        " ".join(word.text for word in [*words, name])
        for words, name in zip(first_words, header, strict=True)
    ]
    return Marked(names[: -len(header)] + whole)
