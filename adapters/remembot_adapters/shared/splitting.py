"""Fitting text to a chat window: where to cut it."""

import re
from bisect import bisect_right
from collections.abc import Callable

import regex

Measure = Callable[[str], int]
"""A platform's idea of length. It must count every code point as at least one."""

_BREAKS = [
    re.compile(r"\n[ \t]*\n"),
    re.compile(r"\n"),
    re.compile(r"[.!?…][\"'”’)\]]* +|[。！？][”’」』）]*"),
    re.compile(r"[ \t]+|[，、；]"),
]
_GRAPHEME = regex.compile(r"\X")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int, measure: Measure = len) -> int:
    """Where the first part of `text` should end: an index, above zero unless the text is empty.

    Takes the last paragraph, line, sentence or word break, in that order of preference, that leaves the part
    at least half full. Only a grapheme longer than `limit` is ever broken.
    """
    ends = range(1, min(len(text), limit) + 1)
    fits = bisect_right(ends, limit, key=lambda end: measure(text[:end]))
    if fits == len(text):
        return fits
    whole = {match.end() for match in _GRAPHEME.finditer(text, 0, fits + 1)} - {fits + 1}
    for pattern in _BREAKS:
        breaks = [match.end() for match in pattern.finditer(text, fits // 2, fits) if match.end() in whole]
        if breaks:
            return breaks[-1]
    return max(whole, default=max(fits, 1))


def split(text: str, limit: int, measure: Measure = len) -> list[str]:
    """Parts that join up to exactly `text`, so one may be all white space."""
    parts = []
    start = 0
    while start < len(text):
        end = start + cut(text[start : start + limit + 1], limit, measure)
        parts.append(text[start:end])
        start = end
    return parts
