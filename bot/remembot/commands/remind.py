"""/remind, and the steps by which any reminder is set. What they return is sent only once they have committed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Self

from remembot.base.contract import Button, Reply
from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.commands import confirmations
from remembot.commands.definition import Call, Definition, Errand, LastStep, Slow, button
from remembot.db.pool import Connection
from remembot.models.errors import ModelError
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.people.guard import ensure_unerased
from remembot.people.meter import charged_to
from remembot.reminders import records
from remembot.reminders.interpreting import interpret, wish_in
from remembot.reminders.reading import read_request
from remembot.reminders.records import LONGEST_TEXT, MOST_EACH, Reminder, Wish
from remembot.reminders.telling import local, time_and_repeat
from remembot.reminders.when import FURTHEST_YEARS, SHORTEST_REPEAT_MINUTES, BadTime

_MOST_ROWS = 4
_LIMITS = {
    "most": MOST_EACH,
    "characters": LONGEST_TEXT,
    "minutes": SHORTEST_REPEAT_MINUTES,
    "years": FURTHEST_YEARS,
}


def refusal(say: Words, fault: str) -> str:
    return f"{say('remind.not_set')} {why_not(say, fault)}"


def why_not(say: Words, fault: str) -> str:
    return say(f"remind.fault.{fault}", **_LIMITS)


def knows_zone(asker: Asker, usual_zone: str | None) -> bool:
    """An operator who has named a zone speaks for everyone. The machine's says nothing about anyone."""
    return asker.chose_zone or usual_zone is not None


async def fault_of(
    conn: Connection, asker: Asker, wish: Wish, now: datetime, *, zone_known: bool
) -> str | None:
    """Why it cannot be set, as far as that can be told already."""
    if not wish.text:
        return "no_text"
    if len(wish.text) > LONGEST_TEXT:
        return "too_long"
    try:
        wish.when.timing(now, asker.calendar)
    except BadTime as bad:
        if bad.fault != "past" or zone_known:
            return bad.fault
    return None if await records.room_for(conn, asker.accounts) > 0 else "too_many"


