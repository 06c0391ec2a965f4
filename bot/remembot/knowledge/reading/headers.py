"""Finds the rows that name a table's columns."""

import re
from itertools import takewhile, zip_longest
from statistics import median_high

Cells = list[str]


class Covered(str):
    """A merged cell's text, repeated in a further place that the cell covers."""


class Marked(list[str]):
    """A row that its file sets apart as a header, by markup or in bold."""


class Labelled(list[str]):
    """A row whose first cell alone is in bold."""


_MOST_TITLE_ROWS = 10
_MOST_HEADER_ROWS = 4
_SIGN = r"(?:[A-Z]{0,2}[$€£¥₹₽₩元%]|[A-Z]{3} | [A-Z]{3})"
# Units' symbols, with their prefixes and powers.
_SYMBOL = r"(?:[kMGTcmµμnh]?(?:[mgsAKNJWVlLtBh]|Hz|Pa|Wh|mol|bar)|min|°[CF]?|[%‰$€£¥])[²³23]?"
_SYMBOLS = rf"{_SYMBOL}(?:[/·]{_SYMBOL})*"
_KINDS = {
    "blank": re.compile(r"[-–—?.]*|#?n/?a|nan|null|none|tbd", re.IGNORECASE),
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?([T ].*)?|\d\d?:\d\d(:\d\d)?"),
    "number": re.compile(rf"[-−+(]?{_SIGN}? ?[-(]?\.?\d[\d.,' ]*([eE][-+]?\d+)?(?:{_SIGN}| ?{_SYMBOLS})?\)?"),
    "address": re.compile(r"[^\s@]+@[^\s@]+|https?://\S+"),
    "code": re.compile(r"[A-Z]{1,5}-?\d{3,}"),
}
_UNIT = re.compile(rf"[(\[（].*[)\]）]|[A-Z]{{3}}|{_SYMBOLS}")
# A lone capital is as often a grade or a size.
_SURE_UNIT = re.compile(rf"[(\[（]{_SYMBOLS}[)\]）]|(?![A-Z]$){_SYMBOLS}")
_LONGEST_UNIT = 20


def kind(cell: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell)), "text")


def letter_case(cell: str) -> str:
    """How the cell's first word is written. Empty for a script without capitals."""
    word = cell.partition(" ")[0]
    if word[:1].isupper():
        return "upper" if word.isupper() else "capitalised"
    return "lower" if word[:1].islower() else ""


def column_kinds(rows: list[Cells], place: int) -> set[str]:
    return {kind(cells[place]) for cells in rows if place < len(cells)} - {"blank"}


def holds_values(rows: list[Cells], place: int) -> bool:
    """Whether the column has numbers, dates or the like, and no words."""
    kinds = column_kinds(rows, place)
    return bool(kinds) and "text" not in kinds


def extent(rows: list[Cells]) -> tuple[int, int]:
    """The first filled column, and the one after the last."""
    return min(len(list(takewhile(lambda cell: not cell, cells))) for cells in rows), max(map(len, rows))


def own_cells(cells: Cells) -> Cells:
    return [cell for cell in cells if cell and not isinstance(cell, Covered)]


def stands_out(first: Cells, below: list[Cells]) -> bool:
    """Whether it has a word over a column of values."""
    below = [cells for cells in below if cells != first]
    if len(below) > 1 and (_divides(first, below[0], below[1:]) or _gives_units(below[0], below[1:])):
        below = below[1:]
    return any(kind(cell) == "text" and holds_values(below, place) for place, cell in enumerate(first))


def is_header(first: Cells, below: list[Cells]) -> bool:
    """It is, unless some of its cells look like the values under them and none stands out as a name."""
    if isinstance(first, Marked) or stands_out(first, below):
        return True
    below = [cells for cells in below if cells != first]
    return not any(
        kind(cell) in column_kinds(below, place) - {"text"}
        or any(
            cells[place] == cell and not isinstance(cells[place], Covered)
            for cells in below
            if place < len(cells)
        )
        for place, cell in enumerate(first)
        if cell
    )


def title_rows(rows: list[Cells]) -> int:
    """How many rows stand above the header."""
    counts = [len(own_cells(cells)) for cells in rows]
    usual = median_high([count for count in counts if count > 1] or [1])
    for place, count in enumerate(counts[: min(_MOST_TITLE_ROWS + 1, len(counts) - 1)]):
        row, below = rows[place], rows[place + 1 :]
        if count > usual / 2 or (_has_groups(row) and _divides(row, below[0], below[1:])):
            return place
    return 0


