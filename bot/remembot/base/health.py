"""Telling a part that is waiting from one that is stuck."""

import math
import time
from dataclasses import dataclass

STARTING = "starting"


@dataclass(frozen=True)
class Health:
    ok: bool
    state: str
    """A few words for the operator, such as `polling` or `standing by`."""


class Pulse:
    """A part says what it is doing, and how soon it will have made progress. If it has not, it is stuck."""

    def __init__(self, state: str = STARTING, within: float = 120) -> None:
        self.beat(state, within)

    def beat(self, state: str, within: float = math.inf) -> None:
        self.state, self._within, self._at = state, within, time.monotonic()

    def health(self, excused_until: float = -math.inf) -> Health:
        """The time before `excused_until`, on the monotonic clock, is not held against it."""
        now = time.monotonic()
        if now - max(self._at, excused_until) <= self._within:
            return Health(True, self.state)
        return Health(False, f"{self.state}, with no progress for {now - self._at:.0f} s")
