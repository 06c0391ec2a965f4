"""Reads a stream of server-sent events, with less CPU for each than the OpenAI client's own reader takes."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import httpx2

# A connection is used again only if its response is read to the end, but a server may be slow to end it.
_LINGER_SECONDS = 0.1


async def read_events(pieces: AsyncIterator[bytes], on_event: Callable[[object], None]) -> None:
    """Hands on each event's JSON, until `[DONE]` or the end."""
    decoder = _Decoder(on_event)
    async for piece in pieces:
        if not decoder.feed(piece):
            with suppress(TimeoutError, httpx2.HTTPError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    await anext(pieces, None)
            return
    with suppress(json.JSONDecodeError, UnicodeDecodeError):  # the last event may have been cut short
        decoder.feed(b"\n\n")


class _Decoder:
    def __init__(self, on_event: Callable[[object], None]) -> None:
        self._on_event = on_event
        self._unfinished_line = b""
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> bool:
        """Returns whether more is to come."""
        lines = (self._unfinished_line + piece).splitlines(keepends=True)
        # After a \r, the \n that belongs with it may be in the next piece.
        self._unfinished_line = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and line.isspace():
                data, self._data = b"".join(self._data).strip(), []
                if data.startswith(b"[DONE]"):
                    return False
                if data:
                    self._on_event(json.loads(data.decode()))
        return True
