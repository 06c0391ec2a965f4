"""The signs, in the words just after a time, that it goes on in a way that was not understood."""

import re

from remembot.reminders.phrases import HEDGE, HOUR, MINUTES, MONTH, Fields


def _any_of(*sources: str) -> re.Pattern[str]:
    return re.compile(rf"[\s,，]*(?:{'|'.join(sources)})", re.IGNORECASE)


_NUMBER = rf"(?:\d|(?:{HOUR}|{MINUTES}|half|(?:a\s+)?quarter)\b(?!-))"
_ZONE = _any_of(
    r"[(（\[]?(?:in\s+)?(?:utc|gmt|(?:[bceijkmp]|[acew]e|nz)[sd]t|[ce]et|[ecmp]t|msk|(?-i:A[SD]T|WET))\b(?!-[a-z])",
    r"[(\[]?(?:us\s+)?(?:pacific|eastern|central|atlantic|(?-i:Mountain))\b(?!\s+(?-i:[A-Z][a-z]{2}))",
    r"[(\[]?(?:\+\d|(?-i:[A-Z][a-z]+/[A-Z]))",
    r"[(\[]?(?:\w+\s+){1,2}time\s*(?:to\b|[,:)\]])",
    r"[(\[](?-i:[A-Z]\w+(?:\s[A-Z]\w+)?)[)\]]",
    r"(?-i:(?:[A-Z]\w+\s+){1,3}[Tt]ime\b)",
    r"[(（]?(?:北京|香港|台[北湾灣]|日本|[东東]京|[纽紐][约約]|[伦倫]敦|[美欧歐][东東西洲]|.[国國])[时時][间間]",
)
_AFTER_ANY_TIME = _any_of(
    r"(?:and|or|except|but|until|till|every|starting|between|before|after|[ap]\.?m)\b(?!-[a-z])",
    r"(?:each|next|last)\s+(?:\w*day|week|month|year)",
    r"(?:at|on|in|to|past|from|for|[-–])\s*\d",
    r"\d\d?(?:[:：点點]|\s*[ap]m\b)",
    r"[和或到至、]\s*(?:\d|[上下中]午|晚上|.{1,2}[点點])|除了|每",
)
_AFTER_A_DAY_OR_HOUR = _any_of(
    rf"(?:of|in|during)\s+(?:{MONTH}|(?:the|this|next)\s+(?:weekend|month|year))\b(?!['’])",
    r"(?:this|(?:on|at|over)\s+the)\s+weekend\b(?!['’])",
    r"(?<=[周週期拜月年])(?:[初底末]|中(?!午)|[上下]旬)|[农農阴陰][历曆]|早中?晚",
)
_AFTER_A_LENGTH = _any_of(r"from\s+(?:\w+day|tomorrow|tonight|then|next|this|the\s+\d)")
_AFTER_A_WEEKDAY = _any_of(r"\d\d?(?:st|nd|rd|th)\b")
_AFTER_A_BARE_HOUR = _any_of(rf"(?:to|past)\s+{_NUMBER}", rf"{MINUTES}\b", r"(?<=[点點])[\d差过過]")
_AN_HOUR_AFTER_ALL = _any_of(
    rf"(?:(?:at|by|about|around)\s+(?:{HEDGE}\s+)?|[~@]\s*){_NUMBER}",
    r"(?:\d\d?[.h][0-5]\d|[012]\d[0-5]\d|\d\d?(?:h|-?ish))\b",
    rf"{HOUR}\s+{MINUTES}\b|half\s+{_NUMBER}|{_NUMBER}\d?\s+(?:to|past)\s+{_NUMBER}",
    r"(?:in\s+the\s+)?(?:late|early|mid)[\s-]*(?:in\s+the\s+|at\s+)?(?:morning|afternoon|evening|night)",
    r"(?:at|around|by)\s+(?:breakfast|lunch|dinner|dawn|dusk|sun(?:rise|set)|\w+time)\b|(?:lunch|dinner|bed)time\b",
)
# An hour in "tomorrow 9", minutes in "at 9 30", or neither.
_BARE_NUMBER = re.compile(r"\s+\d\d?\s")


def names_a_zone(words: str, end: int, fields: Fields) -> bool:
    return "hour" in fields and _ZONE.match(words, end) is not None


def goes_on(words: str, end: int, fields: Fields) -> bool:
    """What was read up to `end` decides which signs count: "thirty" goes on from "at 8", but not from "at 8pm"."""
    signs = [_AFTER_ANY_TIME]
    if "seconds" not in fields:
        signs.append(_AFTER_A_DAY_OR_HOUR)
        signs += [_BARE_NUMBER] * fields.get("either_half", True)
    if "hour" in fields:
        signs += [_AFTER_A_BARE_HOUR] * (fields.get("either_half", False) and not fields["minute"])
    elif "seconds" not in fields:
        signs.append(_AN_HOUR_AFTER_ALL)
    if fields.keys() & {"seconds", "days", "months"}:
        signs.append(_AFTER_A_LENGTH)
    if "weekdays" in fields and ("hour" not in fields or words[:end].lower().endswith("day")):
        signs.append(_AFTER_A_WEEKDAY)
    return names_a_zone(words, end, fields) or any(sign.match(words, end) for sign in signs)
