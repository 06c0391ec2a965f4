"""Reads a time from words, with no model. What it does not wholly understand it refuses, and never guesses at."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from remembot.base.zones import Calendar
from remembot.reminders.phrases import PHRASES, Fields, beginnings
from remembot.reminders.when import OF_THE_HOUR, BadTime, When


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_LONGEST_TIME = 120
_OF_THE_HOUR = OF_THE_HOUR | {"padded"}
_BETWEEN = _pattern(r"[\s,，]*(?:(?:starting|beginning)\s+(?:from\s+)?|from\s+|[在从從的]|[开開]始)?")
_UNTIL = _pattern(r"[\s,，]*(?:(?:until|till|through)\s+|直到)")
_ISO_T = _pattern(r"(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)")
_PRIVATELY = r"(?:privately|in private|(?:by|in|via) dm)\b|私[下聊信]"
_LEAD_IN = _pattern(rf"(?:me\b|提醒我)?[\s,]*({_PRIVATELY})?[\s,，]*(?:提醒我)?")
_JOINT = _pattern(rf"[\s,，:：]*(?:[-–—]\s)?({_PRIVATELY})?\s*(?:(?:to|that)\s+|提醒我[\s,，:：]*)?")
# The time goes on in words that were not understood: another hour, an exception, a zone.
_MORE_OF_THE_TIME = _pattern(
    r"[\s,，]*(?:(?:and|or|except|but|until|till|every|starting|between|before|after|[ap]\.?m|utc|gmt)\b(?!-[a-z])"
    r"|(?:each|next|last)\s+(?:\w*day|week|month|year)|\+\d|(?-i:[A-Z][a-z]+/[A-Z])"
    r"|(?:at|on|in|to|past|from|for|[-–])\s*\d|\d\d?(?:[:：点點]|\s*[ap]m\b)|(?-i:(?:[ABCEIJKMP]|[ACEW]E|NZ)[SD]T|[CEW]ET|[ECMP]T|MSK)\b"
    r"|(?:\w+\s+){1,2}time\s*(?:to\b|[,:])|[和或到至、]\s*(?:\d|[上下中]午|晚上|.{1,2}[点點])|除了|每)"
)
# An hour in "tomorrow 9", minutes in "at 9 30", or neither.
_BARE_NUMBER = _pattern(r"\s+\d\d?\s")
# In "book a table for Friday" the day is the table's.
_GOVERNS = _pattern(r"\b(?:for|of|by|until|till|from|before|after|about|since|to|is|than|and|or|next|last)$")


class Request(NamedTuple):
    when: When
    text: str
    private: bool


class Mention(NamedTuple):
    words: str
    when: When | None
    """None if the time goes on in words that were not understood."""


def read_when(words: str, calendar: Calendar) -> When:
    """For words that are nothing but a time. Raises `BadTime`."""
    words = _ISO_T.sub(" ", words).strip(" .。")
    fields, end = _consume(words[:_LONGEST_TIME], whole=True)
    if not fields or end < len(words):
        raise BadTime("unreadable")
    return _checked(fields, calendar)


def read_request(words: str, calendar: Calendar) -> Request:
    """A time, with what is to be done after it or before. The text may be empty. Raises `BadTime`."""
    lead_in = _LEAD_IN.match(words)
    assert lead_in
    words = _ISO_T.sub(" ", words[lead_in.end() :], count=1)
    fields, end = _consume(words, whole=False)
    if fields and _goes_on(words, end, fields):
        raise BadTime("unreadable")
    joint = _JOINT.match(words, end)
    assert joint
    text = words[joint.end() :].strip()
    if not _fixes_the_hour(fields) and (ending := _ending(text)):
        start, more = ending
        if not fields or ("hour" in more and more.keys() <= _OF_THE_HOUR):
            fields, text = fields | more, text[:start].rstrip(" ,，")
    if not fields:
        raise BadTime("unreadable")
    return Request(_checked(fields, calendar), text, bool(lead_in[1] or joint[1]))


def times_in(text: str, calendar: Calendar) -> Iterator[Mention]:
    """Each run of words that is a time, wherever it stands."""
    if not (firm := {found.start() for found in beginnings(loose=False).finditer(text)}):
        return
    end = 0
    for start in sorted(firm | {found.start() for found in beginnings(loose=True).finditer(text)}):
        if start < end:
            continue
        with suppress(BadTime):
            fields, length = _consume(rest := text[start : start + _LONGEST_TIME], whole=False)
            if not firm.isdisjoint(range(start, end := start + length)):
                yield Mention(
                    rest[:length], None if _goes_on(rest, length, fields) else _checked(fields, calendar)
                )


def _goes_on(words: str, end: int, fields: Fields) -> bool:
    numbered = _BARE_NUMBER.match(words, end) and "seconds" not in fields and fields.get("either_half", True)
    return bool(numbered or _MORE_OF_THE_TIME.match(words, end))


def _ending(text: str) -> tuple[int, Fields] | None:
    """The longest run of last words that is a time, and where it starts."""
    text = text.rstrip(" .!。！")
    for gap in re.compile(r"[\s,，]+").finditer(text, max(len(text) - _LONGEST_TIME, 0)):
        fields, end = _consume(last := text[gap.end() :], whole=True)
        if fields and end == len(last):
            before = text[: gap.start()]
            if "hour" not in fields and not _begins_firmly(last):  # "walk 500m"
                return None
            return None if _GOVERNS.search(before) or _has_a_time(before) else (gap.start(), fields)
    return None


def _has_a_time(text: str) -> bool:
    """As in "call mum tomorrow about dinner at 8", where either may be meant."""
    return any(_begins_firmly(text[gap.end() :]) for gap in re.finditer(r"\s+", text[:_LONGEST_TIME]))


def _begins_firmly(text: str) -> bool:
    return beginnings(loose=False).match(text) is not None


def _fixes_the_hour(fields: Fields) -> bool:
    return "hour" in fields or "seconds" in fields


def _consume(words: str, *, whole: bool, start: int = 0) -> tuple[Fields, int]:
    """Takes the longest phrase, again and again, for as long as each adds to those before."""
    fields: Fields = {}
    end = start
    while "seconds" not in fields:
        if "unit" in fields and not start and (until := _UNTIL.match(words, end)):
            last_day, stop = _consume(words, whole=whole, start=until.end())
            if last_day and "until" not in fields:
                hour = {key: last_day.pop(key) for key in _OF_THE_HOUR if key in last_day}
                if not last_day or (hour and _fixes_the_hour(fields)):
                    raise BadTime("unreadable")
                fields, end = fields | hour | {"until": last_day}, stop
                continue
        between = _BETWEEN.match(words, end)
        assert between
        found = [
            (match, phrase)
            for phrase in PHRASES
            if whole or not (phrase.loose and _fixes_the_hour(fields))
            if (match := phrase.pattern.match(words, between.end()))
        ]
        if not found:
            break
        match, phrase = max(found, key=lambda each: each[0].end())
        more = phrase.fields(match)
        if more.get("unit") == "week" and fields.get("unit") == "day":  # every morning on weekdays
            del fields["unit"]
        # "In 2 days Monday meeting", "tomorrow 3 days of leave begin"
        begins_the_text = ("days" in fields and "weekdays" in more and match[0][:2].lower() != "on") or (
            phrase.loose and fields and more.keys() & {"days", "months"}
        )
        if not _adds_to(fields, more) or (begins_the_text and not whole):
            break
        fields, end = fields | more, match.end()
    return fields, end


def _adds_to(fields: Fields, more: Fields) -> bool:
    if "lasting_days" in more and "unit" not in fields:
        return False
    if "seconds" in more:
        return not fields
    return bool(more.keys() - fields.keys()) and all(fields.get(key, it) == it for key, it in more.items())


def _checked(fields: Fields, calendar: Calendar) -> When:
    fields = dict(fields)
    if fields.pop("slashed", False) and (
        fields["month"] > 12 or (fields["day"] <= 12 and calendar.month_first)
    ):
        fields["day"], fields["month"] = fields["month"], fields["day"]
    if fields.pop("padded", False) and fields.keys() & {"around", "year"}:
        # "10:30 in the evening" is not on the 24-hour clock, and "2027-02-05 5:00" is.
        fields["either_half"] = "around" in fields and 1 <= fields["hour"] <= 12
    if "until" in fields:
        fields["until"] = _checked(fields["until"], calendar)
    try:
        return When(**fields)
    except ValidationError:
        raise BadTime("no_such_day") from None
