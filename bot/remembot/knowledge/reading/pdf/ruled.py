"""Tables whose cells are drawn."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from remembot.knowledge.reading.headers import Cells, Covered, kind
from remembot.knowledge.reading.pdf.drawing import Drawing
from remembot.knowledge.reading.pdf.layout import Box, Line, Word, phrases, unwrapped

_NEAR = 3
_MOST_RULES = 400
_LONGEST_CELL = 1200

Place = tuple[int, int]


@dataclass(frozen=True)
class Grid:
    rows: list[Cells]
    edges: list[float]
    """Of its columns, from the left."""
    words: set[Word]
    is_form: bool
    """Its cells do not line up under a header."""


def grids(drawing: Drawing, lines: list[Line]) -> Iterator[Grid]:
    across = _joined([(rule.y, rule.left, rule.right) for rule in drawing.across])
    down = _joined([(rule.x, rule.bottom, rule.top) for rule in drawing.down])
    if max(len(across), len(down)) <= _MOST_RULES:
        for own_across, own_down in _networks(across, down):
            if grid := _grid(own_across, own_down, lines):
                yield grid


Rule = tuple[float, float, float]
"""Where it lies, and where along that it starts and ends."""


def _snapped(positions: list[float]) -> dict[float, float]:
    snapped, first = {}, float("-inf")
    for position in sorted(positions):
        first = first if position - first <= _NEAR else position
        snapped[position] = first
    return snapped


def _joined(rules: list[Rule]) -> list[Rule]:
    snapped = _snapped([position for position, _, _ in rules])
    joined: list[Rule] = []
    for position, start, end in sorted((snapped[position], start, end) for position, start, end in rules):
        if joined and joined[-1][0] == position and start <= joined[-1][2] + _NEAR:
            joined[-1] = position, joined[-1][1], max(end, joined[-1][2])
        else:
            joined.append((position, start, end))
    return joined


def _reaches(rule: Rule, position: float) -> bool:
    return rule[1] - _NEAR <= position <= rule[2] + _NEAR


def _networks(across: list[Rule], down: list[Rule]) -> list[tuple[set[Rule], set[Rule]]]:
    """The sets of rules that touch one another."""
    networks: list[tuple[set[Rule], set[Rule]]] = []
    for rule in down:
        if crossed := {other for other in across if _reaches(rule, other[0]) and _reaches(other, rule[0])}:
            touched = [network for network in networks if network[0] & crossed]
            networks = [network for network in networks if not network[0] & crossed]
            networks.append(
                (crossed.union(*(own for own, _ in touched)), {rule}.union(*(own for _, own in touched)))
            )
    return networks


def _edges(rules: set[Rule], crossing: set[Rule]) -> list[float]:
    """A table may have no frame, and then ends where the rules that cross these do."""
    edges = sorted({rule[0] for rule in rules})
    start, end = min(rule[1] for rule in crossing), max(rule[2] for rule in crossing)
    return [start] * (start < edges[0] - 2 * _NEAR) + edges + [end] * (end > edges[-1] + 2 * _NEAR)


def _origins(across: set[Rule], down: set[Rule], xs: list[float], ys: list[float]) -> dict[Place, Place]:
    """For each place, counted from the top left, the first place of the cell that covers it."""
    at = defaultdict(list)
    for is_down, rules in enumerate((across, down)):
        for rule in rules:
            at[is_down, rule[0]].append(rule)
    origins: dict[Place, Place] = {}
    for row, (top, bottom) in enumerate(pairwise(reversed(ys))):
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and not any(_reaches(rule, (top + bottom) / 2) for rule in at[1, left]):
                origins[row, column] = origins[row, column - 1]
            elif row and not any(_reaches(rule, (left + right) / 2) for rule in at[0, top]):
                origins[row, column] = origins[row - 1, column]
            else:
                origins[row, column] = row, column
    return origins


def _grid(across: set[Rule], down: set[Rule], lines: list[Line]) -> Grid | None:
    xs, ys = _edges(down, across), _edges(across, down)
    if len(xs) < 3 or len(ys) < 3:
        return None
    frame, origins = Box(xs[0], ys[0], xs[-1], ys[-1]), _origins(across, down, xs, ys)
    held: dict[Place, list[Line]] = defaultdict(list)
    for line in lines:
        inside = (word for word in line if frame.holds(word.box))
        for place, words in groupby(
            inside,
            lambda word: origins.get((len(ys) - 1 - bisect(ys, word.box.y), bisect(xs, word.box.x) - 1)),
        ):
            held[place or (0, 0)].append(list(words))
    texts = {place: _text(own) for place, own in held.items()}
    # A chart has empty squares, a framed page has long ones, and where some rules are left out a cell has columns.
    if (
        len(texts) < max(3, len(set(origins.values())) / 5)
        or max(map(len, texts.values())) > _LONGEST_CELL
        or 4 * sum(any(_has_columns(line) for line in own) for own in held.values()) > len(held)
    ):
        return None
    rows, merged_rows = [], 0
    for row in range(len(ys) - 1):
        places = [origins[row, column] for column in range(len(xs) - 1)]
        merged_rows += 1 < len(set(places)) < len(places)
        own = [held.get(place, []) if place == (row, column) else [] for column, place in enumerate(places)]
        if _is_several_rows(own, is_whole_body=len(ys) == 3 and row == 1):
            rows += _row_by_row(own)
        else:
            rows.append(
                [
                    (str if place == (row, column) else Covered)(texts.get(place, ""))
                    for column, place in enumerate(places)
                ]
            )
    covered = {word for own in held.values() for line in own for word in line}
    return Grid(rows, xs, covered, is_form=merged_rows > max(2, len(ys) / 2))


def _text(lines: list[Line]) -> str:
    return unwrapped("\n".join(" ".join(word.text for word in line) for line in lines))


def _has_columns(line: Line) -> bool:
    return sum(kind(phrase.text) == "number" for phrase in phrases(line)) > 1


def _is_several_rows(cells: list[list[Line]], *, is_whole_body: bool) -> bool:
    """Many tables have no rules between their rows."""
    numbers = [
        len(lines)
        for lines in cells
        if all(kind(_text([line])) in ("number", "date", "year") for line in lines)
    ]
    return sum(len(lines) > 1 for lines in cells) > 1 and (
        max(numbers, default=0) > 1 or (is_whole_body and len(cells[0]) > 2)
    )


def _row_by_row(cells: list[list[Line]]) -> list[Cells]:
    placed = sorted(
        ((line, column) for column, lines in enumerate(cells) for line in lines),
        key=lambda each: -each[0][0].box.y,
    )
    rows: list[Cells] = []
    level = None
    for line, column in placed:
        if not level or not level.is_level_with(line[0].box):
            level = line[0].box
            rows.append([""] * len(cells))
        rows[-1][column] += f" {_text([line])}"
    return rows
