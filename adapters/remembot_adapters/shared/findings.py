"""What a check of the set-up has found."""

from dataclasses import dataclass
from typing import Literal, Self

Status = Literal["ok", "skipped", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    summary: str
    fix: str = ""

    @classmethod
    def of(cls, check: str, message: object, status: Status = "failed") -> Self:
        """From a message that gives the cause and then the fix, as a SetupError's does."""
        for separator in (". ", ": "):
            cause, _, fix = str(message).partition(separator)
            if fix:
                return cls(check, status, f"{cause}.", fix[0].upper() + fix[1:])
        return cls(check, status, str(message), "Look this up in docs/running/settings.md.")
