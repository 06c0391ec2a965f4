"""Holds a time that a model gave against what code can make out of the message, in any language."""

from datetime import date, datetime, timedelta

from remembot.base.zones import Calendar
from remembot.reminders.cues import names_a_time_ahead
from remembot.reminders.reading import times_in
from remembot.reminders.records import Wish
from remembot.reminders.timing import Timing
from remembot.reminders.when import BadTime, When
from remembot.search.date_words import DateWords


def at_odds(wish: Wish, message: str, now: datetime, calendar: Calendar) -> bool:
    """Whether the message names hours, days or a repetition that the wish lacks, or nothing that its delay rests on."""
    if not (timing := _timing(wish.when, now, calendar)):
        return False
    if wish.when.seconds and not (names_a_time_ahead(message, calendar) or any(map(str.isdigit, message))):
        return True
    # In "at 5, book a table for Friday" the day is the table's.
    if wish.text and names_a_time_ahead(rest := message.replace(wish.text, " … "), calendar):
        message = rest
    mentions = list(times_in(message, calendar))
    named = [when for _, when in mentions if when]
    if len(named) < len(mentions):
        return False
    local = calendar.local(timing.due_at)
    hours = [
        _has_the_hour(when, local, now, calendar) for when in named if when.hour is not None or when.seconds
    ]
    days = _has_each_day(DateWords(message), timing, calendar.day(now), calendar)
    repeats = [bool(timing.repeat) or not when.unit for when in named]
    return any(tests and not any(tests) for tests in (hours, days, repeats))


def _has_the_hour(when: When, local: datetime, now: datetime, calendar: Calendar) -> bool:
    if when.hour is None:
        delay = _timing(when, now, calendar)
        return delay is not None and delay.due_at == local
    # Words that code cannot read may say which half of the day is meant.
    return (when.hour % 12, when.minute or 0) == (local.hour % 12, local.minute)


def _has_each_day(words: DateWords, timing: Timing, today: date, calendar: Calendar) -> list[bool]:
    day, shift = calendar.day(timing.due_at), words.shift()
    weekdays = (timing.repeat and timing.repeat.weekdays) or (day.weekday(),)
    found = [weekday in weekdays for weekday in words.weekdays()]
    found += [
        (each.month, each.day) == (day.month, day.day) for each in words.calendar_dates(calendar) if each.day
    ]
    # In several languages "every morning" holds the word for tomorrow.
    if shift and shift.unit == "day" and shift.steps > 0 and not timing.repeat:
        found.append(day == today + timedelta(shift.steps))
    return found


def _timing(when: When, now: datetime, calendar: Calendar) -> Timing | None:
    try:
        return when.timing(now, calendar)
    except BadTime:
        return None
