"""Numbers and times, as people read them."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from remembot.base.condition import sentence


def number(value: float) -> str:
    return f"{value:,.0f}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def size(value: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if value < 1000 or unit == "GB":
            break
        value /= 1024
    return f"{value:,.{1 if value < 100 and unit != 'B' else 0}f} {unit}"


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:.1f} s"


def percent(share: float) -> str:
    return f"{share:.0%}"


def age(moment: datetime) -> str:
    return _span((datetime.now(UTC) - moment).total_seconds())


def due(moment: datetime) -> str:
    left = (moment - datetime.now(UTC)).total_seconds()
    return f"in {_span(left)}" if left >= 1 else "now"


def _span(length: float) -> str:
    for unit, each in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if length >= each:
            return counted(round(length / each), unit)
    return counted(max(round(length), 0), "second")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (number, counted, size, age, due, sentence)
}
