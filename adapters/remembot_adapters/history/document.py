"""Walks a JSON document of any size, holding one message at a time."""

import re
from collections.abc import Collection, Iterator
from typing import Any, TextIO

import ijson

from .fields import Malformed

_PIECE = 16_384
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
        events = self._events()
        for path, event, value in events:
            line = self.line
            if path in whole and event in ("start_map", "start_array"):
                builder = ijson.ObjectBuilder()
                builder.event(event, value)
                for inner_path, inner_event, inner_value in events:
                    builder.event(inner_event, inner_value)
                    if inner_path == path and inner_event.startswith("end_"):
                        break
                yield path, builder.value, line
            elif event == "start_map":
                yield path, {}, line
            elif event in ("string", "number", "boolean", "null"):
                yield path, value, line

    def _events(self) -> Iterator[tuple[str, str, Any]]:
        """Feeds the parser a line at a time, since it does not count them."""
        events = ijson.sendable_list()
        parser = ijson.parse_coro(events)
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
        except ijson.JSONError as error:
            # The lines after the first quote the file.
            cause = f"not JSON ({str(error).splitlines()[0].rstrip('.')})"
        else:
            return
        yield from events
        raise Malformed(f"{cause}; the rest of the file cannot be read")
