"""Tells whether a table goes on after an empty row."""

from enum import Enum, auto
from statistics import mode

from remembot.knowledge.reading.headers import (
    Cells,
    Marked,
    column_kinds,
    extent,
    has_values,
    is_header,
    kind,
    letter_case,
    stands_out,
)


class AfterGap(Enum):
    SAME_TABLE = auto()
    NEW_TABLE = auto()
    UNCLEAR = auto()
    """Either header could put a false name on the numbers."""


def after_gap(rows: list[Cells], before: list[Cells], *, has_title: bool) -> AfterGap:
    """`before` is the table so far, from its header on."""
    if len(rows) < 2 or rows[0] == before[0]:
        return AfterGap.SAME_TABLE
    if (
        isinstance(rows[0], Marked)
        and not isinstance(rows[-1], Marked)
        and not any(kind(cell) == "number" for cell in rows[0])
    ):
        return AfterGap.NEW_TABLE
    if not _may_be_header(rows, before):
        return AfterGap.SAME_TABLE
    if not _has_same_columns(rows, before):
        return AfterGap.NEW_TABLE
    return _header_or_record(rows, before, has_title=has_title)


def _may_be_header(rows: list[Cells], before: list[Cells]) -> bool:
    first, below = rows[0], rows[1:]
    return not has_values(first) and (
        stands_out(first, below)
        or stands_out(first, before[1:])
        or (extent(rows) != extent(before) and all(first[slice(*extent(rows))]) and is_header(first, below))
        or all(
            kind(cell) == "year" and column_kinds(below, place) == {"number"}
            for place, cell in enumerate(first)
            if place
        )
    )


def _column(rows: list[Cells], place: int) -> list[str]:
    return [cells[place] for cells in rows if place < len(cells) and kind(cells[place]) != "blank"]


def _usual_kind(rows: list[Cells], place: int) -> str:
    kinds = ["number" if each == "year" else each for each in map(kind, _column(rows, place))]
    # Words may stand in for values, so values win a tie.
    return mode(sorted(kinds, key=lambda each: each == "text")) if kinds else "blank"


def _has_same_columns(rows: list[Cells], before: list[Cells]) -> bool:
    # The first row may have a remark beside it, and the last column may be left empty.
    return bool({extent(rows), extent(rows[1:])} & {extent(before), extent(before[1:])}) and all(
        len({_usual_kind(rows[1:], place), _usual_kind(before[1:], place)} - {"blank"}) < 2
        for place in range(len(rows[0]))
    )


def _header_or_record(rows: list[Cells], before: list[Cells], *, has_title: bool) -> AfterGap:
    """For a row of words over the same columns as before. A record may say "absent" where others have a number."""
    first, records = rows[0], before[1:] + rows[1:]
    filled = {place: cell for place, cell in enumerate(first) if kind(cell) != "blank"}
    words = {place: cell for place, cell in filled.items() if _usual_kind(records, place) == "text"}
    over_values = {
        cell for place, cell in filled.items() if _usual_kind(records, place) not in ("text", "blank")
    }
    repeats_a_name = not set(filled.values()).isdisjoint(before[0])
    if repeats_a_name or any(
        letter_case(cell) not in map(letter_case, _column(records, place)) for place, cell in words.items()
    ):
        return AfterGap.NEW_TABLE
    # A header's names are all written one way, and none of them is among its column's values.
    if any(cell in _column(records, place) for place, cell in filled.items() if kind(cell) == "text") or (
        set(map(letter_case, over_values)) == {"lower"} and "capitalised" in map(letter_case, words.values())
    ):
        return AfterGap.SAME_TABLE
    return AfterGap.NEW_TABLE if has_title or len(over_values) > 1 else AfterGap.UNCLEAR