@dataclass(frozen=True)
class Setter:
    """Sets one person's reminders, in the caller's transaction."""

    conn: Connection
    asker: Asker
    audience: Audience
    zone_known: bool

    @classmethod
    def of(cls, call: Call) -> Self:
        return cls(
            call.conn, call.asker, call.audience, knows_zone(call.asker, call.services.settings.timezone)
        )

    async def add(self, request_id: int, wish: Wish, asked_at: datetime) -> Reply:
        if fault := await fault_of(self.conn, self.asker, wish, asked_at, zone_known=self.zone_known):
            return Reply(refusal(Words(self.asker.language), fault))
        return await self.settle(await records.add_draft(self.conn, request_id, wish, asked_at))

    async def settle(self, draft: Reminder) -> Reply:
        """Makes a reminder of a draft, or asks for what it still lacks."""
        assert draft.draft
        conn, asker, say = self.conn, self.asker, Words(self.asker.language)
        if draft.draft.needs_zone and not self.zone_known:
            return (
                self._zone_question()
                if draft.agreed
                else await self._offer(draft, say("remind.offer_untimed", text=inline(draft.text)))
            )
        try:
            timing = draft.draft.timing(draft.asked_at, asker.calendar)
        except BadTime as bad:
            await records.remove(conn, [draft.id])
            return Reply(refusal(say, bad.fault))
        when = self.with_assumed_zone(time_and_repeat(timing.due_at, timing.repeat, asker.calendar))
        if not draft.agreed:
            return await self._offer(draft, say("remind.offer", when=when, text=inline(draft.text)))
        if await records.room_for(conn, asker.accounts) <= 0:
            return Reply(refusal(say, "too_many"))
        if draft.private and not await records.make_private(conn, draft.id):
            again = button(asker, say("remind.button.again"), "reminders", "accept", draft.id)
            return Reply(say("remind.no_private_chat"), [[again]])
        await records.schedule(conn, [(replace(draft, zone=asker.zone), timing)])
        await records.drop_twins(conn, draft.id)
        if draft.private and not self.audience.private:
            return Reply(say("remind.set_unseen", when=when))
        told = "remind.set_in_private" if draft.private and not asker.private else "remind.set"
        buttons = [button(asker, say("reminders.button.cancel"), "reminders", "cancel", draft.id)]
        if not (asker.private or draft.private):
            told = "remind.set_here"
            buttons.append(button(asker, say("reminders.button.private"), "reminders", "private", draft.id))
        return Reply(say(told, when=when, text=inline(draft.text)), [buttons])

    async def settle_those_waiting(self) -> list[Reply]:
        """For when the person has just named their zone."""
        waiting = await records.drafts(self.conn, self.asker, self.audience)
        return [await self.settle(draft) for draft in waiting if draft.agreed]

    def with_assumed_zone(self, when: str) -> str:
        """Their own zone goes unnamed, since it says where they live."""
        return when if self.asker.chose_zone else f"{when} ({inline(self.asker.zone)})"

    def _zone_question(self) -> Reply:
        asker, say = self.asker, Words(self.asker.language)
        guess = say(
            "remind.zone_guess", zone=inline(asker.zone), now=local(datetime.now(UTC), asker.calendar)
        )
        usual = button(asker, say("remind.button.zone", zone=asker.zone), "timezone", asker.zone)
        return Reply(f"{say('remind.which_zone')}\n\n{guess}", [[usual]])

    async def _offer(self, draft: Reminder, question: str) -> Reply:
        asker, say = self.asker, Words(self.asker.language)
        pending = confirmations.Pending("reminders", f"accept {draft.id}", draft.asked_at)
        await confirmations.hold(self.conn, asker, draft.id, pending, confirmations.LASTING)
        answers = {"yes": "accept", "no": "decline"}
        buttons = [
            button(asker, say(f"remind.button.{word}"), "reminders", verb, draft.id)
            for word, verb in answers.items()
        ]
        return Reply(question, [buttons])


def joined(replies: Sequence[Reply]) -> Reply:
    """Two that wait for the same thing ask for it once."""
    rows: dict[tuple[Button, ...], None] = dict.fromkeys(
        tuple(row) for reply in replies for row in reply.buttons
    )
    return Reply("\n\n".join(dict.fromkeys(reply.markdown for reply in replies)), list(rows)[:_MOST_ROWS])


async def remind(call: Call) -> Reply | str | Slow:
    if not call.argument:
        return call.say("remind.usage")
    try:
        when, text, private = read_request(call.argument, call.asker.calendar)
    except BadTime as bad:
        if bad.fault != "unreadable":
            return refusal(call.say, bad.fault)
        if call.services.models.background and not await call.services.limits.exhausted(call.conn):
            return Slow(_interpret)
        return _not_understood(call.say)
    return await Setter.of(call).add(call.request_id, Wish(text, when, private), call.sent_at)


async def _interpret(errand: Errand) -> str | LastStep:
    """For other languages, and for turns of phrase that `reading` does not know."""
    asker, model = errand.asker, errand.services.models.background
    assert model
    with suppress(ModelError, BadTime), charged_to(asker.person_id):
        found = await interpret(model, errand.argument)
        return partial(_add, errand, wish_in(errand.argument, found, errand.sent_at, asker.calendar))
    return _not_understood(Words(asker.language))


async def _add(errand: Errand, wish: Wish, conn: Connection) -> Reply:
    asker = errand.asker
    await ensure_unerased(conn, asker)
    audience = Audience.only(asker) if errand.ephemeral else Audience.of(asker)
    setter = Setter(conn, asker, audience, knows_zone(asker, errand.services.settings.timezone))
    return await setter.add(errand.request_id, wish, errand.sent_at)


def _not_understood(say: Words) -> str:
    return f"{say('remind.not_set')} {say('remind.usage')}"


DEFINITIONS = [
    Definition("remind", remind, argument="when_and_what", argument_required=True, needs_identity=True)
]
