"""/reminders, the buttons on a reminder, and the message that a reminder arrives as."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import timedelta

from remembot.base.contract import Button, Chat, Reply
from remembot.base.text import as_number, inline
from remembot.commands import confirmations
from remembot.commands.definition import Call, Definition, Who, button
from remembot.commands.remind import Setter, why_not
from remembot.db.pool import fetch_value
from remembot.jobs import requests
from remembot.reminders import records
from remembot.reminders.reading import read_when
from remembot.reminders.records import LONGEST_TEXT, Reminder
from remembot.reminders.telling import local, time_and_repeat, when_it_comes
from remembot.reminders.timing import Timing
from remembot.reminders.when import BadTime

_PAGE, _ROW = 10, 5
_LATE = timedelta(minutes=1)
_SNOOZES = {"10m": timedelta(minutes=10), "1h": timedelta(hours=1), "1d": timedelta(days=1)}
_ORDER = re.compile(r"(?P<verb>[a-z]*)\s*#?(?P<number>[0-9]+)(?:\s+(?P<rest>.*))?", re.IGNORECASE | re.DOTALL)


async def reminders(call: Call) -> Reply | str:
    if not call.argument:
        return await _list(call, 1)
    if call.argument.lower().split() == ["cancel", "all"]:
        count = len(await records.pending(call.conn, call.audience))
        question = call.say("reminders.cancel_all", count=count)
        return await confirmations.ask(call, "reminders", question) if count else await _list(call, 1)
    if not (order := _ORDER.fullmatch(call.argument)):
        return call.say("reminders.usage")
    verb, number = order["verb"].lower(), as_number(order["number"]) or 0
    if verb == "page":
        return await _list(call, number)
    if verb in ("accept", "decline"):
        return await _answer_offer(call, number, agreed=verb == "accept")
    if verb not in _ACTIONS:
        return call.say("reminders.usage")
    if not (reminder := await _find(call, number)):
        return call.say("reminders.gone")
    return await _ACTIONS[verb](call, reminder, order["rest"] or "")


async def _confirmed(call: Call) -> Reply | str:
    if call.argument.lower().split() != ["cancel", "all"]:
        return await reminders(call)
    ids = [each.id for each in await records.pending(call.conn, call.audience)]
    await records.remove(call.conn, ids)
    return call.say("reminders.cancelled_all", count=len(ids))


async def _propose(call: Call) -> Reply | str:
    """The model's `cancel NUMBER` or `move NUMBER WHEN`."""
    order = _ORDER.fullmatch(call.argument)
    if not order or not (reminder := await _find(call, int(order["number"]))) or not reminder.rings_at:
        return call.say("reminders.gone")
    if order["verb"] == "cancel":
        question = call.say("reminders.cancel_proposal", reminder=_line(call, reminder))
    elif isinstance(timing := _moved(call, reminder, order["rest"]), str):
        return timing
    else:
        when = Setter.of(call).with_assumed_zone(
            time_and_repeat(timing.due_at, timing.repeat, call.asker.calendar)
        )
        question = call.say("reminders.move_proposal", when=when, text=inline(reminder.text))
    return await confirmations.ask(call, "reminders", question)


async def _find(call: Call, id: int) -> Reminder | None:
    return next(
        (each for each in await records.readable(call.conn, call.audience, [id]) if not each.draft), None
    )


def _line(call: Call, reminder: Reminder, characters: int = LONGEST_TEXT) -> str:
    when = Setter.of(call).with_assumed_zone(when_it_comes(reminder, call.asker.calendar))
    return call.say("reminders.line", when=when, text=inline(reminder.text, characters))


def _button(call: Call, label: str, *arguments: object) -> Button:
    return button(call.asker, call.say(f"reminders.button.{label}"), "reminders", *arguments)


async def _list(call: Call, page: int) -> Reply | str:
    say = call.say
    if not (pending := await records.pending(call.conn, call.audience)):
        return call.pointing_to_private(say("reminders.none"))
    pages = (len(pending) - 1) // _PAGE + 1
    page = min(max(page, 1), pages)
    shown = pending[(page - 1) * _PAGE : page * _PAGE]
    lines = [f"- **#{each.id}** {_line(call, each, 100)}" for each in shown]
    numbers = [button(call.asker, f"#{each.id}", "reminders", each.id) for each in shown]
    turns = [
        button(call.asker, say(f"memories.{label}"), "reminders", "page", to)
        for label, to in (("previous", page - 1), ("next", page + 1))
        if 1 <= to <= pages
    ]
    footer = " ".join(
        [say("memories.page", page=page, pages=pages)] * (pages > 1) + [say("reminders.choose")]
    )
    markdown = "\n\n".join([say("reminders.heading", count=len(pending)), "\n".join(lines), footer])
    rows = [numbers[:_ROW], numbers[_ROW:], turns]
    return Reply(call.pointing_to_private(markdown), [row for row in rows if row])


async def _show(call: Call, reminder: Reminder, _: str) -> Reply | str:
    if not reminder.rings_at:
        return call.say("reminders.gone")
    buttons = [_button(call, "cancel", "cancel", reminder.id)]
    paragraphs = [_line(call, reminder), call.say("reminders.change_how", id=reminder.id)]
    if not await fetch_value(call.conn, "select private from chats where id = %s", [reminder.chat_id]):
        paragraphs.insert(1, call.say("reminders.in_a_group"))
        buttons.append(_button(call, "private", "private", reminder.id))
    back = button(call.asker, call.say("memories.back"), "reminders", "page", 1)
    return Reply("\n\n".join(paragraphs), [[*buttons, back]])


