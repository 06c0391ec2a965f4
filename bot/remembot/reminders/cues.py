"""The signs that a text may be about a reminder. They only choose what a model is asked about."""

import re
from datetime import timedelta
from functools import cache

from remembot.base.wording import languages
from remembot.base.wording.templates import locale_of
from remembot.base.zones import Calendar
from remembot.reminders.reading import times_in
from remembot.reminders.when import When
from remembot.search.date_words import DateWords

_REMINDING = re.compile(
    r"""remind|\b(?:ping|wake|nudge|alert|notify|message|text)\ (?:me|you)\b|\balarm|\btimer\b
    |\brecu[eé]rd[ae](?:me|nos|te)|\brecord(?:ar[mt]e|ar[eé]|atorio)|\b[mt]e\ (?:lo\ )?recuerd|\bav[ií]s(?:[ae]-?me|ar[eé]|ar[mt]e)
    |lembr(?:[ae]-me|ete|ar-[mt]e|arei|á-l)|\b[mt]e\ lembr|\brappel|erinner|\bricorda(?:mi|rmi|rti)|ricorderò|promemoria|herinner
    |przypom|hat[ıi]rlat|påminn|ingatkan|pengingat|nhắc|напом|нагада|ذكّ?ر[نك]|تذكير|תזכ[יו]ר|याद\ दिला|เตือน
    |提醒|叫醒|[闹鬧][钟鐘]|通知[我你您]|リマイン|知らせ|리마인|알림""",
    re.IGNORECASE | re.VERBOSE,
)
_PRESENT = (When(days_on=0), When(weeks_on=0), When(months_on=0))
_PLURAL_FORMS = (1, 2, 5)


def speaks_of_reminding(text: str) -> bool:
    return _REMINDING.search(text) is not None


def names_a_time_ahead(text: str, calendar: Calendar) -> bool:
    """However a request is worded, it has to say when."""
    return (
        any(time.when not in _PRESENT for time in times_in(text, calendar))
        or names_a_day_ahead(text, calendar)
        or _hours_and_minutes(calendar.language).search(text) is not None
    )


def names_a_day_ahead(text: str, calendar: Calendar) -> bool:
    words = DateWords(text)
    shift, weekday = words.shift(), words.weekday()
    return bool(
        (shift and shift.steps > 0)
        or (weekday and weekday[1] != "last")
        or any(date.day for date in words.calendar_dates(calendar))
    )


@cache
def _hours_and_minutes(language: str | None) -> re.Pattern[str]:
    """CLDR's words for them, in the person's language and in the bot's own."""
    from babel.dates import format_timedelta

    words = {
        re.sub(r"\d", "", format_timedelta(length * count, threshold=1, locale=locale_of(tag))).strip()
        for tag in {*languages(), (language or "en").lower()}
        for length in (timedelta(hours=1), timedelta(minutes=1))
        for count in _PLURAL_FORMS
    }
    # Scripts from Thai on do not set such words apart.
    spaced = "|".join(re.escape(word) for word in words if word < "\u0e00")
    unspaced = [re.escape(word) for word in words if word >= "\u0e00"]
    return re.compile("|".join([rf"(?<![^\W\d])(?:{spaced})\b", *unspaced]), re.IGNORECASE)
