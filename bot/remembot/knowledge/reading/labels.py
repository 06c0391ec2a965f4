"""Tells a table of labels and their values, which has no header, from a list in two columns."""

from remembot.knowledge.reading.headers import Cells, Labelled, Marked, extent, kind, letter_case

# A longer run of values of one kind is a list.
_MOST_LIKE_VALUES = 8


def is_form(rows: list[Cells], *, in_doubt: bool) -> bool:
    """Documents are full of forms, and mark most of their headers. A sheet nearly always has a header."""
    left, right = extent(rows)
    if isinstance(rows[0], Marked) or right - left > 2:
        return False
    pairs = [(cells[left], cells[left + 1]) for cells in rows if len(cells) == left + 2]
    if all(cells[left].endswith((":", "：")) for cells in rows if len(cells) > left):
        return True
    if len(pairs) < 2:
        return False
    if all(isinstance(cells, Labelled) for cells in rows[:2]):
        return True
    (first_label, *labels), (first_value, *values) = zip(*pairs, strict=True)
    values = [value for value in values if kind(value) != "blank"]
    kinds = set(map(kind, values)) - {"year"}
    if len(kinds) > 2:
        return True
    if (
        len(set(labels)) < len(labels)
        or any(kind(label) != "text" for label in labels)
        or letter_case(first_label) not in map(letter_case, labels)
        or all(kind(value) == "text" for value in values)
    ):
        return False
    if len(kinds - {"text"}) > 1:
        return True
    # In a list, the few words among numbers stand in for them, as "absent" and "TBC" do.
    names = sum(kind(value) == "text" and letter_case(value) == "capitalised" for value in values)
    opens_with_a_name = len(values) <= _MOST_LIKE_VALUES and _is_name_or_address(first_value)
    return in_doubt and (3 * names >= len(values) or opens_with_a_name)


def _is_name_or_address(cell: str) -> bool:
    words = cell.split()
    return kind(cell) == "text" and sum(letter_case(word) == "capitalised" for word in words) > 1
