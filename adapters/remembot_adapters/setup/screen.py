"""How setup and doctor look."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from remembot_adapters.shared.findings import Finding

STYLES = {"ok": "green", "skipped": "dim", "warning": "yellow", "failed": "bold red"}


class Screen:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self.console = Console(markup=False, emoji=False, highlight=False)

    def say(self, text: str = "", style: str = "") -> None:
        for line in printable(text).split("\n"):
            # A link that is broken by anything but the terminal can be neither clicked nor copied.
            self.console.print(line, style=style, soft_wrap=" " not in line)

    def heading(self, text: str) -> None:
        self.say(f"\n{text}", "bold")

    def report(self, finding: Finding) -> None:
        label = {"ok": "OK", "warning": "Note"}.get(finding.status, "Problem")
        self.say(f"{label}: {finding.summary}", STYLES[finding.status])
        if finding.fix:
            self.say(finding.fix)

    @contextmanager
    def busy(self, doing: str) -> Iterator[None]:
        with self.console.status(Text(doing)):
            yield


def printable(text: str) -> str:
    """Names come from servers, and must not steer the terminal."""
    return "".join(character for character in text if character.isprintable() or character == "\n")
