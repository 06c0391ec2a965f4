"""Readers of exported chat history. A file's format is told by its content."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

from remembot.base.contract import Person
from remembot.base.text import encoding_of
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot_adapters.history import chatgpt_export, discord_export, native, telegram_export, zipped
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed
from remembot_adapters.history.formats import Format, format_of
from remembot_adapters.history.telegram_bots import TelegramBots
from remembot_adapters.history.zipped import Member

_HEAD = 65_536


class HistoryFile:
    def __init__(
        self, path: Path | Member, telegram_bot_id: int | None = None, owner: Person | None = None
    ) -> None:
        """`owner` is whose it is, for a format that does not say."""
        self.path = path
        self._telegram_bot_id = telegram_bot_id
        self._owner = owner
        self.bytes_read = 0

    @property
    def size(self) -> int | None:
        with suppress(OSError):  # reading reports it
            return (
                self.path.info.file_size
                if isinstance(self.path, Member)
                else self.path.stat().st_size or None
            )
        return None

    def __iter__(self) -> Iterator[PastMessage | Skip | Problem]:
        try:
            with self._opened() as (format, file):
                count = 0
                for count, entry in enumerate(self._read(format, file), 1):
                    if count % 100 == 0 and file.seekable():
                        self.bytes_read = file.buffer.tell()
                    yield entry
                if not count:
                    yield Problem(None, "the file holds no messages")
        except OSError as error:
            yield Problem(None, error.strerror or "cannot be read")
        except UnicodeError:
            yield Problem(None, "not valid text; save the file as UTF-8")

    async def show_to(self, bots: TelegramBots) -> None:
        """Its faults are reported when it is read. A pipe is passed over, since it can be read only once."""
        with suppress(OSError, UnicodeError, Malformed):
            if isinstance(self.path, Path) and self.path.is_file():
                with self._opened() as (format, file):
                    if format is Format.TELEGRAM:
                        await bots.look_through(Document(file))

    @contextmanager
    def _opened(self) -> Iterator[tuple[Format | Problem, TextIO]]:
        with self.path.open() if isinstance(self.path, Member) else io.FileIO(self.path) as source:
            raw = io.BufferedReader(cast(io.RawIOBase, source), _HEAD)
            start = raw.peek(_HEAD)
            encoding = encoding_of(start)
            is_zip = start.startswith(zipped.MAGIC)
            format = zipped.why_unread(self.path) if is_zip else format_of(start.decode(encoding, "replace"))
            # Bad bytes are let through, for the readers to report with their line.
            with io.TextIOWrapper(raw, encoding, "surrogateescape") as file:
                yield format, file

    def _read(self, format: Format | Problem, file: TextIO) -> Iterator[PastMessage | Skip | Problem]:
        document = Document(file)
        try:
            match format:
                case Format.LINES:
                    yield from native.read_lines(file)
                case Format.ARRAY:
                    yield from native.read_array(document)
                case Format.DISCORD:
                    yield from discord_export.read(document)
                case Format.TELEGRAM:
                    yield from self._read_telegram(document)
                case Format.CHATGPT | Format.ONE_CONVERSATION:
                    yield from self._read_chatgpt(document, "item" if format is Format.CHATGPT else "")
                case problem:
                    yield problem
        except Malformed as fault:
            yield Problem(document.line, str(fault))

    def _read_chatgpt(self, document: Document, at: str) -> Iterator[PastMessage | Skip | Problem]:
        if self._owner is None:
            yield Problem(
                None, "ChatGPT's export does not say whose it is: add --user KEY, as in --user telegram:123"
            )
        else:
            yield from chatgpt_export.read(document, self._owner, at)

    def _read_telegram(self, document: Document) -> Iterator[PastMessage | Skip | Problem]:
        if self._telegram_bot_id is None:
            # Its replies may repeat what has since been forgotten.
            yield Problem(
                None, "set TELEGRAM_BOT_TOKEN first: only its number tells the bot's messages apart"
            )
        else:
            yield from telegram_export.read(document, self._telegram_bot_id)
