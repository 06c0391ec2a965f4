"""A file of text, in its encoding."""

import codecs
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from remembot.base.text import encoding_of
from remembot.knowledge.chunks import DocumentRefused

_PIECE = 65_536
# Left to choose among all that it knows, the detector takes short files for DOS or old Macintosh text.
LEGACY = [f"windows-125{n}" for n in range(8)] + [
    "cp874",
    "koi8-r",
    "gb18030",
    "big5",
    "cp932",
    "euc-jp",
    "cp949",
]


@dataclass(frozen=True)
class TextFile:
    path: Path
    codec: str

    @classmethod
    def at(cls, path: Path, chosen: str | None, served: str | None) -> Self:
        """`served` is a server's label, which is often wrong for UTF-8."""
        encoding = chosen or encoding_of(path.read_bytes(), [served] if served in LEGACY else LEGACY)
        if not chosen and not encoding.startswith("utf") and _is_mostly_utf8(path):
            raise DocumentRefused("not_a_document")
        try:
            file = cls(path, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
            deque(file.pieces(), 0)
        except UnicodeError:
            raise DocumentRefused(
                "wrong_encoding" if chosen else "not_a_document", encoding=encoding
            ) from None
        except (LookupError, ValueError):
            raise DocumentRefused("unknown_encoding", encoding=encoding) from None
        return file

    def open(self) -> TextIO:
        """Without a byte-order mark, and with every line ending as `\\n`."""
        return self.path.open(encoding=self.codec)

    def head(self) -> str:
        with self.open() as file:
            return file.read(_PIECE)

    def pieces(self) -> Iterator[str]:
        with self.open() as file:
            while piece := file.read(_PIECE):
                yield piece


def _is_mostly_utf8(path: Path) -> bool:
    """With one stray byte it passes for an older encoding, and would be garbled throughout."""
    with path.open(errors="replace", encoding="utf-8") as file:
        beyond_ascii = [letter for letter in file.read(_PIECE) if not letter.isascii()]
    return len(beyond_ascii) > 5 * beyond_ascii.count("\ufffd")
