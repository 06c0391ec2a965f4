"""Fitting text to a chat window: where to cut it, and how to lay out its tables."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import zip_longest

import regex
from markdown_it import MarkdownIt

Measure = Callable[[str], int]
"""A platform's idea of length. It must count every code point as at least one."""

_BREAKS = [
    re.compile(r"\n[ \t]*\n"),
    re.compile(r"\n"),
    re.compile(r"[.!?…][\"'”’)\]]* +|[。！？][”’」』）]*"),
    re.compile(r"[ \t]+|[，、；]"),
]
_GRAPHEME = regex.compile(r"\X")

_PHONE_COLUMNS = 32
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_LINE_END = re.compile(r"\r\n?|\n")
_MARGIN = re.compile(r"[ \t>]*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# What keeps its meaning and its width in a code block: no markup, and only narrow scripts.
_PLAIN_CELL = regex.compile(r"(?V1)[[ -~\p{Latin}\p{Greek}\p{Cyrillic}\p{Sc}°±×–—]--[*_`~\[<\\&]]*")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int, measure: Measure = len) -> int:
    """Where the first part of `text` should end: an index, above zero unless the text is empty.

    Takes the last paragraph, line, sentence or word break, in that order of preference, that leaves the part
    at least half full. Only a grapheme longer than `limit` is ever broken.
    """
    ends = range(1, min(len(text), limit) + 1)
    fits = bisect_right(ends, limit, key=lambda end: measure(text[:end]))
    if fits == len(text):
        return fits
    whole = {match.end() for match in _GRAPHEME.finditer(text, 0, fits + 1)} - {fits + 1}
    for pattern in _BREAKS:
        breaks = [match.end() for match in pattern.finditer(text, fits // 2, fits) if match.end() in whole]
        if breaks:
            return breaks[-1]
    return max(whole, default=max(fits, 1))


def split(text: str, limit: int, measure: Measure = len) -> list[str]:
    """Parts that join up to exactly `text`, so one may be all white space."""
    parts = []
    start = 0
    while start < len(text):
        end = start + cut(text[start : start + limit + 1], limit, measure)
        parts.append(text[start:end])
        start = end
    return parts


def lay_out_tables(markdown: str) -> str:
    """Chat apps draw no tables, so a narrow one becomes a code block, and any other a list per row."""
    if "|" not in markdown:
        return markdown
    lines = _LINE_END.split(markdown)
    tokens = _BLOCKS.parse(markdown)
    item_starts = {token.map[0] for token in tokens if token.type == "list_item_open" and token.map}
    tables = [token.map for token in tokens if token.type == "table_open" and token.map]
    for start, end in reversed(tables):
        if start in item_starts:
            continue
        margin = _margin(lines[start])
        header, _, *rows = (_cells(line) for line in lines[start:end])
        laid_out = _as_grid(header, rows) or _as_lists(header, rows)
        lines[start:end] = [margin + line for line in laid_out]
    return "\n".join(lines)


def _margin(line: str) -> str:
    match = _MARGIN.match(line)
    return match[0] if match else ""


def _cells(line: str) -> list[str]:
    inner = line.removeprefix(_margin(line)).rstrip().removeprefix("|")
    cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(inner)]
    return cells if cells[-1] else cells[:-1] or [""]


def _as_grid(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str] | None:
    columns = list(zip_longest(header, *rows, fillvalue=""))
    widths = [max(map(len, column)) for column in columns]
    plain = all(_PLAIN_CELL.fullmatch(cell) for column in columns for cell in column)
    if not plain or sum(widths) + 2 * (len(widths) - 1) > _PHONE_COLUMNS:
        return None
    rule = ["-" * width for width in widths]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, rule, *rows))
    return ["```", *lines, "```"]


def _as_lists(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    if not rows:
        return [" · ".join(header)]
    lines = []
    for row in rows:
        title, *fields = (": ".join(filter(None, pair)) for pair in zip_longest(header, row))
        if title:
            lines.append(title if "*" in title else f"**{title}**")
        lines += [f"- {field}" for field in fields if field]
        lines.append("")
    return lines[:-1]
