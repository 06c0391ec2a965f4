"""A reminder's time in words."""

from datetime import datetime, time

from remembot.base.wording import Words
from remembot.base.wording.templates import locale_of
from remembot.base.zones import Calendar
from remembot.reminders.records import Reminder
from remembot.reminders.timing import LAST, Repeat, instant

_WORKING_DAYS = (0, 1, 2, 3, 4)


def local(moment: datetime, calendar: Calendar) -> str:
    return calendar.write_moment(moment, weekday=True)


def when_it_comes(reminder: Reminder, calendar: Calendar) -> str:
    assert reminder.rings_at
    return time_and_repeat(reminder.rings_at, reminder.timing.repeat if reminder.timing else None, calendar)


def time_and_repeat(moment: datetime, repeat: Repeat | None, calendar: Calendar) -> str:
    first = local(moment, calendar)
    if not repeat:
        return first
    say = Words(calendar.language)
    rule = _rule(repeat, calendar)
    if repeat.until:
        last = instant(datetime.combine(repeat.until, time(12)), calendar.zone)
        rule = say("repeat.until", rule=rule, day=calendar.write_day(last, weekday=True))
    return say("repeat.then", time=first, rule=rule)


def _rule(repeat: Repeat, calendar: Calendar) -> str:
    say, unit, count = Words(calendar.language), str(repeat.unit), repeat.every
    if unit == "minute" and count % 60 == 0:
        unit, count = "hour", count // 60
    every = say(f"repeat.every.{unit}") if count == 1 else say(f"repeat.several.{unit}", count=count)
    names = locale_of(say.tag).days["format"]["abbreviated"]
    days = say("repeat.between").join(names[weekday] for weekday in repeat.weekdays)
    if repeat.nth:
        return say("repeat.on_nth", every=every, nth=say(f"repeat.nth.{repeat.nth}"), days=days)
    if repeat.weekdays == _WORKING_DAYS and count == 1:
        return say("repeat.working_days")
    if days:
        return say("repeat.on_weekdays", every=every, days=days)
    if unit == "month":
        return say(
            "repeat.on_last_day" if repeat.day == LAST else "repeat.on_day", every=every, day=repeat.day
        )
    return every
