"""The words for dates, in the languages that the bot meets most, and what they name before any arithmetic."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from remembot.base.zones import Calendar
from remembot.search.spelling import fold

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
    "monday lunes lundi montag segunda-feira lunedi понедельник 周一 星期一 礼拜一 月曜",
    "tuesday martes mardi dienstag terca-feira martedi вторник 周二 星期二 礼拜二 火曜",
    "wednesday miercoles mercredi mittwoch quarta-feira mercoledi среду 周三 星期三 礼拜三 水曜",
    "thursday jueves jeudi donnerstag quinta-feira giovedi четверг 周四 星期四 礼拜四 木曜",
    "friday viernes vendredi freitag sexta-feira venerdi пятницу 周五 星期五 礼拜五 金曜",
    "saturday sabado samedi samstag sabato субботу 周六 星期六 礼拜六 土曜",
    "sunday domingo dimanche sonntag domenica воскресенье 周[天日] 星期[天日] 礼拜[天日] 日曜",
]
# A unit, how many of them from now, and the ways to say so. The first to match holds.
_NAMED_SHIFTS = """
    day   -2 day_before_yesterday anteayer avant-hier vorgestern anteontem позавчера 前天 一昨日 그저께
    day   -1 yesterday last_night ayer anoche gestern ontem ieri вчера 昨[天晚日夜] 어제
    day    3 大后天
    day    2 day_after_tomorrow pasado_manana apres-demain ubermorgen depois_de_amanha dopodomani послезавтра 后天 明後日 모레
    day    1 tomorrow (?<!la_)(?<!esta_)manana demain (?<!guten_)(?<!am_)(?<!heute_)morgen amanha domani завтра 明[天晚日] 내일
    day    0 today tonight this_morning hoy aujourd'hui heute hoje oggi сегодня 今[天早晚日] 오늘
    week  -1 last_week(?:end)? semana_pas?sada semaine_derniere letzten?_woche settimana_scorsa прошлой_неделе 上个?(?:周|星期|礼拜) 先週 지난_?주
    week   0 this_week esta_semana cette_semaine diese_woche этой_неделе [这本]个?(?:周|星期|礼拜) 今週 이번_?주
    week   2 下下个?(?:周|星期|礼拜)
    week   1 next_week proxima_semana semana_que_v(?:iene|em) semaine_prochaine nachsten?_woche следующей_неделе 下个?(?:周|星期|礼拜) 来週 다음_?주
    month -1 last_month mes_pas?sado mois_dernier letzten_monat mese_scorso прошлом_месяце 上个?月 先月 지난_?달
    month  0 this_month este_mes ce_mois diesen_monat этом_месяце 这个?月 本月 今月 이번_?달
    month  2 下下个?月
    month  1 next_month proximo_mes mes_que_v(?:iene|em) mois_prochain nachsten_monat следующем_месяце 下个?月 来月 다음_?달
    year  -2 (?<![0-9年])前年
    year  -1 last_year ano_pas?sado annee_derniere letztes_jahr anno_scorso прошлом_году 去年 昨年 작년
    year   0 this_year este_ano cette_annee dieses_jahr этом_году 今年 올해
    year   1 next_year proximo_ano ano_que_v(?:iene|em) annee_prochaine nachstes_jahr следующем_году 明年 来年 내년
    year   2 后年
