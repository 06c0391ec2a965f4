"""The stretch of time that a question speaks of, and the words by which a message dates its news."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from remembot.search.terms import fold, index_terms

_MONTHS = [
    "january jan enero janvier januar janeiro gennaio январ[ьяе]",
    "february feb febrero fevrier februar fevereiro febbraio феврал[ьяе]",
    "march mar marzo mars marz marco март[ае]?",
    "april apr abril avril aprile апрел[ьяе]",
    "may mayo mai maio maggio ма[йяе]",
    "june jun junio juin juni junho giugno июн[ьяе]",
    "july jul julio juillet juli julho luglio июл[ьяе]",
    "august aug agosto aout август[ае]?",
    "september sept? septiembre septembre setembro settembre сентябр[ьяе]",
    "october oct octubre octobre oktober outubro ottobre октябр[ьяе]",
    "november nov noviembre novembre novembro ноябр[ьяе]",
    "december dec diciembre decembre dezember dezembro dicembre декабр[ьяе]",
]
_WEEKDAYS = [
    "monday lunes lundi montag segunda-feira lunedi понедельник 周一 星期一 月曜",
    "tuesday martes mardi dienstag terca-feira martedi вторник 周二 星期二 火曜",
    "wednesday miercoles mercredi mittwoch quarta-feira mercoledi среду 周三 星期三 水曜",
    "thursday jueves jeudi donnerstag quinta-feira giovedi четверг 周四 星期四 木曜",
    "friday viernes vendredi freitag sexta-feira venerdi пятницу 周五 星期五 金曜",
    "saturday sabado samedi samstag sabato субботу 周六 星期六 土曜",
    "sunday domingo dimanche sonntag domenica воскресенье 周日 星期[天日] 日曜",
]
# A unit, how many of them ago, and the ways to say so. The first to match holds.
_RELATIVE = [
    ("day", 2, "day_before_yesterday anteayer avant-hier vorgestern anteontem позавчера 前天 一昨日 그저께"),
    ("day", 1, "yesterday last_night ayer anoche gestern ontem ieri вчера 昨[天晚日夜] 어제"),
    ("day", 0, "today this_morning hoy aujourd'hui heute hoje oggi сегодня 今[天早日] 오늘"),
    ("week", 1, "last_week(?:end)? semana_pas?sada semaine_derniere letzten?_woche settimana_scorsa"),
    ("week", 1, "прошлой_неделе 上个?(?:周|星期|礼拜) 先週 지난_?주"),
    (
        "week",
        0,
        "this_week esta_semana cette_semaine diese_woche этой_неделе [这本]个?(?:周|星期) 今週 이번_?주",
    ),
    (
        "month",
        1,
        "last_month mes_pas?sado mois_dernier letzten_monat mese_scorso прошлом_месяце 上个?月 先月 지난_?달",
    ),
    ("month", 0, "this_month este_mes ce_mois diesen_monat этом_месяце 这个月 本月 今月 이번_?달"),
    ("year", 1, "last_year ano_pas?sado annee_derniere letztes_jahr anno_scorso прошлом_году 去年 昨年 작년"),
    ("year", 0, "this_year este_ano cette_annee dieses_jahr этом_году 今年 올해"),
]
_UNITS = {
    "day": "days? dias? jours? tag(?:en)? дн(?:я|ей) день 天 日",
    "week": "weeks? semanas? semaines? wochen? недел[юиь] 周 个?星期",
    "month": "months? mes(?:es)? mois monat(?:en)? месяц(?:а|ев)? 个月",
    "year": "years? anos? ans? jahr(?:en)? года? лет 年",
}
_NUMBERS = {"a": 1, "couple of": 2, "few": 3, "两": 2, "几": 3} | {
    word: number
    for words in (
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
        "一二三四五六七八九十",
    )
    for number, word in enumerate(words, 1)
}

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
        for word in [
            "昨天",
            "今天",
            "明天",
            "上周",
            "下周",
            "周末",
            "去年",
            "最近",
            "昨日",
            "先週",
            "어제",
            "오늘",
        ]
    ]
)


def _either(phrases: Iterable[str]) -> str:
    """A pattern for phrases parted by spaces, with `_` for a space inside one."""
    return "(?:" + "|".join(fold(" ".join(phrases)).split()).replace("_", " ") + ")"


def _whole(pattern: str) -> re.Pattern[str]:
    """Whole words, in the scripts that part them."""
    inside_a_word = "(?<=[a-zа-я0-9])[a-zа-я0-9]"
    return re.compile(rf"(?!{inside_a_word})(?:{pattern})(?!{inside_a_word})")


_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?P<month>{_either(_MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_THEN_YEAR = rf"(?:\.?,? ?(?:of |de )?{_YEAR})"
_PREPOSITION = r"(?:in|of|during|last|early|late|mid|en|em|im|в)[ -]"
_CALENDAR = [
    _whole(rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"),
    _whole(rf"(?P<day>\d\d?)[/.](?P<month>\d\d?)[/.]{_YEAR}"),
    _whole(rf"(?P<month>\d\d?)/(?P<day>\d\d?)/{_YEAR}"),
    re.compile(rf"(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?"),
    _whole(rf"{_DAY} ?(?:of |de )?{_MONTH}{_THEN_YEAR}?"),
    _whole(rf"{_MONTH}\.? {_DAY}{_THEN_YEAR}?"),
    _whole(rf"{_MONTH}{_THEN_YEAR}"),
    _whole(_PREPOSITION + _MONTH),  # by itself, "may" or "march" is seldom a month
    _whole(rf"{_PREPOSITION}{_YEAR}"),
    re.compile(rf"{_YEAR} ?[年년]"),
]
_AMOUNT = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)}) ?({_either(_UNITS.values())})"
_AGO = [
    re.compile(rf"(?<![a-z0-9]){_AMOUNT} ?(?:ago|назад|[以之]?前)"),
    _whole(rf"(?:hace|ha|il y a|vor) {_AMOUNT}"),
]
_NAMED = [(unit, back, _whole(_either([phrases]))) for unit, back, phrases in _RELATIVE]
_WEEKDAY = _whole(_either(_WEEKDAYS))
_HAN_NUMBER = re.compile("([二三]?十)?([一二三四五六七八九])?(?<=[一二三四五六七八九十])(?=[月日号天])")
_ASKS_WHEN = _whole(
    _either(
        [
            "when how_long (?:what|which)_(?:year|month|day|date) cuando quand wann quando когда 什么时候 哪[天年] いつ 언제"
        ]
    )
)
_CHARACTERS_READ = 400


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime


def period_in(question: str, now: datetime, last_said: datetime) -> Period | None:
    """In UTC. "Yesterday" counts from `now`; "in May" is the latest May up to the chat's last message."""
    text = _HAN_NUMBER.sub(_in_digits, _folded(question))
    relative = next(_relative(text, now), None)
    # "Last year in May"
    until = min(last_said, relative.end - timedelta(days=1)) if relative else last_said
    return next(_calendar(text, until), relative)


