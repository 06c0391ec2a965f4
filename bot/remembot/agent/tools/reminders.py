"""Tools to set a reminder, and to propose moving or cancelling one."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from remembot.agent.state import Effects, Evidence, Turn
from remembot.agent.tools.toolbox import Arguments, ShortText, Tool
from remembot.base.contract import Command
from remembot.base.wording import Words
from remembot.commands.remind import fault_of, knows_zone, why_not
from remembot.db.pool import Pool
from remembot.reminders.cross_check import at_odds
from remembot.reminders.interpreting import in_their_words
from remembot.reminders.reading import read_when
from remembot.reminders.records import Wish
from remembot.reminders.when import BadTime, When
from remembot.search.terms import distinctive_words

# Patterns and not examples, which a small model would copy.
_REWRITE = (
    'Call again with `when` in English, like "in N minutes", "tomorrow at HH:MM", "DAYNAME at HH:MM", "D MONTH at HH:MM", '
    '"every N weeks on DAYNAME at HH:MM" or "every month on the last day at HH:MM". Several times of day take a call each.'
)
_AT_ODDS = (
    "Their message does not name that time. Call again with theirs, or repeat this call if you are sure."
)


class _Set(Arguments):
    """Set a reminder when they ask for one. Without this call, none will come."""

    text: ShortText = Field(description="What to remind them of, copied from their message")
    when: ShortText = Field(
        description='Their words for the time, in English: "in N minutes", "tomorrow at HH:MM", "every DAYNAME at HH:MM"'
    )


class _SetInAGroup(_Set):
    __doc__ = _Set.__doc__

    private: bool = Field(False, description="True if they want it in private")


class _SetOrOffer(_Set):
    __doc__ = _Set.__doc__

    offer: bool = Field(False, description="True to merely offer one, for a dated plan that they mention")


class _Change(Arguments):
    """Move or cancel one of their reminders, when they ask."""

    number: int
    when: ShortText = Field(description='The new time in English, or "cancel"')


class ReminderTools:
    def __init__(
        self, pool: Pool, usual_zone: str | None, turn: Turn, evidence: Evidence, effects: Effects
    ) -> None:
        self._pool = pool
        self._zone_known = knows_zone(turn.asker, usual_zone)
        self._turn = turn
        self._evidence = evidence
        self._effects = effects
        self._questioned: set[When] = set()

    @property
    def tools(self) -> list[Tool[Any]]:
        asker = self._turn.asker
        setting: Tool[Any] = Tool("set_reminder", _SetOrOffer if asker.private else _SetInAGroup, self._set)
        changing: Tool[Any] = Tool("change_reminder", _Change, self._change)
        return [setting] * (not asker.anonymous) + [changing] * bool(self._evidence.reminders)

    async def _set(self, given: _Set, _room: int) -> str:
        offer, private = getattr(given, "offer", False), getattr(given, "private", False)
        turn, calendar = self._turn, self._turn.asker.calendar
        try:
            wish = Wish(given.text, read_when(given.when, calendar), private)
        except BadTime as bad:
            return self._refuse(given.text, bad.fault, offer=offer)
        doubtful = not offer and at_odds(wish, turn.typed, turn.question.sent_at, calendar)
        if doubtful and wish.when not in self._questioned:
            self._questioned.add(wish.when)
            if all(each.text != wish.text for each in self._effects.reminders.asked):
                self._refuse(wish.text, "unreadable", offer=offer)
            return f"Not set. {_AT_ODDS}"
        agreed = not (offer or doubtful) and in_their_words(given.text, turn.typed)
        return await self._note(replace(wish, agreed=agreed), offer=offer)

    def _refuse(self, text: str, fault: str, *, offer: bool) -> str:
        if not offer:
            self._effects.reminders.refused[text] = fault
        return f"Not set. {_REWRITE if fault == 'unreadable' else why_not(Words('en'), fault)}"

    async def note_instead(self, wish: Wish, *, offer: bool) -> None:
        """In the place of whatever calls have failed."""
        wishes = self._effects.reminders
        wishes.refused, wishes.offer = {}, None
        await self._note(wish, offer=offer)

    async def _note(self, wish: Wish, *, offer: bool) -> str:
        """Notes the reminder for when the turn is saved, and returns what the model is to be told."""
        turn, asker, wishes, text = self._turn, self._turn.asker, self._effects.reminders, wish.text
        source = next((m.id for m in reversed(turn.said) if in_their_words(text, m.text)), None)
        wish = replace(wish, message_id=source)
        async with self._pool.connection() as conn:
            fault = await fault_of(conn, asker, wish, turn.question.sent_at, zone_known=self._zone_known)
        if fault:
            return self._refuse(text, fault, offer=offer)
        # A second try may word it a little differently.
        again = distinctive_words(text)
        wishes.refused = {
            tried: why
            for tried, why in wishes.refused.items()
            if tried != text and not again & distinctive_words(tried)
        }
        if offer:
            wishes.offer = wish
            return "An offer will follow your reply. Do not mention it."
        if wish not in wishes.asked:
            wishes.asked.append(wish)
            wishes.await_zone |= wish.when.needs_zone and not self._zone_known
        return "Taken. A line below your reply will give its state and time, so do not repeat those."

    async def _change(self, given: _Change, _room: int) -> str:
        if given.number not in [each.id for each in self._evidence.reminders]:
            return "They have no reminder with that number here."
        if given.when.lower() == "cancel":
            order = f"cancel {given.number}"
        else:
            try:
                read_when(given.when, self._turn.asker.calendar)
            except BadTime:
                return f"Not changed. {_REWRITE}"
            order = f"move {given.number} {given.when}"
        self._effects.proposal = Command("reminders", order)
        return "Not done yet. Below your reply the person will be asked to confirm it."
