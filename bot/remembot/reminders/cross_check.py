"""Holds a time that a model gave against what code can make out of the message, in any language."""

from datetime import date, datetime, timedelta

from remembot.base.zones import Calendar
from remembot.reminders.cues import names_a_time_ahead
from remembot.reminders.reading import Mention, times_in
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
    named = [each.when for each in mentions if each.when]
    local = calendar.local(timing.due_at)
    if len(named) < len(mentions):
        return _misreads_an_hour(mentions, local)
    hours = [
        _has_the_hour(when, local, now, calendar) for when in named if when.hour is not None or when.seconds
    ]
    days = _has_each_day(DateWords(message), timing, calendar.day(now), calendar)
    # One o'clock on Friday night is not on the day that the words name.
    if nights := [
        when for when in named if when.names_a_day and when.hour is not None and when.hour_from_midnight >= 24
    ]:
        days = [_comes_at(when, local, now, calendar) for when in nights]
    else:  # nor is "a week from tomorrow"
        days += [True for when in named if when.days and _comes_at(when, local, now, calendar)]
    repeats = [bool(timing.repeat) or not when.unit for when in named]
    return any(tests and not any(tests) for tests in (hours, days, repeats))


def _misreads_an_hour(mentions: list[Mention], local: datetime) -> bool:
    """What shows even in a time that is understood in part: a zone that was dropped, or am for pm."""
    alike = [each for each in mentions if _looks_like(each.so_far, local)]
    return bool(alike) and all(
        each.in_a_named_zone or not _is_in_the_half(each.so_far, local) for each in alike
    )


def _has_the_hour(when: When, local: datetime, now: datetime, calendar: Calendar) -> bool:
    if when.hour is None:
        return _comes_at(when, local, now, calendar)
    return _looks_like(when, local) and _is_in_the_half(when, local)


def _looks_like(when: When, local: datetime) -> bool:
    """On a 12-hour clock."""
    return when.hour is not None and (when.hour % 12, when.minute or 0) == (local.hour % 12, local.minute)


def _is_in_the_half(when: When, local: datetime) -> bool:
    # Where code reads no half of the day, words that it cannot read may name one.
    return not when.says_which_half or when.hour_from_midnight % 24 == local.hour


def _comes_at(when: When, local: datetime, now: datetime, calendar: Calendar) -> bool:
    timing = _timing(when, now, calendar)
    return timing is not None and timing.due_at == local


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
