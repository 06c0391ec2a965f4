"""The English and Chinese phrases that a time is made of, each with the fields of `When` that it fills."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from remembot.reminders.timing import LAST
from remembot.reminders.when import BadTime

Fields = dict[str, Any]


@dataclass
class TimePhrase:
    source: str
    fields: Callable[[re.Match[str]], Fields]
    loose: bool
    """It may as well begin what is to be done, as in "morning run" or "weekly report"."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled when first used, to keep the start quick."""
        return _compiled(f"(?:{self.source}){_END}")


PHRASES: list[TimePhrase] = []
_LETTER = r"[_0-9a-z\u00c0-\u052f]"  # of the scripts that part their words; a wider class is slow to compile
_START = rf"(?=\S)(?!(?<={_LETTER})[a-z0-9]|(?<=\d[:/.])\d)"
_END = rf"(?!(?<=[a-z0-9]){_LETTER}|[:/'’-]\w|\.\d)"


def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source.replace(" ", r"\s+").replace("~", r"\s*"), re.IGNORECASE)


@cache
def beginnings(*, loose: bool) -> re.Pattern[str]:
    """Matches just before each phrase of that kind."""
    sources = "|".join(phrase.source for phrase in PHRASES if phrase.loose == loose)
    return _compiled(f"{_START}(?=(?:{sources}){_END})")


def _phrase(pattern: str, fields: Callable[[re.Match[str]], Fields] | Fields, loose: bool = False) -> None:
    PHRASES.append(TimePhrase(pattern, fields if callable(fields) else lambda _: fields, loose))


_COUNTS = {"a": 1, "an": 1, "other": 2, "a couple of": 2, "half a": 0.5, "half an": 0.5} | {
    word: number
    for number, word in enumerate(
        re.split(" ", "one two three four five six seven eight nine ten eleven twelve"), 1
    )
}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty-five": 45, "ninety": 90}
_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_NUMBERS = _COUNTS | _ORDINALS | {"last": LAST, "最后": LAST, "最後": LAST, "半": 0.5}
_HAN_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2, "兩": 2}


def _number(text: str | None, default: float = 1) -> float:
    if not text:
        return default
    if (word := " ".join(text.lower().split())) in _NUMBERS:
        return _NUMBERS[word]
    if text[0].isdecimal():
        return float(text)
    tens, ten, ones = text.rpartition("十")
    return 10 * _HAN_DIGITS.get(tens, 1) * bool(ten) + _HAN_DIGITS.get(ones[-1:], 0)


def _whole(text: str | None, default: int = 1) -> int:
    return int(_number(text, default))


def _among(word: str, patterns: list[str]) -> int:
    return next(n for n, pattern in enumerate(patterns) if re.fullmatch(pattern, word, re.IGNORECASE))


_COUNT = rf"(?:\d{{1,6}}(?:\.\d{{1,3}})?|\b(?:{'|'.join(sorted(_COUNTS, key=len, reverse=True))})\b)"
_ORDINAL = f"(?:{'|'.join(_ORDINALS)})"
_HAN = r"(?:\d{1,6}|[零一二两兩三四五六七八九]?十[一二三四五六七八九]?|零?[零一二两兩三四五六七八九])"

# Delays and intervals

_UNITS = {
    "seconds?|secs?|s|秒[钟鐘]?": ("seconds", 1),
    "minutes?|mins?|m|分[钟鐘]?": ("seconds", 60),
    "hours?|hrs?|h|小[时時]|[钟鐘][头頭]": ("seconds", 3600),
    "days?|d|天|日": ("days", 1),
    "weeks?|w|[周週]|星期|[礼禮]拜": ("days", 7),
    "fortnights?": ("days", 14),
    "months?|月": ("months", 1),
    "years?|年": ("months", 12),
}
_UNIT = f"(?:{'|'.join(_UNITS)})"
_AMOUNT = re.compile(
    rf"({_COUNT}|{_HAN}|半)\s*[个個]?(半)?\s*({_UNIT})(?![a-z])( and a half)?".replace(" ", r"\s+"),
    re.IGNORECASE,
)
_AN_AMOUNT = rf"{_COUNT}~(?=[a-z]){_UNIT}(?![a-z])(?: and a half)?"
_AMOUNTS = rf"{_AN_AMOUNT}(?:(?:,| and)?~{_AN_AMOUNT}){{0,3}}"
_HAN_AMOUNTS = rf"(?:(?:{_HAN}|半)~[个個]?半?{_UNIT}){{1,3}}"