async def _changed(call: Call, reminder: Reminder) -> str:
    now = await _find(call, reminder.id)
    assert now
    return call.say("reminders.changed", reminder=_line(call, now))


async def _cancel(call: Call, reminder: Reminder, _: str) -> str:
    await records.remove(call.conn, [reminder.id])
    return call.say("reminders.cancelled", text=inline(reminder.text))


async def _move(call: Call, reminder: Reminder, words: str) -> str:
    if isinstance(timing := _moved(call, reminder, words), str):
        return timing
    await records.schedule(call.conn, [(reminder, timing)])
    await records.snooze(call.conn, [reminder.id], None)
    return await _changed(call, reminder)


def _moved(call: Call, reminder: Reminder, words: str) -> Timing | str:
    """Or why not."""
    try:
        when = read_when(words, call.asker.calendar)
        if when.needs_zone and not Setter.of(call).zone_known:
            return f"{call.say('reminders.unchanged')} {call.say('timezone.how')}"
        return when.instead_of(reminder.timing, call.sent_at, call.asker.calendar)
    except BadTime as bad:
        return f"{call.say('reminders.unchanged')} {why_not(call.say, bad.fault)}"


async def _reword(call: Call, reminder: Reminder, text: str) -> str:
    if not reminder.rings_at:
        return call.say("reminders.gone")
    if not 0 < len(text) <= LONGEST_TEXT:
        return f"{call.say('reminders.unchanged')} {why_not(call.say, 'too_long' if text else 'no_text')}"
    await records.reword(call.conn, reminder.id, text)
    return await _changed(call, reminder)


async def _make_private(call: Call, reminder: Reminder, _: str) -> Reply | str:
    if not reminder.rings_at:
        return call.say("reminders.gone")
    if not await records.make_private(call.conn, reminder.id):
        again = button(call.asker, call.say("remind.button.again"), "reminders", "private", reminder.id)
        return Reply(call.say("reminders.no_private_chat"), [[again]])
    when = Setter.of(call).with_assumed_zone(when_it_comes(reminder, call.asker.calendar))
    return call.say("remind.set_unseen", when=when)


async def _done(call: Call, reminder: Reminder, _: str) -> str:
    done = call.say("reminders.done", text=inline(reminder.text, LONGEST_TEXT))
    if not reminder.timing:
        await records.remove(call.conn, [reminder.id])
        return done
    await records.snooze(call.conn, [reminder.id], None)
    return f"{done}\n\n{_next_time(call, reminder.timing)}"


def _next_time(call: Call, timing: Timing) -> str:
    return call.say(
        "reminders.next", when=Setter.of(call).with_assumed_zone(local(timing.due_at, call.asker.calendar))
    )


async def _snooze(call: Call, reminder: Reminder, length: str) -> str:
    if length not in _SNOOZES:
        return call.say("reminders.usage")
    if not reminder.rings_at and await records.room_for(call.conn, call.asker.accounts) <= 0:
        return why_not(call.say, "too_many")
    until = call.sent_at + _SNOOZES[length]
    await records.snooze(call.conn, [reminder.id], until)
    when = Setter.of(call).with_assumed_zone(local(until, call.asker.calendar))
    return call.say("reminders.snoozed", when=when, text=inline(reminder.text, LONGEST_TEXT))


_ACTIONS: dict[str, Callable[[Call, Reminder, str], Awaitable[Reply | str]]] = {
    "": _show,
    "cancel": _cancel,
    "move": _move,
    "reword": _reword,
    "private": _make_private,
    "done": _done,
    "snooze": _snooze,
}


async def _answer_offer(call: Call, id: int, *, agreed: bool) -> Reply | str:
    conn, asker = call.conn, call.asker
    await confirmations.take(conn, asker.person_id, asker.chat_id, id)
    if not (draft := next((d for d in await records.drafts(conn, asker, call.audience) if d.id == id), None)):
        return call.say("reminders.lapsed")
    if not agreed:
        await records.remove(conn, [id])
        return call.say("remind.not_set")
    await records.agree(conn, id)
    return await Setter.of(call).settle(replace(draft, agreed=True))


async def _arrive(call: Call) -> Reply | None:
    """Run for each attempt at delivery, so that it knows whether it is late. `sent_at` is when it was due."""
    conn, asker, say = call.conn, call.asker, call.say
    own = "r.id = (select reminder_id from requests where id = %(request)s)"
    found = await records.select(conn, own, {"request": call.request_id})
    place = Chat(asker.chat_key, asker.private, asker.parent, asker.server)
    if not (found and await call.services.access.allows(conn, asker.person_key, place)):
        await requests.complete(conn, call.request_id, ())
        return None
    (reminder,) = found
    paragraphs = [say("reminders.arrives", text=inline(reminder.text, LONGEST_TEXT))]
    if await fetch_value(conn, "select now()") - call.sent_at >= _LATE:
        due = Setter.of(call).with_assumed_zone(local(call.sent_at, asker.calendar))
        paragraphs.append(say("reminders.late", when=due))
    ends = [_button(call, "done", "done", reminder.id)]
    if reminder.timing and reminder.timing.repeat:
        ends.append(_button(call, "stop", "cancel", reminder.id))
    snoozes = [_button(call, length, "snooze", reminder.id, length) for length in _SNOOZES]
    return Reply("\n\n".join(paragraphs), [ends, snoozes])


DEFINITIONS = [
    Definition(
        "reminders",
        reminders,
        Who.ANYONE_KNOWN,
        argument="change",
        needs_identity=True,
        confirmed=_confirmed,
        propose=_propose,
    ),
    Definition(requests.REMINDER_DUE, _arrive, listed=False),
]
