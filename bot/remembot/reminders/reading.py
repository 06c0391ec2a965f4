"""Reads a time from words, with no model. What it does not wholly understand it refuses, and never guesses at."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from remembot.base.zones import Calendar
from remembot.reminders.leftovers import goes_on, names_a_zone
from remembot.reminders.phrases import PHRASES, Fields, beginnings
from remembot.reminders.when import OF_THE_HOUR, BadTime, When


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_LONGEST_TIME = 120
_LONGEST_SEARCHED = 1000
_OF_THE_HOUR = OF_THE_HOUR | {"padded"}
_OF_THE_DAY = {"days_on", "weeks_on", "months_on", "weekdays", "day"}
_BETWEEN = _pattern(r"[\s,，]*(?:(?:starting|beginning)\s+(?:from\s+)?|from\s+|[在从從的]|[开開]始)?")
_UNTIL = _pattern(r"[\s,，]*(?:(?:until|till|through)\s+|直到)")
_ISO_T = _pattern(r"(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)")
_PRIVATELY = r"(?:privately|in private|(?:by|in|via) dm)\b|私[下聊信]"
_LEAD_IN = _pattern(rf"(?:me\b|提醒我)?[\s,]*({_PRIVATELY})?[\s,，]*(?:提醒我)?")
_JOINT = _pattern(rf"[\s,，:：]*(?:[-–—]\s)?({_PRIVATELY})?\s*(?:(?:to|that)\s+|提醒我[\s,，:：]*)?")
# In "book a table for Friday" the day is the table's.
_GOVERNS = _pattern(r"\b(?:for|of|by|until|till|from|before|after|about|since|to|is|than|and|or|next|last)$")
# "The 7pm show" and 明天的会 name a thing.
_DETERMINER = _pattern(r"\b(?:the|an?|my|y?our|his|their|\w+['’]s)$")
_NAMES_A_THING = _pattern(r"\s*的")
# With more words after them, as in "Monday meeting", "sort by 2 columns" or 3号线, these are no time.
_MODIFIER = _pattern(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day(?:\s+[a-z]+)?|(?:on\s+)?the\s+\w+(?:\s+day)?|by\s+\d+|\w+[号號]"
)
_MERELY_ONE = _pattern(r"一[点點]|at\s+one(?=\s+(?:of|another)\b)")
_AN_END = _pattern(
    r"\b(?:until|till)\s+(?:\d|\w+day|tomorrow|next|the\s+(?:\d|end))|\bfor\s+\w+\s+(?:day|week|month)s\W*$"
)


class Request(NamedTuple):
    when: When
    text: str
    private: bool


class Mention(NamedTuple):
    words: str
    when: When | None
    """None if the time goes on in words that were not understood."""
    so_far: When
    """As much of it as was understood."""
    in_a_named_zone: bool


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
    if fields and goes_on(words, end, fields):
        raise BadTime("unreadable")
    joint = _JOINT.match(words, end)
    assert joint
    text = words[joint.end() :].strip()
    if fields and "提醒我" in joint[0]:
        fields, text = _with_leading_hour(fields, text)
    if "seconds" not in fields and (ending := _ending(text)):
        start, more = ending
        if _completes(fields, more):
            fields, text = fields | more, text[:start].rstrip(" ,，")
        elif _fills_a_gap(fields, more):
            raise BadTime("unreadable")
    if not fields or _holds_more_of_the_time(text[:_LONGEST_SEARCHED], fields):
        raise BadTime("unreadable")
    return Request(_checked(fields, calendar), text, bool(lead_in[1] or joint[1]))


def times_in(text: str, calendar: Calendar) -> Iterator[Mention]:
    """Each run of words that is a time, wherever it stands."""
    for start, end, fields in _runs(text):
        with suppress(BadTime):
            when, rest = _checked(fields, calendar), text[start : end + _LONGEST_TIME]
            whole = None if goes_on(rest, end - start, fields) else when
            yield Mention(text[start:end], whole, when, names_a_zone(rest, end - start, fields))


def _runs(text: str) -> Iterator[tuple[int, int, Fields]]:
    """Where each time starts and ends. One of loose phrases alone does not count."""
    if not (firm := {found.start() for found in beginnings(loose=False).finditer(text)}):
        return
    end = 0
    for start in sorted(firm | {found.start() for found in beginnings(loose=True).finditer(text)}):
        if start < end:
            continue
        with suppress(BadTime):
            fields, length = _consume(text[start : start + _LONGEST_TIME], whole=False)
            if not firm.isdisjoint(range(start, end := start + length)):
                yield start, end, fields


def _with_leading_hour(fields: Fields, text: str) -> tuple[Fields, str]:
    """Chinese puts the hour next to what is to be done, as in 明天提醒我下午3点开会."""
    if _fixes_the_hour(fields):
        return fields, text
    more, end = _consume(text, whole=False)
    if not (more.keys() <= _OF_THE_HOUR and _adds_to(fields, more)) or _belongs_to_the_text(text, 0, end):
        return fields, text
    if goes_on(text, end, more):
        raise BadTime("unreadable")
    # A part of the day alone may be half a word, as in 下午茶.
    return fields | more, text[end:].lstrip(" ,，") if "hour" in more else text


def _completes(fields: Fields, ending: Fields) -> bool:
    """Whether the time after the text is one with that before it."""
    if not fields:
        return True
    if ending.keys() <= _OF_THE_HOUR:
        return _fills_a_gap(fields, ending) and _adds_to(fields, ending)
    return "unit" in ending and fields.keys() <= _OF_THE_HOUR and _adds_to(fields, ending)


def _holds_more_of_the_time(text: str, fields: Fields) -> bool:
    """Whether the text may say the hour, day, repetition or end that the time lacks."""
    if "seconds" in fields:
        return False
    if "unit" in fields and _AN_END.search(text):
        return True
    return any(
        # "Every 2 hours on weekdays" is more than one repetition can hold.
        (_fills_a_gap(fields, more) or (start == 0 and "unit" in more))
        and not _belongs_to_the_text(text, start, end)
        for start, end, more in _runs(text)
    )


def _fills_a_gap(fields: Fields, more: Fields) -> bool:
    if "unit" in more and "unit" not in fields:
        return True
    if more.keys() & _OF_THE_DAY and more != {"days_on": 0}:
        has_a_day = fields.keys() & {"days", "months", "days_on", "weekdays", "day"}
        if not (has_a_day or fields.get("unit") in ("minute", "day")):
            return True
    if (
        "around" in fields
    ):  # in "tomorrow morning confirm dinner at 8 in the evening" the hour is the dinner's
        return "hour" in more and "hour" not in fields and more.get("around") in (None, fields["around"])
    if "hour" in fields:
        return "around" in more and "hour" not in more and bool(fields.get("either_half"))
    return bool(more.keys() & {"hour", "around"})


def _belongs_to_the_text(text: str, start: int, end: int) -> bool:
    before = text[max(start - _LONGEST_TIME, 0) : start].rstrip()
    if _GOVERNS.search(before) or _DETERMINER.search(before) or _NAMES_A_THING.match(text, end):
        return True
    if (one := _MERELY_ONE.match(text, start)) and one.end() == end:
        return True
    return bool(text[end:].strip(" .!。！") and _MODIFIER.fullmatch(text, start, end))


def _ending(text: str) -> tuple[int, Fields] | None:
    """The longest run of last words that is a time, and where it starts."""
    text = text.rstrip(" .!。！")
    for gap in re.compile(r"[\s,，]+").finditer(text, max(len(text) - _LONGEST_TIME, 0)):
        try:
            fields, end = _consume(last := text[gap.end() :], whole=True)
        except BadTime:  # "walk for 30 minutes"
            return None
        if fields and end == len(last):
            before = text[: gap.start()]
            if not (fields.keys() & {"hour", "unit"} or _begins_firmly(last)):  # "walk 500m"
                return None
            of_the_text = _GOVERNS.search(before) or _DETERMINER.search(before) or _has_a_time(before)
            return None if of_the_text else (gap.start(), fields)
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
    end, after_a_day = start, False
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
            if (match := phrase.pattern.match(words, between.end()))
            if whole
            or not (phrase.loose and _fixes_the_hour(fields))
            or (after_a_day and "around" in phrase.fields(match))  # at 1am Friday night
        ]
        if not found:
            break
        match, phrase = max(found, key=lambda each: each[0].end())
        more = phrase.fields(match)
        if more.get("unit") == "week" and fields.get("unit") == "day":  # every morning on weekdays
            del fields["unit"]
        if "days" in fields and "weekdays" in more and "from" in between[0].lower():
            if fields["days"] % 7:  # only whole weeks from a Friday are a Friday
                break
        elif not whole and (
            # "In 2 days Monday meeting", "tomorrow 3 days of leave begin"
            ("days" in fields and "weekdays" in more and match[0][:2].lower() != "on")
            or (phrase.loose and fields and more.keys() & {"days", "months"})
        ):
            break
        if not _adds_to(fields, more):
            break
        fields, end = fields | more, match.end()
        after_a_day = bool(more.keys() & _OF_THE_DAY) and match[0].isascii()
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
    if fields.pop("padded", False):
        if fields.keys() & {"around", "year"}:
            # "10:30 in the evening" is not on the 24-hour clock, and "2027-02-05 5:00" is.
            fields["either_half"] = "around" in fields and 1 <= fields["hour"] <= 12
        elif 10 <= fields["hour"] <= 12:
            fields["on_either_clock"] = True
    if "until" in fields:
        fields["until"] = _checked(fields["until"], calendar)
    try:
        return When(**fields)
    except ValidationError:
        raise BadTime("no_such_day") from None
