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
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
}
# Left to choose among all that it knows, the detector takes short files for DOS or old Macintosh text.
_LATIN = {"cp1250", "cp1252", "cp1254", "cp1257"}
_RARER = {"koi8-r", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "euc_jis_2004", "cp949"}
_IN_USE = _LATIN | _RARER | {"cp1251", "gb18030", "big5hkscs", "utf-16-le", "utf-16-be", "utf-8"}
CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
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
        if encoding in ("utf-16", "utf-32") and not marked_encoding(head):
            encoding += "-le"
        if not _decodes(path, encoding):
            raise Refused("wrong_encoding", encoding=encoding)
        return TextFile(path, encoding)
    declared = _DECLARED.search(head)
    if len(CONTROL_BYTES.findall(head)) <= max(2, len(head) // 20):  # more means UTF-16, or no text at all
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

    sample = head if b"\0" in head else _telling_lines(path)
    as_utf8 = sample.decode(errors="replace")
    faults = as_utf8.count("\ufffd")
    if b"\0" not in sample and sum(not letter.isascii() for letter in as_utf8) > 5 * faults:
        raise Refused("mixed_encoding")
    # Windows added a euro sign to Big5, for which the detector would rule Big5 out.
    plain = sample.replace(b"\xa3\xe1", b"\xa3\xa1")
    guesses = chardet.detect_all(plain, ignore_threshold=True, compat_names=False, include_encodings=_IN_USE)
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    if not scores:
        raise Refused("not_a_document")
    if sum(byte > 127 for byte in sample) <= 16:  # a word or two can look like anything by chance
        scores = {name: score / 4 if name in _RARER else score for name, score in scores.items()}
    best, top = max(scores.items(), key=lambda guess: guess[1])
    little_evidence = top < 0.15
    close = {name for name, score in scores.items() if score >= top * (0.7 if little_evidence else 0.9)}
    if "cp1252" in close and (best in _LATIN or not re.search(rb"[\x80-\xff]{3}", sample)):
        best, close = "cp1252", set()  # a stray é or € fits many, and this one is by far the most used
    rivals = close - (_LATIN if best in _LATIN else set())
    if all(sample.decode(name, "replace") == sample.decode(best, "replace") for name in rivals):
        for encoding in ("cp950", best) if best == "big5hkscs" else (best,):
            if _decodes(path, encoding):
                return encoding
    raise Refused("unclear_encoding", encoding=best)


def _telling_lines(path: Path) -> bytes:
    """The first lines that are not plain ASCII, however far into the file they are."""
    sample = b""
    with path.open(encoding="latin-1") as file:
        while len(sample) < _PIECE and (line := file.readline(16 * _PIECE)):
            if first := re.search(r"[^\x00-\x7f]", line):
                sample += line[max(0, first.start() - 200) :].encode("latin-1")
    return sample
