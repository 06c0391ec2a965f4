"""A time as someone asked for it, in checked fields, and the arithmetic that makes a `Timing` of it."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta
from pydantic import BaseModel, Field

from remembot.base.zones import Calendar
from remembot.reminders.timing import LAST, Repeat, Timing, Unit, instant

SHORTEST_REPEAT_MINUTES = 15
FURTHEST_YEARS = 50

OF_THE_HOUR = {"hour", "minute", "second", "either_half", "on_either_clock", "around"}

_USUAL_HOUR = 9
# With no "am" or "pm", these hours and those below are the afternoon's.
_NOBODY_IS_UP = 5
_EVENING = 19
# A reminder that is moved this little may cross midnight, or stay in a half of the day that would not be assumed.
_A_SMALL_MOVE = timedelta(hours=2)
_DAY = timedelta(1)
_STEPS = {"week": timedelta(7), "month": relativedelta(months=1), "year": relativedelta(years=1)}
_YEARS_TO_A_LEAP_DAY = 9

Fault = Literal["unreadable", "no_such_day", "past", "too_often", "too_far"]


class BadTime(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


class When(BaseModel, frozen=True):
    """Whatever was not said is None."""

    seconds: int | None = None
    """A delay, as `days` and `months` are if no hour is named."""
    days: int | None = None
    months: int | None = None
    days_on: int | None = None
    """0 for today, 1 for tomorrow."""
    weeks_on: int | None = None
    """0 for this week, 1 for the next."""
    months_on: int | None = None
    weekdays: tuple[int, ...] | None = None
    not_today: bool | None = None
    """As in "next Friday", said on a Friday."""
    nth: Literal[-1, 1, 2, 3, 4] | None = None
    year: Annotated[int, Field(ge=1000, le=9000)] | None = None
    month: Annotated[int, Field(ge=1, le=12)] | None = None
    day: Annotated[int, Field(ge=1, le=31)] | Literal[-1] | None = None
    hour: Annotated[int, Field(ge=0, le=24)] | None = None
    """24 is the end of the day."""
    minute: Annotated[int, Field(ge=0, le=59)] | None = None
    second: Annotated[int, Field(ge=0, le=59)] | None = None
    either_half: bool | None = None
    """The hour may be of the morning or of the evening."""
    on_either_clock: bool | None = None
    """As "10:30", which is taken for the 24-hour clock's unless something else says otherwise."""
    around: int | None = None
    """The hour that a part of the day stands for."""
    unit: Unit | None = None
    every: Annotated[int, Field(ge=1)] | None = None
    until: "When | None" = None
    lasting_days: Annotated[int, Field(ge=1)] | None = None

    @property
    def names_an_hour(self) -> bool:
        return self.hour is not None or self.around is not None

    @property
    def names_a_day(self) -> bool:
        days = (self.days, self.months, self.days_on, self.weeks_on, self.months_on, self.weekdays, self.day)
        return any(each is not None for each in days)

    @property
    def apart_from_the_hour(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True, exclude=OF_THE_HOUR)

    @property
    def says_which_half(self) -> bool:
        """Of the day its hour is in."""
        return self.hour is not None and bool(self.around or not (self.either_half or self.on_either_clock))

    @property
    def hour_from_midnight(self) -> int:
        """The likeliest. From 24 on it is in the night that follows the day."""
        if self.hour is None:
            return self.around or _USUAL_HOUR
        hour, around = self.hour, self.around
        if self.either_half and around:
            return min(hour % 12, hour % 12 + 12, hour % 12 + 24, key=lambda each: abs(each - around))
        if hour <= _NOBODY_IS_UP and self.either_half:
            return hour + 12
        return hour + 24 if hour <= _NOBODY_IS_UP and (around or 0) >= _EVENING else hour

    def is_part_of(self, other: "When") -> bool:
        """It has the other's day or none, and the other's hour or none."""
        same_hour = (self.minute or 0) == (other.minute or 0) and self._hours() & other._hours()
        return self.apart_from_the_hour in ({}, other.apart_from_the_hour) and bool(
            same_hour or not self.names_an_hour
        )

    def _hours(self) -> set[int | None]:
        if self.hour is None:
            return {self.around}
        return {self.hour % 12, self.hour % 12 + 12} if self.either_half else {self.hour}

    @property
    def needs_zone(self) -> bool:
        return not (
            self._is_a_delay or (self.unit == "minute" and not (self.names_an_hour or self.names_a_day))
        )

    @property
    def _is_a_delay(self) -> bool:
        given = self.model_dump(exclude_none=True).keys()
        return bool(given) and given <= {"seconds", "days", "months"}

    def timing(self, now: datetime, calendar: Calendar) -> Timing:
        """Raises `BadTime`."""
        try:
            timing = self._timing(now, calendar)
        except (OverflowError, ValueError):
            raise BadTime("too_far") from None
        if timing.due_at > now + relativedelta(years=FURTHEST_YEARS):
            raise BadTime("too_far")
        return timing

    def instead_of(self, old: Timing | None, now: datetime, calendar: Calendar) -> Timing:
        """A new hour alone keeps the day and how it repeats, and a new day alone keeps the hour."""
        if not (old and self.needs_zone):
            return self.timing(now, calendar)
        was = old.wall or calendar.local(old.due_at)
        if not self.names_an_hour:
            return self.model_copy(update={"hour": was.hour, "minute": was.minute}).timing(now, calendar)
        hour_alone = not (self.names_a_day or self.unit)
        when, was = self, was.replace(tzinfo=None)
        if self.hour is not None and not self.says_which_half and (hour_alone or self.either_half):
            hour = self._hour_near(was, past_midnight=hour_alone)
            when = self.model_copy(update={"hour": hour, "either_half": False})
        if hour_alone:
            wall = when._wall(was.date(), when.hour_from_midnight)
            wall = next(
                (near for near in (wall - _DAY, wall + _DAY) if abs(near - was) <= _A_SMALL_MOVE), wall
            )
            repeat = old.repeat and _moved(old.repeat, was.date(), wall)
            if kept := Timing.on_the_clock(wall, calendar.zone, repeat).after(now, calendar.zone):
                return kept
        return when.timing(now, calendar)

    def _hour_near(self, was: datetime, *, past_midnight: bool) -> int:
        """Chooses between the two halves of the day by the time that a reminder had."""

        def distance(hour: int) -> timedelta:
            apart = abs(self._wall(was.date(), hour) - was)
            return min(apart, _DAY - apart) if past_midnight else apart

        usual = self.hour_from_midnight
        other = (usual + 12) % 24
        both_are_common = self.either_half and usual < 12
        if both_are_common:
            return min(usual, other, key=distance)
        return other if timedelta() < distance(other) <= _A_SMALL_MOVE else usual

    def _timing(self, now: datetime, calendar: Calendar) -> Timing:
        if self._is_a_delay:
            later = relativedelta(months=self.months or 0, days=self.days or 0)
            return Timing(
                (calendar.local(now) + later).astimezone(UTC) + timedelta(seconds=self.seconds or 0)
            )
        if self.seconds is not None or ((self.until or self.lasting_days) and not self.unit):
            raise BadTime("unreadable")
        if self.unit == "minute" and (self.every or 1) < SHORTEST_REPEAT_MINUTES:
            raise BadTime("too_often")
        if not self.needs_zone:
            start = now + timedelta(minutes=self.every or 1)
            return Timing(start, None, self._repeat(calendar.day(start)))
        today = calendar.day(now)
        for day in self._days(today):
            for wall in self._walls(day, today):
                if instant(wall, calendar.zone) > now:
                    repeat = self._repeat(day)
                    if repeat and repeat.until and repeat.until < day:
                        raise BadTime("past")
                    return Timing.on_the_clock(wall, calendar.zone, repeat and _moved(repeat, day, wall))
        raise BadTime("past")

    def _days(self, today: date) -> list[date]:
        """Those that may be meant, the likeliest first."""
        start = today + relativedelta(months=self.months or 0, days=(self.days or 0) + (self.days_on or 0))
        if self.weeks_on is not None:
            start += timedelta(7 * self.weeks_on - (today.weekday() if self.weekdays else 0))
        if self.months_on is not None:
            start += relativedelta(months=self.months_on, day=1 if self.day or self.nth else None)
        shifted = any(each is not None for each in (self.days, self.months, self.days_on))
        if self.month and (self.day or self.nth):
            days = [day for day in self._dates(today) if day == start or not shifted]
        elif self.day or self.nth:
            days = _first(self._day_of_the_month, start, 1 if self.months_on is not None else 2)
        elif self.weekdays:
            rule = Repeat(unit="week", weekdays=self.weekdays)
            start += timedelta(bool(self.not_today))
            return _first(
                rule, start, len(self.weekdays) if self.weeks_on is not None and not self.unit else 8
            )
        else:
            if self.names_a_day and self.unit != "day":
                return [start]
            return [start, start + _STEPS.get(self.unit or "day", timedelta(1))]
        if self.weekdays and not self.nth:
            if self.unit == "week" and days:  # every Monday from 5 January
                return _first(Repeat(unit="week", weekdays=self.weekdays), days[0], 8)
            days = [day for day in days[:1] if day.weekday() in self.weekdays]
        if not days:
            raise BadTime("no_such_day")
        return days

    @property
    def _day_of_the_month(self) -> Repeat:
        return Repeat(unit="month", day=self.day, nth=self.nth, weekdays=(self.nth and self.weekdays) or ())

    def _dates(self, today: date) -> list[date]:
        assert self.month
        dates = []
        for year in [self.year] if self.year else range(today.year, today.year + _YEARS_TO_A_LEAP_DAY):
            with suppress(ValueError):
                if self.day and self.day != LAST:
                    dates.append(date(year, self.month, self.day))
                else:
                    dates += _first(self._day_of_the_month, date(year, self.month, 1), 1)
        if self.year:
            return dates
        # Said later on that very day, it is a slip and not meant for next year.
        return [day for day in dates if day >= today][: 2 if self.unit == "year" else 1]

    def _walls(self, day: date, today: date) -> list[datetime]:
        hours = [hour := self.hour_from_midnight]
        if day == today and (self.days_on == 0 or not self.names_a_day):
            if hour >= 24 and self.around and self.hour is not None:
                hours.insert(0, hour - 24)  # just after midnight, "tonight" is the night that has begun
            elif self.either_half and hour < 12 and not (self.around or self.unit):
                hours.append(hour + 12)
        return [self._wall(day, each) for each in hours]

    def _wall(self, day: date, hour: int) -> datetime:
        since_midnight = timedelta(hours=hour, minutes=self.minute or 0, seconds=self.second or 0)
        return datetime.combine(day, time()) + since_midnight

    def _repeat(self, first: date) -> Repeat | None:
        if not self.unit:
            return None
        until = self.until._days(first)[0] if self.until else None
        if self.lasting_days:
            until = first + timedelta(self.lasting_days - 1)
        unit, every, weekdays = self.unit, self.every or 1, self.weekdays or ()
        if weekdays and unit != "week" and not (unit == "month" and self.nth):
            if unit != "day":
                raise BadTime("unreadable")
            weekdays = ()  # "every day from Monday"
        return Repeat(
            unit=unit,
            every=every,
            weekdays=weekdays or (first.weekday(),) * (unit == "week"),
            nth=self.nth if unit == "month" else None,
            day=self.day or first.day if unit in ("month", "year") and not self.nth else None,
            month=first.month if unit == "year" else None,
            until=until,
        )


def _first(rule: Repeat, start: date, count: int) -> list[date]:
    walls = rule.from_on(datetime.combine(start, time()))
    return [wall.date() for wall in islice(walls, count)]


def _moved(repeat: Repeat, day: date, wall: datetime) -> Repeat:
    """Midnight on Fridays is on the Saturdays."""
    shift = (wall.date() - day).days
    if not shift or repeat.unit in ("minute", "day"):
        return repeat
    if repeat.unit == "week":
        return repeat.model_copy(update={"weekdays": tuple(sorted((d + shift) % 7 for d in repeat.weekdays))})
    if repeat.nth or (shift < 0 and repeat.day == LAST):
        raise BadTime("unreadable")
    next_to_it = 1 if shift > 0 and repeat.day in (LAST, 31) else (repeat.day or 0) + shift or LAST
    changes = {"day": wall.day, "month": wall.month} if repeat.month else {"day": next_to_it}
    return repeat.model_copy(update=changes)
