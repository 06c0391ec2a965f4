"""Laying tables out for chat apps, which draw none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import regex

from remembot_adapters.shared.markdown import parser

_PHONE_COLUMNS = 32
# A table may grow to three times its size, and a reply's tables by one message more between them.
_MOST_GROWTH = 3
_SPARE_CHARACTERS = 2000
_BLOCKS = parser().enable("table").disable("inline")
_LINE_END = re.compile(r"\r\n?|\n")
_MARGIN = re.compile(r"[ \t>]*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# What keeps its meaning and its width in a code block: no markup, and only narrow scripts.
_PLAIN_CELL = regex.compile(r"(?V1)[[ -~\p{Latin}\p{Greek}\p{Cyrillic}\p{Sc}°±×–—]--[*_`~\[<\\&]]*")

Row = Sequence[str]


def lay_out_tables(markdown: str) -> str:
    """A narrow one becomes a code block, and any other a list per row, or a line per row if those grow too long."""
    if "|" not in markdown:
        return markdown
    lines = _LINE_END.split(markdown)
    tokens = _BLOCKS.parse(markdown)
    item_starts = {token.map[0] for token in tokens if token.type == "list_item_open" and token.map}
    tables = [token.map for token in tokens if token.type == "table_open" and token.map]
    shown, done, spare = list[str](), 0, _SPARE_CHARACTERS
    for start, end in tables:
        if start in item_starts:
            continue
        room = _MOST_GROWTH * _size(lines[start:end]) + spare
        laid_out = _laid_out(lines[start:end], room)
        spare = min(spare, room - _size(laid_out))
        shown += lines[done:start] + laid_out
        done = end
    return "\n".join(shown + lines[done:])


def _laid_out(table: list[str], room: int) -> list[str]:
    """The first layout that fits."""
    margin = _margin(table[0])
    header, _, *rows = map(_cells, table)
    for layout in (_as_grid, _as_lists, _as_lines):
        if lines := _within(room, (margin + line for line in layout(header, rows))):
            return lines
    return table


def _within(room: int, lines: Iterable[str]) -> list[str]:
    """All of them, or none. What lies beyond the room is never made."""
    taken = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return []
        taken.append(line)
    return taken


def _size(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _margin(line: str) -> str:
    match = _MARGIN.match(line)
    return match[0] if match else ""


def _cells(line: str) -> list[str]:
    inner = line.removeprefix(_margin(line)).rstrip().removeprefix("|")
    cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(inner)]
    return cells if cells[-1] else cells[:-1] or [""]


def _as_grid(header: Row, rows: Sequence[Row]) -> Iterator[str]:
    """Nothing, unless it is narrow and plain."""
    gaps = 2 * (max(map(len, (header, *rows))) - 1)
    if gaps > _PHONE_COLUMNS:
        return
    columns = list(zip_longest(header, *rows, fillvalue=""))
    widths = [max(map(len, column)) for column in columns]
    plain = all(_PLAIN_CELL.fullmatch(cell) for column in columns for cell in column)
    if plain and sum(widths) + gaps <= _PHONE_COLUMNS:
        rule = ["-" * width for width in widths]
        yield "```"
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, rule, *rows))
        yield "```"


def _as_lists(header: Row, rows: Sequence[Row]) -> Iterator[str]:
    """Each cell beside its heading. A heading is not repeated for a cell that its row leaves out."""
    for number, row in enumerate(rows):
        pairs = zip_longest(header[: len(row)] if number else header, row)
        title, *fields = (": ".join(filter(None, pair)) for pair in pairs)
        yield from [""] * bool(number) + [_bold(title)] * bool(title)
        yield from (f"- {field}" for field in fields if field)


def _as_lines(header: Row, rows: Sequence[Row]) -> Iterator[str]:
    """The headings only once."""
    yield _bold(" · ".join(header).strip()) if rows else " · ".join(header)
    yield from (f"- {' · '.join(row)}" for row in rows)


def _bold(text: str) -> str:
    return text if "*" in text or not text else f"**{text}**"