def header(rows: list[Cells]) -> tuple[Cells, int]:
    """The columns' names, and how many rows give them: groups over their members, and then units."""
    depth = 1
    while depth < min(_MOST_HEADER_ROWS, len(rows) - 1) and _divides(
        rows[depth - 1], rows[depth], rows[depth + 1 :]
    ):
        depth += 1
    names: list[Cells] = []
    for parts in zip_longest(*rows[:depth], fillvalue=""):
        own = list(parts)
        # Without merged cells, a group's name stands over its first member alone.
        for level in range(depth - 1):
            if names and not own[level] and any(own[level + 1 :]) and own[:level] == names[-1][:level]:
                own[level] = names[-1][level]
        names.append(own)
    joined = [" ".join(dict.fromkeys(filter(None, parts))) for parts in names]
    if depth < len(rows) - 1 and _gives_units(rows[depth], rows[depth + 1 :]):
        units = [
            unit if holds_values(rows[depth + 1 :], place) else "" for place, unit in enumerate(rows[depth])
        ]
        return [_with_unit(*pair) for pair in zip_longest(joined, units, fillvalue="")], depth + 1
    return joined, depth


def _has_groups(row: Cells) -> bool:
    """A title starts at the table's edge, and a lone group does not."""
    return not row[0] or (len(own_cells(row)) > 1 and kind(own_cells(row)[-1]) in ("text", "year"))


def _divides(above: Cells, row: Cells, below: list[Cells]) -> bool:
    """Whether `row` names the members of the groups in `above`."""
    pairs = list(zip_longest(above, row, fillvalue=""))
    members = {
        column
        for place, (group, member) in enumerate(pairs)
        if place and (not group or (isinstance(group, Covered) and group == pairs[place - 1][0]))
        if any(above[:place]) and member and pairs[place - 1][1] not in ("", member)
        for column in (place - 1, place)
    }
    if not below:
        return False
    if not members:
        return _continues_names(above, row, below)
    others = [pair for place, pair in enumerate(pairs) if place not in members and any(pair)]
    if any(isinstance(member, Covered) for _, member in others):
        return True
    under_merged = any(isinstance(group, Covered) for group in above)
    # A record has its name beside the members, in a column that the row above has named already.
    renames_a_column = any(all(pair) for pair in others)
    if isinstance(row, Marked):
        return not renames_a_column or not has_values(row)
    if has_values(row):
        return False
    if any(member for _, member in others):
        signs_of_groups = (
            under_merged,
            not renames_a_column,
            len({pairs[place][0] for place in members} - {""}) > 1,
            all(holds_values(below, place) for place in members),
        )
        if sum(signs_of_groups) < 2:
            return False
    return any(
        kind(row[place]) != "blank" and column_kinds(below, place) == {"number"} for place in members
    ) or (under_merged and bool(others) and not renames_a_column)


def has_values(row: Cells) -> bool:
    return any(kind(cell) not in ("text", "year", "blank") for cell in row)


def _continues_names(above: Cells, row: Cells, below: list[Cells]) -> bool:
    """Whether `row` is a header's second line. Totals, section titles and chosen records are bold too."""
    if not isinstance(row, Marked) or isinstance(below[0], Marked) or _gives_units(row, below):
        return False
    if isinstance(row[0], Covered):
        return True
    if has_values(row):
        return False
    if not (above[0] and row[0]):
        return True
    return len(own_cells(row)) > 1 and any(
        kind(cell) == "text" and holds_values(below, place) for place, cell in enumerate(row)
    )


def _gives_units(row: Cells, below: list[Cells]) -> bool:
    filled = {place: cell for place, cell in enumerate(row) if kind(cell) != "blank"}
    if any(kind(cell) != "text" or len(cell) > _LONGEST_UNIT for cell in filled.values()):
        return False
    units = [
        cell
        for place, cell in filled.items()
        if holds_values(below, place) and not column_kinds(below, place) & {"code", "address"}
    ]
    if not units:
        return False
    if len(units) == len(filled) and (0 not in filled or len(set(units)) > 1):
        return True
    # A record has a name, and may say "absent" or "TBC" where others have a number. Only a symbol rules that out.
    are_likely = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in units) > len(units)
    return are_likely and (isinstance(row, Marked) or any(map(_SURE_UNIT.fullmatch, units)))


def _with_unit(name: str, unit: str) -> str:
    bare = unit[1:-1] if unit[:1] + unit[-1:] in ("()", "[]", "（）") else unit
    return name if kind(bare) == "blank" or bare == name else f"{name} ({bare})".strip()