"""
_UNITS = {
    "day": "days? dias? jours? tag(?:en)? дн(?:я|ей) день 天 日",
    "week": "weeks? semanas? semaines? wochen? недел[юиь] 周 个?星期 个?礼拜",
    "month": "months? mes(?:es)? mois monat(?:en)? месяц(?:а|ев)? 个月",
    "year": "years? anos? ans? jahr(?:en)? года? лет 年",
}
_NUMBERS = {"an": 1, "a": 1, "十一": 11, "十二": 12, "couple of": 2, "few": 3, "两": 2, "几": 3} | {
    word: number
    for words in (
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
        "一二三四五六七八九十",
    )
    for number, word in enumerate(words, 1)
}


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
_PREPOSITION = r"(?:in|of|during|since|until|by|next|last|early|late|mid|en|em|im|в)[ -]"
_BEFORE_A_DAY = _either([*_WEEKDAYS, "on by until since due el le am em dia il до 在 于 是"]) + ",?"
_CALENDAR = [
    _whole(rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"),
    _whole(rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}"),
    _whole(rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}"),
    _whole(r"(?<![\d/])(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)(?!/)"),
    # With no year and no such word before it, it is more often a fraction or a score.
    _whole(rf"{_BEFORE_A_DAY} ?(?P<first>\d\d?)/(?P<second>\d\d?)(?!/)"),
    re.compile(rf"(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?"),
    _whole(rf"{_DAY} ?(?:of |de )?{_MONTH}{_THEN_YEAR}?"),
    _whole(rf"{_MONTH}\.? {_DAY}{_THEN_YEAR}?"),
    _whole(rf"{_MONTH}{_THEN_YEAR}"),
    _whole(_PREPOSITION + _MONTH),  # by itself, "may" or "march" is seldom a month
    _whole(rf"{_PREPOSITION}{_YEAR}"),
    re.compile(rf"{_YEAR} ?[年년]"),
]
_ASKS_WHEN = _whole(
    _either(
        [
            "when how_long (?:what|which)_(?:year|month|day|date) cuando quand wann quando когда 什么时候 哪[天年] いつ 언제"
        ]
    )
)
_AMOUNT = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)}) ?({_either(_UNITS.values())})"
_DISTANCES = [
    (-1, re.compile(rf"(?<![a-z0-9]){_AMOUNT} ?(?:ago|назад|[以之]?前)")),
    (-1, _whole(rf"(?:hace|ha|il y a|vor) {_AMOUNT}")),
    (1, re.compile(rf"(?<![a-z0-9]){_AMOUNT} ?(?:from now|[以之]?后)")),
    (1, _whole(rf"(?:in|dentro de|dans|daqui a|через) {_AMOUNT}")),
]
_SHIFTS = [
    (unit, int(count), _whole(_either(phrases)))
    for unit, count, *phrases in map(str.split, _NAMED_SHIFTS.strip().splitlines())
]
_WEEKDAY = _whole(rf"(?:(?P<step>last|this|next) )?(?P<day>{_either(_WEEKDAYS)})(?!次)")
_HAN_NUMBER = re.compile("([二三]?十)?([一二三四五六七八九])?(?<=[一二三四五六七八九十])(?=[月日号天])")


class CalendarDate(NamedTuple):
    """As far as it was given."""

    year: int | None
    month: int | None
    day: int | None


class Shift(NamedTuple):
    unit: str
    steps: int
    counted: bool
    """As in "two weeks ago", unlike "last week"."""


class DateWords:
    def __init__(self, text: str) -> None:
        self.text = _HAN_NUMBER.sub(_in_digits, fold(text))

    def calendar_dates(self, calendar: Calendar) -> Iterator[CalendarDate]:
        """The likeliest reading first. Some may be in no calendar."""
        for pattern in _CALENDAR:
            if match := pattern.search(self.text):
                year, month, day = map(match.groupdict().get, ("year", "month", "day"))
                if "first" in pattern.groupindex:
                    day, month = match["first"], match["second"]
                    if int(month) > 12 or (int(day) <= 12 and calendar.month_first):
                        day, month = month, day
                number = month and (int(month) if month.isdigit() else _position(month, _MONTHS) + 1)
                yield CalendarDate(
                    int(f"20{year}"[-4:]) if year else None, number or None, int(day) if day else None
                )

    def shift(self) -> Shift | None:
        for sign, pattern in _DISTANCES:
            if match := pattern.search(self.text):
                unit = list(_UNITS)[_position(match[2], _UNITS.values())]
                return Shift(unit, sign * (_NUMBERS.get(match[1]) or int(match[1])), counted=True)
        return next(
            (Shift(unit, count, False) for unit, count, pattern in _SHIFTS if pattern.search(self.text)), None
        )

    def weekday(self) -> tuple[int, str | None] | None:
        """From 0 for Monday, with any "last", "this" or "next"."""
        match = _WEEKDAY.search(self.text)
        return match and (_position(match["day"], _WEEKDAYS), match["step"])

    def weekdays(self) -> set[int]:
        return {_position(match["day"], _WEEKDAYS) for match in _WEEKDAY.finditer(self.text)}

    @property
    def asks_when(self) -> bool:
        return _ASKS_WHEN.search(self.text) is not None


def _in_digits(number: re.Match[str]) -> str:
    tens = number[1] and _NUMBERS.get(number[1][:-1], 1)
    return str(10 * (tens or 0) + _NUMBERS.get(number[2], 0)) if number[0] else ""


def _position(word: str, lists: Iterable[str]) -> int:
    return next(n for n, phrases in enumerate(lists) if re.fullmatch(_either([phrases]), word))
