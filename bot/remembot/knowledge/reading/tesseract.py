"""Reads the words in a picture of a page, with the tesseract program."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from remembot.knowledge.chunks import Unread
from remembot.knowledge.reading.limits import OCR_SECONDS, OCR_SECONDS_A_PAGE

NEEDS_OCR = "unread.needs_ocr"
_MOST_LANGUAGES = 5  # each one slows every page, and some systems install them all


class Seen(NamedTuple):
    """A word, placed in pixels from the top left."""

    block: int
    paragraph: int
    line: int
    left: int
    top: int
    width: int
    height: int
    confidence: float
    text: str


def find_tesseract() -> str | None:
    return shutil.which("tesseract")


def awaits_ocr(unread: Iterable[Unread]) -> bool:
    return any(part.reason == NEEDS_OCR for part in unread)


class Tesseract:
    """One for each document, whose time it keeps. A call may raise `subprocess.SubprocessError`."""

    def __init__(
        self,
        program: str | None,
        languages: str = "",
        on_time_spent: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.program = program
        self._chosen = languages
        self._on_time_spent = on_time_spent
        self._seconds_left: float = OCR_SECONDS

    @cached_property
    def installed(self) -> list[str]:
        names = self._run("--list-langs").splitlines()[1:]
        return [name for name in names if name not in ("osd", "equ", "snum")]

    @cached_property
    def languages(self) -> list[str]:
        if self._chosen:
            return self._chosen.split("+")
        # The first counts for the most, and whoever installs another language has pages in it.
        few = sorted(self.installed, key=lambda name: name == "eng")
        return few if len(few) <= _MOST_LANGUAGES else ["eng"]

    @property
    def has_time(self) -> bool:
        return self._seconds_left > 0

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._seconds_left -= (spent := time.monotonic() - started)
            self._on_time_spent(spent)

    def words(self, picture: bytes, dpi: int) -> list[Seen]:
        settings = "-l", "+".join(self.languages), "--dpi", str(dpi), "-c", "tessedit_create_tsv=1"
        rows = (line.split("\t") for line in self._run("-", "-", *settings, picture=picture).splitlines()[1:])
        return [
            Seen._make([*map(int, row[2:5] + row[6:10]), float(row[10]), row[11].strip()])
            for row in rows
            if len(row) == 12 and row[11].strip()
        ]

    def turn(self, picture: bytes, dpi: int) -> int:
        """By how many degrees clockwise the picture has to be turned to stand upright."""
        settings = "--psm", "0", "--dpi", str(dpi), "-c", "min_characters_to_try=10"
        try:
            found = re.search(r"Rotate: (\d+)", self._run("-", "-", *settings, picture=picture))
        except subprocess.CalledProcessError:  # it found too few letters to tell
            return 0
        return int(found[1]) if found else 0

    def _run(self, *arguments: str, picture: bytes = b"") -> str:
        assert self.program
        return subprocess.run(
            [self.program, *arguments],
            input=picture,  # through a pipe, so that no copy is left on disk
            capture_output=True,
            check=True,
            timeout=OCR_SECONDS_A_PAGE,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout.decode(errors="replace")
