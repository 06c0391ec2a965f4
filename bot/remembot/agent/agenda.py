"""The asker's own reminders, as the model is shown them."""

from collections.abc import Sequence
from itertools import accumulate

from remembot.base.text import estimate_tokens, quote, shorten
from remembot.base.zones import Calendar
from remembot.reminders.records import Reminder
from remembot.reminders.telling import when_it_comes

_CHARACTERS = 120


def fitting(reminders: Sequence[Reminder], tokens: int) -> list[Reminder]:
    sizes = accumulate(estimate_tokens(_line(each, "UTC")) for each in reminders)
    return [each for each, size in zip(reminders, sizes, strict=True) if size <= tokens]


def agenda(reminders: Sequence[Reminder], name: str, zone: str, *, more: bool) -> str:
    lines = [f"The reminders that {name} already has:", *(_line(each, zone) for each in reminders)]
    return "\n".join(lines + ["There are later ones too, which /reminders lists."] * more)


def _line(reminder: Reminder, zone: str) -> str:
    return f"#{reminder.id} {when_it_comes(reminder, Calendar(zone, 'en-GB'))}: {quote(shorten(reminder.text, _CHARACTERS))}"