def _unit(word: str) -> tuple[str, int]:
    return list(_UNITS.values())[_among(word, list(_UNITS))]


def _delay(match: re.Match[str]) -> Fields:
    totals: dict[str, float] = {}
    for count, half, unit, and_a_half in _AMOUNT.findall(match[1]):
        field, size = _unit(unit)
        totals[field] = totals.get(field, 0) + size * (_number(count) + 0.5 * bool(half or and_a_half))
    for field, smaller, size in (("months", "days", 30), ("days", "seconds", 86_400)):
        if part := totals.get(field, 0) % 1:
            totals[smaller] = totals.get(smaller, 0) + part * size
    return {field: int(total) for field, total in totals.items()}


def _interval(match: re.Match[str]) -> Fields:
    field, size = _unit(match[2])
    length = size * _number(match[1])
    if field == "seconds":
        return {"unit": "minute", "every": max(length // 60, 1)}
    larger, per = ("week", 7) if field == "days" else ("year", 12)
    return {"unit": larger, "every": length / per} if size >= per else {"unit": field[:-1], "every": length}


_phrase(rf"(?:in|after) ({_AMOUNTS})(?:'?s? time| from now)?", _delay)
_phrase(rf"({_AMOUNTS}) (?:from now|later)", _delay)
_phrase(rf"({_AMOUNTS})", _delay, loose=True)
_phrase(rf"({_HAN_AMOUNTS})[以之]?[后後]", _delay)
_phrase(rf"(?:every|each|once an?)(?: ({_COUNT}|{_ORDINAL}))?~(?<![a-z])({_UNIT})", _interval)
_phrase(rf"每隔?~({_HAN}|半)?~[个個]?({_UNIT})", _interval)
for _word, _name, _every in (
    ("hourly", "minute", 60),
    ("daily|everyday", "day", 1),
    ("weekly", "week", 1),
    ("fortnightly|biweekly", "week", 2),
    ("monthly", "month", 1),
    ("quarterly", "month", 3),
    ("yearly|annually", "year", 1),
):
    _phrase(_word, {"unit": _name, "every": _every}, loose=True)


def _lasting(match: re.Match[str]) -> Fields:
    length = _delay(match)
    if "seconds" in length:
        raise BadTime("unreadable")
    return {"lasting_days": length.get("days", 0) + 30 * length.get("months", 0)}


_phrase(rf"for(?: the next)? ({_AN_AMOUNT})", _lasting)
_phrase(rf"(?:[连連][续續]|持[续續])({_HAN_AMOUNTS})", _lasting)

# Days

_WEEKDAYS = ["mon(?:day)?", "tue(?:s|sday)?", "wed(?:nesday)?", "thu(?:rs?|rsday)?", "fri(?:day)?", "sat(?:urday)?", "sun(?:day)?"]  # fmt: skip
_MONTHS = re.split(
    " ",
    "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? oct(?:ober)? "
    "nov(?:ember)? dec(?:ember)?",
)
_WEEKDAY, MONTH = (f"(?:{'|'.join(names)})" for names in (_WEEKDAYS, _MONTHS))
_THROUGH = r"(?:~[-–]~| (?:to|through) )"
_WEEKDAY_LIST = rf"{_WEEKDAY}s?(?:(?:~[,/&]~(?:and )?| and |{_THROUGH}){_WEEKDAY}s?){{0,6}}"
_WEEK = "(?:[周週]|星期|[礼禮]拜)"
_HAN_WEEKDAY = "[一二三四五六日天]"
# A run such as 一三五 is a list only before a time: in 周一一起 and 周三四点 the second character is no weekday.
_HAN_WEEKDAY_LIST = (
    rf"(?:{_HAN_WEEKDAY}{{2,7}}(?=[\s\d的早晚]|[上中下]午|$)"
    rf"|{_HAN_WEEKDAY}(?:(?:[、和到至]{_WEEK}?|{_WEEK}){_HAN_WEEKDAY}){{0,6}})"
)
_WORKING_DAYS, _WEEKEND = (0, 1, 2, 3, 4), (5, 6)


def _weekdays(text: str) -> tuple[int, ...]:
    days: list[int] = []
    for through, name in re.findall(
        rf"(?i)([-–到至]|to|through)?\s*{_WEEK}?({_WEEKDAY}|{_HAN_WEEKDAY})", text
    ):
        day = _among(name, _WEEKDAYS) if name.isascii() else min("一二三四五六日天".index(name), 6)
        while through and days[-1] != day:
            days.append((days[-1] + 1) % 7)
        days.append(day)
    return tuple(sorted(set(days)))


def _on_weekdays(match: re.Match[str]) -> Fields:
    days = _weekdays(match[1])
    return {"weekdays": days} | ({"unit": "week"} if days[1:] or match[1].lower().endswith("days") else {})


def _weekly(match: re.Match[str]) -> Fields:
    if (match[1] or "").lower() in ("first", "1st", "last"):
        return {"unit": "month", "nth": _whole(match[1]), "weekdays": _weekdays(match[2])}
    return {"unit": "week", "every": _whole(match[1]), "weekdays": _weekdays(match[2])}


for _days, _words in enumerate(
    ("today|今[天日]", "tomorrow|tmrw?|明[天日]", "(?:the )?day after tomorrow|[后後]天", "大[后後]天")
):
    _phrase(_words, {"days_on": _days})
for _count, (_english, _chinese) in enumerate((("this", "[这這本]"), ("next", "下"), ("next next", "下下"))):
    _phrase(rf"(?:of )?{_english} week|{_chinese}[个個]?{_WEEK}", {"weeks_on": _count})
    _phrase(rf"(?:of )?{_english} month|{_chinese}[个個]?月", {"months_on": _count})
_phrase(
    rf"([这這本]|下下?)[个個]?{_WEEK}({_HAN_WEEKDAY})",
    lambda m: {"weeks_on": m[1].count("下"), "weekdays": _weekdays(m[2])},
)
_phrase(rf"(?:on|this(?: coming)?|coming) ({_WEEKDAY_LIST})", _on_weekdays)
_phrase(rf"(?=\w+day)({_WEEKDAY_LIST})", _on_weekdays)
_phrase(rf"({_WEEKDAY_LIST})", _on_weekdays, loose=True)
_phrase(rf"next ({_WEEKDAY})", lambda m: {"weekdays": _weekdays(m[1]), "not_today": True})
_phrase(rf"{_WEEK}({_HAN_WEEKDAY_LIST})", _on_weekdays)
_phrase(rf"(?:every|each) (?:(other|last|{_ORDINAL}) )?({_WEEKDAY_LIST})", _weekly)
_phrase(rf"每({_HAN})?[个個]?{_WEEK}的?{_WEEK}?({_HAN_WEEKDAY_LIST})", _weekly)
_phrase(
    rf"每?隔一?{_WEEK}的?{_WEEK}?({_HAN_WEEKDAY_LIST})",
    lambda m: _on_weekdays(m) | {"unit": "week", "every": 2},
)
_phrase(
    "(?:every|each) (?:week|work(?:ing)?~|business )day|(?:on )?(?:week|work(?:ing)?~)days|每?[个個]?工作日",
    {"unit": "week", "weekdays": _WORKING_DAYS},
)
_phrase(
    f"(?:every|each) weekend|(?:on |at )?weekends|每[个個]?{_WEEK}末", {"unit": "week", "weekdays": _WEEKEND}
)
_phrase(f"{_WEEK}末", {"weekdays": _WEEKEND})
_phrase(rf"([这這本]|下下?)[个個]?{_WEEK}末", lambda m: {"weeks_on": m[1].count("下"), "weekdays": _WEEKEND})

# Days of a month

_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_THEN_YEAR = r"(?:,? ((?:19|20)\d\d))?"
_OF_A_MONTH = r"(?: (?:of|in) (the|every|each) month)"


def _monthly(*words: str | None) -> Fields:
    return {"unit": "month"} if {"every", "each"} & {(word or "").lower() for word in words} else {}


def _month(year: str | None, month: str) -> Fields:
    number = _among(month, _MONTHS) + 1 if month.isalpha() and month.isascii() else _whole(month)
    return {"month": number} | ({"year": int(f"20{year}"[-4:])} if year else {})


def _date(year: str | None, month: str, day: str) -> Fields:
    return _month(year, month) | {"day": _whole(day)}


_phrase(r"(?:on )?(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda m: _date(m[1], m[2], m[3]))
_phrase(r"(?:on )?(\d\d?)\.(\d\d?)\.(\d{4})", lambda m: _date(m[3], m[2], m[1]))
_phrase(rf"(?:on )?(?:the )?{_DAY}~(?:of )?({MONTH}){_THEN_YEAR}", lambda m: _date(m[3], m[2], m[1]))
_phrase(rf"(?:on )?({MONTH})\.? (?:the )?{_DAY}{_THEN_YEAR}", lambda m: _date(m[3], m[1], m[2]))
_phrase(rf"(?:(\d{{4}})~年)?~({_HAN})~月~({_HAN})~[日号號]", lambda m: _date(m[1], m[2], m[3]))
# Which of the two is the month depends on who is asking.
_phrase(
    r"(?:on )?(\d\d?)/(\d\d?)(?:/(\d{4}|\d\d))?",
    lambda m: _date(m[3], m[2], m[1]) | {"slashed": True},
    loose=True,
)
_phrase(r"on (\d\d?)/(\d\d?)(?:/(\d{4}|\d\d))?", lambda m: _date(m[3], m[2], m[1]) | {"slashed": True})
_phrase(
    rf"(on the|the|every) (\d\d?)(?:st|nd|rd|th){_OF_A_MONTH}?",
    lambda m: {"day": int(m[2])} | _monthly(m[1], m[3]),
)
_phrase(
    rf"(?:on |at )?(the |every |each )?(?:(first|last) day|end|{_DAY}|(first)){_OF_A_MONTH}",
    lambda m: {"day": _whole(m[2] or m[3] or m[4], LAST)} | _monthly((m[1] or "").strip(), m[5]),
)
_phrase(
    r"(?:on )?(?:the |its )?(?:month['’]s )?last day|的?(?:最[后後]一天|(?:月|(?<=月))[底末])", {"day": LAST}
)
_phrase(
    rf"(?:on )?(?:the )?(first|last) day (?:of|in) ({MONTH}){_THEN_YEAR}", lambda m: _date(m[3], m[2], m[1])
)
_phrase(
    rf"(?:on )?(?:the )?({_ORDINAL}|last) ({_WEEKDAY}) (?:of|in) ({MONTH}){_THEN_YEAR}",
    lambda m: _month(m[4], m[3]) | {"nth": _whole(m[1]), "weekdays": _weekdays(m[2])},
)
_phrase(r"on day (\d\d?)", lambda m: {"day": int(m[1])})
_phrase(rf"的?({_HAN})~[日号號]", lambda m: {"day": _whole(m[1])})
_phrase(
    rf"(?:on )?(the |every |each )?({_ORDINAL}|last) ({_WEEKDAY}){_OF_A_MONTH}",
    lambda m: {"nth": _whole(m[2]), "weekdays": _weekdays(m[3])} | _monthly((m[1] or "").strip(), m[4]),
)
_phrase(
    rf"(?:on )?the ({_ORDINAL}|last) ({_WEEKDAY})",
    lambda m: {"nth": _whole(m[1]), "weekdays": _weekdays(m[2])},
)
_phrase(
    rf"的?(?:第({_HAN})|最[后後]一)[个個]{_WEEK}({_HAN_WEEKDAY})",
    lambda m: {"nth": _whole(m[1], LAST), "weekdays": _weekdays(m[2])},
)

# Times of day

_PARTS = {
    "凌晨": 4,
    "morning|早[上晨]?|清[早晨]|上午": 9,
    "noon|midday|中午": 12,
    "afternoon|下午": 15,
    "evening|傍晚": 19,
    "night|晚上?|夜[里裡]": 21,
    "[半深]夜": 24,
}
_PART = f"({'|'.join(_PARTS)})"
HOUR = rf"(\d\d?|{'|'.join(word for word, number in _COUNTS.items() if number <= 12 and word[0] not in 'ah' and word != 'other')})"

_ONES = re.split(" ", "one two three four five six seven eight nine")
_TEENS = re.split(" ", "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = ["twenty", "thirty", "forty", "fifty"]
_MINUTE_WORDS = (
    {"oh": 0, "quarter": 15, "half": 30}
    | {word: number for number, word in enumerate(_ONES + _TEENS, 1)}
    | {word: 10 * number for number, word in enumerate(_TENS, 2)}
)
_THEN_ONES = rf"(?:[-\s](?:{'|'.join(_ONES)}))"
MINUTES = rf"(?:oh{_THEN_ONES}|{'|'.join(_TEENS)}|(?:{'|'.join(_TENS)}){_THEN_ONES}?)"
HEDGE = r"(?:about|a?round|approx(?:imately|\.)?|roughly|exactly|precisely|like|maybe|say)"


def _minutes(words: str) -> int:
    return sum(_MINUTE_WORDS.get(word, 0) for word in re.findall(r"\w+", words.lower()))


def _around(word: str) -> Fields:
    return {"around": list(_PARTS.values())[_among(word, list(_PARTS))]}


def _clock(hour: str, minute: float = 0, half: str | None = None, *, padded: bool = False) -> Fields:
    number = _whole(hour)
    if half and 1 <= number <= 12:
        number = number % 12 + 12 * (half.lower() == "p")
    exact = half or not 1 <= number <= 12 or (padded and len(hour) == 2) or hour[0] == "0"
    return {"hour": number, "minute": int(minute), "either_half": not exact, "padded": padded and not half}


def _past_or_to(match: re.Match[str]) -> Fields:
    minutes = _minutes(match[1])
    clock = _clock(match[3], minutes, match[4])
    if match[2].lower() == "past":
        return clock
    before = (clock["hour"] - 1 or 12) if clock["either_half"] else (clock["hour"] - 1) % 24
    return clock | {"hour": before, "minute": 60 - minutes}


_AT = rf"(?:(?:at(?: {HEDGE})?|around|by) |@~)"
_THEN_HALF = r"(?:~([ap])\.?m\.?)?"
_phrase(rf"{_AT}?{HOUR}(?:[:.](\d\d))?~([ap])\.?m\.?", lambda m: _clock(m[1], _number(m[2], 0), m[3]))
_phrase(
    rf"{_AT}?(\d\d?)[:：](\d\d)(?::(\d\d))?",
    lambda m: _clock(m[1], int(m[2]), padded=True) | {"second": _whole(m[3], 0)},
)
_phrase(rf"{_AT}(\d\d?)[.h](\d\d)", lambda m: _clock(m[1], int(m[2]), padded=True))
_phrase(rf"{_AT}{HOUR}|{_AT}?{HOUR} o['’]?clock", lambda m: _clock(m[1] or m[2]))
_phrase(rf"{_AT}(?!\d){HOUR}(?: |-)({MINUTES}){_THEN_HALF}", lambda m: _clock(m[1], _minutes(m[2]), m[3]))
_phrase(rf"{_AT}?(half(?= past)|(?:a )?quarter) (past|to) {HOUR}{_THEN_HALF}", _past_or_to)
_phrase(rf"{_AT}(five|{MINUTES})(?: minutes)? (past|to) {HOUR}{_THEN_HALF}", _past_or_to)
_phrase(rf"{_AT}?(?:12 )?(?:noon|midday)", {"hour": 12})
_phrase(rf"{_AT}?midnight|午夜", {"hour": 24})
_phrase(
    rf"({_HAN})~[点點时時](?:[钟鐘整]|(半)|([一三])刻|({_HAN})分|(\d\d|[二三四五]十[一二三四五六七八九]?|十[一二三四五六七八九]))?",
    lambda m: _clock(m[1], 30 * bool(m[2]) + 15 * _number(m[3], 0) + _number(m[4] or m[5], 0)),
)
_phrase(rf"(?:in the|at) {_PART}", lambda m: _around(m[1]))
_phrase(rf"(?![早晚](?![上晨])){_PART}", lambda m: _around(m[1]), loose=True)
_phrase(rf"(?:this |to(?=night)|今){_PART}", lambda m: _around(m[1]) | {"days_on": 0})
_phrase(rf"明{_PART}", lambda m: _around(m[1]) | {"days_on": 1})
_phrase(rf"(?:every |each |每){_PART}", lambda m: _around(m[1]) | {"unit": "day"})
