"""Finds the date that an English or Chinese sentence speaks of. Small models get such sums wrong."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from remembot.search.terms import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = (
    {"a": 1, "an": 1, "两": 2, "十一": 11, "十二": 12}
    | dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))  # noqa: SIM905
    | dict(zip("一二三四五六七八九十", range(1, 11), strict=True))
)
_DAYS = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1, "today": 0}
_DAYS |= {"tonight": 0, "last night": -1, "大后天": 3, "后天": 2, "明天": 1, "明晚": 1, "今天": 0, "今晚": 0}
_DAYS |= {"昨天": -1, "昨晚": -1, "前天": -2}
_STEPS = {"last": -1, "this": 0, "next": 1, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_STEPS |= {"前": -2, "去": -1, "今": 0, "明": 1, "后": 2}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}

_MONTH, _WEEKDAY = "|".join(_MONTHS), "|".join(_WEEKDAYS)
_COUNT = r"\d{1,3}|" + "|".join(sorted(_COUNTS, key=len, reverse=True))
_RECURRING = re.compile(r"\b(?:every|each|birthday|anniversary)\b|每|生日|纪念日")
_PAST = re.compile(r"\b(?:was|were|went|had|did|got|met|since|last|(?!need)\w{2,}[^e\W]ed)\b|了|过")


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _shifted(today: date, count: int, unit: str) -> str:
    """No more exact than the words are: "next month" names no day."""
    unit = _UNITS.get(unit, unit)
    if unit == "year":
        return str(today.year + count)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
        return f"{year}-{month + 1:02}"
    return str(today + timedelta(days=count * (7 if unit == "week" else 1)))


def _calendar(found: re.Match[str], today: date, past: bool) -> str:
    parts = found.groupdict()
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else _count(parts["month"])
    day = int(parts.get("day") or 0)
    ahead = (month, day or today.day) > (today.month, today.day)
    behind = (month, day or today.day) < (today.month, today.day)
    if parts.get("year"):
        year = int(parts["year"])
    elif parts.get("step"):
        year = today.year + _STEPS[parts["step"]]
    else:
        year = today.year - ahead if past else today.year + behind
    return str(date(year, month, day or 1))[: 10 if day else 7]


def _weekday(found: re.Match[str], today: date, past: bool) -> str:
    step, name = found["step"], found["day"]
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else _COUNTS.get(name, 7) - 1
    days = weekday - today.weekday()
    if step and not step.isascii():  # 下周五 is in next calendar week, where "next Friday" is the coming one
        days += 7 * _STEPS[step]
    elif step == "last" or (past and step != "next"):
        days = -(-days % 7 or 7)
    else:
        days = days % 7 or (0 if step == "this" else 7)
    return _shifted(today, days, "day")


def _distance(found: re.Match[str], today: date, _past: bool) -> str:
    sign = -1 if found["way"] in ("ago", "前") else 1
    return _shifted(today, sign * _count(found["count"]), found["unit"])


def _step(found: re.Match[str], today: date, _past: bool) -> str:
    shifted = _shifted(today, _STEPS[found["step"]], found["unit"])
    return shifted[:7]


_YEAR = r"(?P<year>(?:19|20)\d\d)"
_RULES: list[tuple[str, Callable[[re.Match[str], date, bool], str]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})\b(?:,? {_YEAR})?", _calendar),
    (rf"\b(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?:,? {_YEAR})?", _calendar),
    (rf"\b(?:in|since|until|by|last|next) (?P<month>{_MONTH})\b(?: {_YEAR})?", _calendar),
    (rf"(?:{_YEAR}年|(?P<step>[前去今明后])年)?(?P<month>{_COUNT})月(?:(?P<day>\d\d?)[日号])?", _calendar),
    (rf"\b(?:(?P<step>last|this|next) )?(?P<day>{_WEEKDAY})\b", _weekday),
    (r"(?P<step>下下|[上这本下])?个?(?:周|星期|礼拜)(?P<day>[一二三四五六日天])(?!次)", _weekday),
    (rf"\b(?P<count>{_COUNT}) (?P<unit>day|week|month|year)s? (?P<way>ago|from now)\b", _distance),
    (rf"\b(?P<way>in) (?P<count>{_COUNT}) (?P<unit>day|week|month|year)s?\b", _distance),
    (rf"(?P<count>{_COUNT})个?(?P<unit>天|周|星期|月|年)[以之]?(?P<way>前|后)", _distance),
    ("|".join(_DAYS), lambda found, today, _: _shifted(today, _DAYS[found[0]], "day")),
    (r"\b(?P<step>last|this|next) (?P<unit>week|month|year)\b", _step),
    (r"(?P<step>下下|[上这本下])个?(?P<unit>周|星期|月)", _step),
    (r"(?P<step>[前去今明后])(?P<unit>年)", _step),
    (rf"(?:\b(?:in|since) |(?=\d{{4}}年)){_YEAR}(?!\d)", lambda found, _today, _past: found["year"]),
]


def date_in(sentence: str, today: date) -> str:
    """YYYY, YYYY-MM or YYYY-MM-DD, or "" if it names no single time. `today` is when it was said."""
    text = fold(sentence)
    if _RECURRING.search(text):
        return ""
    for pattern, resolve in _RULES:
        if found := re.search(pattern, text):
            try:
                return resolve(found, today, _PAST.search(text) is not None)
            except ValueError:  # such as 31 February
                return ""
    return ""


def is_date(text: str) -> bool:
    try:
        date.fromisoformat(f"{text}-01-01"[:10])
    except ValueError:
        return False
    return re.fullmatch(r"\d{4}(-\d\d){0,2}", text) is not None
