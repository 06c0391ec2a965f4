"""Which encoding a text file is in."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from remembot.knowledge.chunks import Refused

_PIECE = 65_536
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Files labelled with the first are in practice written in the second, as browsers also assume.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
_DECLARED = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @property
    def codec(self) -> str:
        return "utf-8-sig" if self.encoding == "utf-8" else self.encoding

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


def marked_encoding(head: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None)


def text_file(path: Path, head: bytes, chosen: str | None, served: str | None) -> TextFile:
    """`chosen` is the user's word and is obeyed. A server's or page's own label is often wrong, so is only tried."""
    if chosen and not _codec(chosen):
        raise Refused("unknown_encoding", encoding=chosen)
    if encoding := marked_encoding(head) or _codec(chosen):
        if not _decodes(path, encoding):
            raise Refused("wrong_encoding", encoding=encoding)
        return TextFile(path, encoding)
    declared = _DECLARED.search(head)
    if b"\0" not in head:
        for encoding in ("utf-8", _codec(served), _codec(declared and declared[1].decode())):
            if encoding and not encoding.startswith(("utf-16", "utf-32")) and _decodes(path, encoding):
                return TextFile(path, encoding)
    return TextFile(path, _detected(path, head))


def _codec(label: str | None) -> str | None:
    try:
        name = codecs.lookup(label or "").name
        "a".encode(name)  # fails for codecs that are not for text, such as zip
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name)


def _decodes(path: Path, encoding: str) -> bool:
    try:
        for _ in TextFile(path, encoding).pieces():
            pass
    except UnicodeError:
        return False
    return True


def _detected(path: Path, head: bytes) -> str:
    import chardet

    encoding = _codec(chardet.detect(head, prefer_superset=True, compat_names=False)["encoding"])
    if not encoding:
        raise Refused("not_a_document")
    if not _decodes(path, encoding):
        raise Refused("unclear_encoding", encoding=encoding)
    return encoding
