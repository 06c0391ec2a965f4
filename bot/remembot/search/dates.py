"""The arithmetic of dates: the time that a question asks about, and the date that a statement speaks of."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from remembot.base.zones import Calendar
from remembot.search.date_words import CalendarDate, DateWords
from remembot.search.terms import index_terms

# The words by which a message dates its news.
TIME_TERMS = frozenset(
    index_terms(
        "yesterday today tomorrow tonight ago last next recently week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday"
    )
    + index_terms("de la ayer hoy mañana semana pasado")
    + index_terms("der und gestern heute woche letzte")
    + index_terms("вчера сегодня завтра назад неделе недавно")
    + [
        index_terms(word)[0]
        for word in re.split(" ", "昨天 今天 明天 上周 下周 周末 去年 最近 昨日 先週 어제 오늘")
    ]
)
_RECURRING = re.compile(r"\b(?:every|each|birthday|anniversary)\b|每|生日|纪念日")
# Only a guess at the tense, for where no model has judged it. "Is booked" and "moved to Friday" look ahead.
_PAST = re.compile(r"\b(?:was|were|went|had|did|got|met|since|last|(?!need)\w{2,}[^e\W]ed)\b|了|过")
_AHEAD = re.compile(
    r"(?:\b(?:am|is|are|be|being|get|getting)|['’](?:m|re)) \w+ed\b"
    r"|\b(?:for|to) (?:the )?(?:\d{1,2}(?:st|nd|rd|th)? (?:of )?)?"
    r"(?:\w{3,6}day|january|february|march|april|may|june|july|august|september|october|november|december)\b"
)
_SOON = timedelta(days=60)
_CHARACTERS_READ = 400


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime


def period_in(question: str, now: datetime, last_said: datetime, calendar: Calendar) -> Period | None:
    """In the asker's days. "Yesterday" counts from `now`; "in May" is the latest May up to the chat's last message."""
    words = _words_of(question)
    relative = _period_before(now := calendar.local(now), words)
    # "Last year in May"
    until = min(last_said, relative.end - timedelta(days=1)) if relative else last_said
    for year, month, day in words.calendar_dates(calendar):
        for candidate in [year] if year else [until.year, until.year - 1]:
            with suppress(ValueError):  # no such date
                start = datetime(candidate, month or 1, day or 1, tzinfo=now.tzinfo)
                if year or start <= until:
                    return _unit_around(start, "day" if day else "month" if month else "year", 0)
    return relative


def asks_when(question: str) -> bool:
    return _words_of(question).asks_when


def _words_of(question: str) -> DateWords:
    """Beside a long paste, the question is at one end."""
    half = _CHARACTERS_READ // 2
    return DateWords(
        question if len(question) <= _CHARACTERS_READ else f"{question[:half]} {question[-half:]}"
    )


def _period_before(now: datetime, words: DateWords) -> Period | None:
    shift, weekday = words.shift(), words.weekday()
    if not shift:
        return weekday and _unit_around(now, "day", -((now.weekday() - weekday[0]) % 7 or 7))
    period = _unit_around(now, shift.unit, shift.steps)
    if weekday and shift.unit == "week" and not shift.counted:
        period = _unit_around(period.start, "day", weekday[0])
    return period if shift.steps <= 0 else None


def _unit_around(moment: datetime, unit: str, steps: int) -> Period:
    """The calendar day, week, month or year that is so many of them after the one holding `moment`."""
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in ("day", "week"):
        length = timedelta(days=1 if unit == "day" else 7)
        start = day - timedelta(days=0 if unit == "day" else day.weekday()) + steps * length
        return Period(start, start + length)
    months = 1 if unit == "month" else 12
    first = ((moment.year * 12 + moment.month - 1) // months + steps) * months
    return Period(*(day.replace(n // 12, n % 12 + 1, 1) for n in (first, first + months)))


def date_in(sentence: str, said_at: datetime, calendar: Calendar, guess: str = "") -> str:
    """YYYY, YYYY-MM or YYYY-MM-DD, no more exact than the words are, or "" if they name no single time.

    Small models get such sums wrong, so a model's `guess` only says whether a day is the last or the next such.
    """
    words, today = DateWords(sentence), calendar.day(said_at)
    if _RECURRING.search(words.text):
        return ""
    shift, past = words.shift(), bool(_PAST.search(words.text)) and not _AHEAD.search(words.text)
    for named in words.calendar_dates(calendar):
        if shift and shift.unit == "year" and not named.year:
            named = named._replace(year=today.year + shift.steps)
        try:
            return _in_its_year(named, today, past, guess)
        except ValueError:  # such as 31 February
            return ""
    if weekday := words.weekday():
        days, step = weekday[0] - today.weekday(), weekday[1]
        if (
            shift and shift.unit == "week"
        ):  # 下周五 is in next calendar week, where "next Friday" is the coming one
            days += 7 * shift.steps
        elif step not in ("last", "next", "this") and guess == str(today + timedelta(days % 7 or 7)):
            return guess
        elif step == "last" or (step != "next" and (past or guess == str(today - timedelta(-days % 7 or 7)))):
            days = -(-days % 7 or 7)
        else:
            days = days % 7 or (0 if step == "this" else 7)
        return str(today + timedelta(days))
    if not shift:
        return ""
    if shift.unit in ("day", "week"):
        day = str(today + timedelta(shift.steps * (7 if shift.unit == "week" else 1)))
        return day if shift.unit == "day" or shift.counted else day[:7]
    start = _unit_around(datetime(today.year, today.month, 1, tzinfo=UTC), shift.unit, shift.steps).start
    return f"{start:%Y-%m}" if shift.unit == "month" else str(start.year)


def _in_its_year(named: CalendarDate, today: date, past: bool, guess: str) -> str:
    """Empty where the tense is in doubt, since a date that is a year out misleads more than none."""
    year, month, day = named
    if not month:
        return str(year)
    if not year:
        when, now = (month, day or today.day), (today.month, today.day)
        last, coming = today.year - (when > now), today.year + (when < now)
        year = last if past else coming
        away = abs(date(year, month, 1) + timedelta(when[1] - 1) - today)
        guessed = int(guess[:4] or 0)
        # Around New Year, a model that has not thought about it gives the current year.
        if guessed in (last, coming) and not (guessed == today.year and away <= _SOON):
            year = guessed
        elif not past and away > timedelta(days=365) - _SOON * 2:
            return ""
    return str(date(year, month, day or 1))[: 10 if day else 7]


def is_date(text: str) -> bool:
    try:
        date.fromisoformat(f"{text}-01-01"[:10])
    except ValueError:
        return False
    return re.fullmatch(r"\d{4}(-\d\d){0,2}", text) is not None
