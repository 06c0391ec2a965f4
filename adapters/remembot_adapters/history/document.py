"""Walks a JSON document of any size, holding one message at a time."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, TextIO

import ijson

from remembot_adapters.history.fields import DEEPEST, Malformed, TooDeep

_PIECE = 16_384
_LONGEST_KEY = 100
_OPENING, _CLOSING = {"start_map", "start_array"}, {"end_map", "end_array"}
_REST = "; the rest of the file cannot be read"
# Half an emoji, which the parser cannot take. The group matches what only looks like one.
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


class Document:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.line = 1
        """How far the parser has got."""

    def walk(self, whole: Collection[str]) -> Iterator[tuple[str, Any, int]]:
        """Path, value and line of each value at one of the paths in `whole`, and of each scalar outside those.

        The start of any other object has the value `{}`.
        """
        # Not ijson's own paths: it makes them for a whole piece of the file before we can count the levels.
        keys: list[str] = []
        events = self._events()
        for event, value in events:
            if event == "map_key":
                keys[-1] = value[:_LONGEST_KEY]
            elif event in _CLOSING:
                keys.pop()
            else:
                path, line = ".".join(keys), self.line
                if event not in _OPENING:
                    yield path, value, line
                elif path in whole:
                    yield path, _built(event, events, len(keys)), line
                elif len(keys) == DEEPEST:
                    raise TooDeep(_REST)
                else:
                    keys.append("item")  # in an object, its first key takes this place
                    if event == "start_map":
                        yield path, {}, line

    def _events(self) -> Iterator[tuple[str, Any]]:
        """Feeds the parser a line at a time, since it does not count them."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events)
        try:
            while piece := self._file.readline(_PIECE):
                while "\\" in piece[-12:] and piece[-1] != "\n" and (more := self._file.readline(_PIECE)):
                    piece += more  # so that no escape is cut in two
                parser.send((_LONE_SURROGATE.sub(r"\1", piece) if "\\u" in piece else piece).encode())
                yield from events
                events.clear()
                self.line += piece.endswith("\n")
            parser.close()
        except UnicodeError:
            cause = "not UTF-8"
        except (ValueError, ArithmeticError):
            cause = "a number is too long"
        except SystemError:
            # So ijson's C parser reports a huge integer. Reading the event that it leaves would crash Python.
            del events[-1:]
            cause = "a number is too long"
        except ijson.JSONError as error:
            # The lines after the first quote the file.
            cause = f"not JSON ({str(error).splitlines()[0].rstrip('.')})"
        else:
            return
        yield from events
        raise Malformed(cause + _REST)


def _built(opening: str, events: Iterator[tuple[str, Any]], outside: int) -> Any:
    """The object or array that has just been opened, inside that many others."""
    builder, depth = ijson.ObjectBuilder(), outside
    for event, value in chain([(opening, None)], events):
        builder.event(event, value)
        if event in _OPENING:
            if (depth := depth + 1) > DEEPEST:
                raise TooDeep(_REST)
        elif event in _CLOSING and (depth := depth - 1) == outside:
            break
    return builder.value
