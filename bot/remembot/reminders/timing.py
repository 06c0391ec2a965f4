"""When a reminder is next due, and how it goes on from there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from dateutil import rrule
from pydantic import BaseModel

Unit = Literal["minute", "day", "week", "month", "year"]
LAST = -1
"""As a day of the month, or as which of its Tuesdays."""

_FREQUENCIES = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY, "year": rrule.YEARLY}
_SHORTEST_MONTH = 28


class Repeat(BaseModel, frozen=True):
    unit: Unit
    every: int = 1
    weekdays: tuple[int, ...] = ()
    """From 0 for Monday."""
    nth: int | None = None
    """Which of the month's such weekdays."""
    day: int | None = None
    """Of the month. A month that lacks it has its last day instead."""
    month: int | None = None
    until: date | None = None

    def from_on(self, start: datetime) -> Iterator[datetime]:
        """The times on a clock, at the hour of `start`, whose week, month or year counts as the first."""
        days: dict[str, Any] = {"bymonth": self.month, "bymonthday": self.day}
        if self.weekdays:
            days["byweekday"] = [rrule.weekday(weekday, self.nth) for weekday in self.weekdays]
        if self.day and self.day > _SHORTEST_MONTH:
            days |= {"bymonthday": range(_SHORTEST_MONTH, self.day + 1), "bysetpos": -1}
        until = self.until and datetime.combine(self.until, start.time())
        yield from rrule.rrule(_FREQUENCIES[self.unit], start, self.every, rrule.MO, until=until, **days)


def instant(wall: datetime, zone: str) -> datetime:
    """A time that the clocks skip comes as much later. One that they repeat comes the first time."""
    return wall.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)


@dataclass(frozen=True)
class Timing:
    due_at: datetime
    wall: datetime | None = None
    """What the person's clock shows then, in whichever zone they are. None for a delay, which no move changes."""
    repeat: Repeat | None = None

    @classmethod
    def on_the_clock(cls, wall: datetime, zone: str, repeat: Repeat | None = None) -> Self:
        return cls(instant(wall, zone), wall, repeat)

    def in_zone(self, zone: str) -> Self:
        return replace(self, due_at=instant(self.wall, zone)) if self.wall else self

    def after(self, now: datetime, zone: str) -> "Timing | None":
        """The first that is still to come, however many were missed."""
        if self.due_at > now:
            return self
        if not (repeat := self.repeat):
            return None
        if repeat.unit == "minute":
            step = timedelta(minutes=repeat.every)
            due_at = self.due_at + ((now - self.due_at) // step + 1) * step
            over = repeat.until and due_at.astimezone(ZoneInfo(zone)).date() > repeat.until
            return None if over else Timing(due_at, None, repeat)
        assert self.wall
        walls = (wall for wall in repeat.from_on(self.wall) if wall > self.wall and instant(wall, zone) > now)
        return next((self.on_the_clock(wall, zone, repeat) for wall in walls), None)
