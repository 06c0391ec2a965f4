"""ChatGPT's export as it is downloaded. It is read in place, so that no temporary file holds its text."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo, is_zipfile

from remembot.service.history.past_messages import Problem

MAGIC = b"PK\x03\x04"
_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-[0-9]+)?\.json")
_DAMAGED = "the zip is incomplete or damaged; download it again"


@dataclass(frozen=True)
class Member:
    archive: Path
    info: ZipInfo

    def __str__(self) -> str:
        return f"{self.archive}/{self.info.filename}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ZipFile(self.archive) as archive:
                try:
                    file = archive.open(self.info)
                except RuntimeError:
                    raise OSError(
                        None, "the zip is encrypted or unusually compressed; unpack it first"
                    ) from None
                with file:
                    yield file
        except (BadZipFile, EOFError, zlib.error):
            raise OSError(None, _DAMAGED) from None


def conversations_in(path: Path) -> list[Member]:
    """Empty for any other file."""
    try:
        if not path.is_file():  # opening a pipe would use it up
            return []
        with ZipFile(path) as archive:
            return [
                Member(path, info) for info in archive.infolist() if _CONVERSATIONS.fullmatch(info.filename)
            ]
    except (BadZipFile, OSError, NotImplementedError, ValueError):
        return []


def why_unread(path: Path | Member) -> Problem:
    """For a zip in which no conversations were found."""
    if not (isinstance(path, Path) and path.is_file()):
        return Problem(None, "a zip can be read only from a file of its own")
    if not is_zipfile(path):
        return Problem(None, _DAMAGED)
    return Problem(
        None, "this zip holds no conversations.json; unpack it, and give the JSON file or the zip inside"
    )