def asks_when(question: str) -> bool:
    return _ASKS_WHEN.search(_folded(question)) is not None


def _folded(question: str) -> str:
    """Beside a long paste, the question is at one end."""
    half = _CHARACTERS_READ // 2
    return fold(question if len(question) <= _CHARACTERS_READ else f"{question[:half]} {question[-half:]}")


def _in_digits(number: re.Match[str]) -> str:
    tens = number[1] and _NUMBERS.get(number[1][:-1], 1)
    return str(10 * (tens or 0) + _NUMBERS.get(number[2], 0)) if number[0] else ""


def _calendar(text: str, until: datetime) -> Iterator[Period]:
    for pattern in _CALENDAR:
        if not (match := pattern.search(text)):
            continue
        year, month, day = map(match.groupdict().get, ("year", "month", "day"))
        unit = "day" if day else "month" if month else "year"
        number = 1 if not month else int(month) if month.isdigit() else _position(month, _MONTHS) + 1
        for candidate in [int(year)] if year else [until.year, until.year - 1]:
            with suppress(ValueError):  # no such date
                start = datetime(candidate, number, int(day or 1), tzinfo=UTC)
                if year or start <= until:
                    yield _unit_around(start, unit, 0)


def _relative(text: str, now: datetime) -> Iterator[Period]:
    for pattern in _AGO:
        if match := pattern.search(text):
            unit = list(_UNITS)[_position(match[2], _UNITS.values())]
            yield _unit_around(now, unit, _NUMBERS.get(match[1]) or int(match[1]))
    named = next(
        (_unit_around(now, unit, back) for unit, back, pattern in _NAMED if pattern.search(text)), None
    )
    if match := _WEEKDAY.search(text):
        weekday = _position(match[0], _WEEKDAYS)
        if not named:
            yield _unit_around(now, "day", (now.weekday() - weekday) % 7 or 7)
        elif named.end - named.start == timedelta(weeks=1):
            yield _unit_around(named.start, "day", -weekday)
    if named:
        yield named


def _position(word: str, lists: Iterable[str]) -> int:
    return next(n for n, phrases in enumerate(lists) if re.fullmatch(_either([phrases]), word))


def _unit_around(moment: datetime, unit: str, back: int) -> Period:
    """The calendar day, week, month or year that is `back` of them before the one holding `moment`."""
    if unit in ("day", "week"):
        length = timedelta(days=1 if unit == "day" else 7)
        day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        start = day - timedelta(days=0 if unit == "day" else day.weekday()) - back * length
        return Period(start, start + length)
    months = 1 if unit == "month" else 12
    first = ((moment.year * 12 + moment.month - 1) // months - back) * months
    return Period(*(datetime(n // 12, n % 12 + 1, 1, tzinfo=UTC) for n in (first, first + months)))
