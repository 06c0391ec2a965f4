"""JSON and JSON Lines. Each record becomes a row, with the paths of its values as column names."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import ijson

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading.blocks import Block, Row, paragraph
from remembot.knowledge.reading.limits import DEEPEST_NESTING, MB
from remembot.knowledge.reading.text_file import TextFile

Place = tuple[str | int, ...]
Leaf = tuple[Place, object]

_STREAMED_FROM = MB
_MOST_FIELDS = 1000
_SPACE = re.compile(r"\s*")
_TRAILING_COMMA = re.compile(r",\s*[\]}]")
_AS_WRITTEN = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
# jq reads files through `import` and `include`, which may only come first, and through `modulemeta`.
_JQ_PREAMBLE = 'def modulemeta: error("modulemeta is not available"); '


def read_json(file: TextFile, expression: str | None) -> Iterator[Block]:
    select = _compiled(expression) if expression else None
    if _has_record_lines(file):
        yield from _lines(file, select)
    elif select:
        text = "".join(file.pieces())
        for _ in _values(text):  # for the line number of a fault, which jq would blame on the expression
            pass
        for number, value in enumerate(select(text), 1):
            yield from _selected(value, number)
    elif file.path.stat().st_size < _STREAMED_FROM:
        for value in _values("".join(file.pieces())):
            yield from _records(_leaves(value))
    else:
        yield from _records(_streamed_leaves(file))


def _has_record_lines(file: TextFile) -> bool:
    with file.open() as text:
        lines = filter(str.strip, iter(lambda: text.readline(_STREAMED_FROM), ""))
        try:
            _AS_WRITTEN.decode(next(lines, ""))
        except ValueError:
            return False
        return any(lines)


def _lines(file: TextFile, select: Callable[[str], Iterator[object]] | None) -> Iterator[Block]:
    with file.open() as lines:
        for number, line in enumerate(lines, 1):
            values = list(_values(line, number))
            if select:
                for value in select(line):
                    yield from _selected(value, number)
            else:
                for value in values:
                    yield from _rows(_leaves(value), number)


def _values(text: str, first_line: int = 1) -> Iterator[object]:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = _AS_WRITTEN.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise _fault(text.rstrip(), error.pos, first_line) from None
        yield value


def _fault(text: str, place: int, first_line: int) -> DocumentRefused:
    before = text[:place].rstrip()
    reason = "json_cut_short" if place >= len(text) else "bad_json"
    # Python blames the bracket after the comma, or from 3.13 on the comma.
    if before.endswith(",") and text[place : place + 1] in ("]", "}"):
        place = len(before) - 1
    if _TRAILING_COMMA.match(text, place):
        reason = "json_trailing_comma"
    place = min(place, len(text))
    return DocumentRefused(
        reason, line=first_line + text.count("\n", 0, place), column=place - text.rfind("\n", 0, place)
    )


def _compiled(expression: str) -> Callable[[str], Iterator[object]]:
    import jq

    def refusal(error: ValueError) -> DocumentRefused:
        cause = str(error).partition("\n")[0].removeprefix("jq: error: ").partition(" at <top-level>")[0]
        return DocumentRefused("bad_jq", cause=cause[:200])

    def select(text: str) -> Iterator[object]:
        try:
            yield from map(_AS_WRITTEN.decode, program.input_text(text))
        except ValueError as error:
            raise refusal(error) from None

    try:
        # Handed over as numbers, long ids would lose digits.
        program = jq.compile(f"{_JQ_PREAMBLE}({expression}\n) | tojson")
    except ValueError as error:
        raise refusal(error) from None
    return select


def _selected(value: object, number: int) -> Iterator[Block]:
    if isinstance(value, list):
        return _records(_leaves(value))
    if isinstance(value, str) and "\n" in value:
        return iter([paragraph(value)])
    return _rows(_leaves(value), number)


def _check_depth(place: Place) -> None:
    if len(place) > DEEPEST_NESTING:
        raise DocumentRefused("nested_too_deeply", levels=DEEPEST_NESTING)


def _leaves(value: object, place: Place = ()) -> Iterator[Leaf]:
    _check_depth(place)
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*place, key))
    else:
        yield place, value


def _streamed_leaves(file: TextFile) -> Iterator[Leaf]:
    place: list[Any] = []
    utf8 = ijson.from_iter(piece.encode() for piece in file.pieces())
    try:
        for event, value in ijson.basic_parse(utf8, multiple_values=True):
            if event == "map_key":
                place[-1] = value
            elif event in ("end_map", "end_array"):
                place.pop()
            else:
                if place and isinstance(place[-1], int):
                    place[-1] += 1
                if event in ("start_map", "start_array"):
                    place.append("" if event == "start_map" else -1)
                    _check_depth(tuple(place))
                else:
                    yield tuple(place), value
    except ijson.JSONError:
        for _ in _values("".join(file.pieces())):  # which names the place, as ijson does not
            pass
        raise DocumentRefused("damaged", format="JSON") from None


def _records(leaves: Iterable[Leaf]) -> Iterator[Row]:
    """A record is an item of an outermost list. A list of plain values is just a field."""

    def record(leaf: Leaf) -> Place:
        place = leaf[0]
        depth = next((depth for depth, key in enumerate(place, 1) if isinstance(key, int)), 0)
        return place[:depth] if depth == 1 or depth < len(place) else ()

    for place, group in groupby(leaves, record):
        yield from _rows(group, int(place[-1]) + 1 if place else None)


def _rows(leaves: Iterator[Leaf], number: int | None) -> Iterator[Row]:
    def name(leaf: Leaf) -> str:
        return ".".join(key for key in leaf[0] if isinstance(key, str))

    while batch := list(islice(leaves, _MOST_FIELDS)):
        filled = (leaf for leaf in batch if leaf[1] not in (None, ""))
        fields = [(key, ", ".join(_text(value) for _, value in same)) for key, same in groupby(filled, name)]
        yield Row(fields, number)


def _text(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)
