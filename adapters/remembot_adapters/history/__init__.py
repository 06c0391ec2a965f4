"""Readers of exported chat history. A file's format is told by its content."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from remembot.importing.history import PastMessage, Problem, Skip

from . import discord_export, native
from .document import Document
from .fields import Malformed

_HEAD = 65_536
_NATIVE_LINE = re.compile(r'^\s*\{.*"(?:chat|user|text)"\s*:', re.MULTILINE)
_TELEGRAM_KEYS = {"messages", "chats", "left_chats", "about", "personal_information"}
_UNKNOWN = (
    "not a known format. Give JSON Lines (a whole message on each line), Telegram Desktop's result.json "
    "or DiscordChatExporter's JSON, unpacked"
)


class HistoryFile:
    def __init__(self, path: Path, telegram_bot_id: int | None = None) -> None:
        self._path = path
        self._telegram_bot_id = telegram_bot_id
        self.bytes_read = 0

    def __iter__(self) -> Iterator[PastMessage | Skip | Problem]:
        try:
            with io.BufferedReader(io.FileIO(self._path), _HEAD) as raw:
                count = 0
                for count, entry in enumerate(self._read(raw), 1):
                    if count % 100 == 0 and raw.seekable():
                        self.bytes_read = raw.tell()
                    yield entry
                if not count:
                    yield Problem(None, "the file holds no messages")
        except OSError as error:
            yield Problem(None, error.strerror or "cannot be read")
        except UnicodeError:
            yield Problem(None, "not valid text; save the file as UTF-8")

    def _read(self, raw: "io.BufferedReader[io.FileIO]") -> Iterator[PastMessage | Skip | Problem]:
        start = raw.peek(_HEAD)
        encoding = json.detect_encoding(start)
        head = start.decode(encoding, "replace")
        keys = _first_keys(head)
        # Bad bytes are let through, for the readers to report with their line.
        file = io.TextIOWrapper(raw, encoding, "surrogateescape")
        document = Document(file)
        try:
            if keys & {"chat", "user"}:
                yield from native.read(file)
            elif keys & {"guild", "channel"}:
                yield from discord_export.read(document)
            elif keys & _TELEGRAM_KEYS:
                yield from self._read_telegram(document)
            elif _NATIVE_LINE.search(head) or not head.strip():
                yield from native.read(file)
            else:
                yield Problem(None, _UNKNOWN)
        except Malformed as fault:
            yield Problem(document.line, str(fault))

    def _read_telegram(self, document: Document) -> Iterator[PastMessage | Skip | Problem]:
        from . import telegram_export  # brings the Telegram library with it

        if self._telegram_bot_id is None:
            # Its replies may repeat what has since been forgotten.
            yield Problem(
                None, "set TELEGRAM_BOT_TOKEN first: only its number tells the bot's messages apart"
            )
        else:
            yield from telegram_export.read(document, self._telegram_bot_id)


def _first_keys(head: str) -> set[str]:
    """The keys of the first object, as far as the head goes."""
    keys = set()
    with suppress(Malformed):
        for path, _, _ in Document(io.StringIO(head)).walk(()):
            keys.add(path.partition(".")[0])
    return keys
