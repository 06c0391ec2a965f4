"""/catchup, and the digest that an admin can have posted."""

import re
from datetime import datetime, timedelta

from remembot.base.contract import Command, Reply
from remembot.base.wording import Words, in_any_language
from remembot.commands.definition import Definition, Errand, LastStep, Slow, Who
from remembot.db.pool import Connection
from remembot.jobs.requests import is_a_sequel
from remembot.knowledge.search.smalltalk import is_chatter
from remembot.models.errors import ModelError
from remembot.people import rooms
from remembot.people.audience import Audience
from remembot.people.chat_options import manners_in
from remembot.people.meter import charged_to
from remembot.search.dates import period_in
from remembot.transcript.catching_up import Reader, own_latest, said_since, sum_up, within
from remembot.transcript.whereabouts import ensure_unchanged, whereabouts

MOST_TOKENS = 300_000
_USUAL = timedelta(days=1)
_LONGEST = timedelta(days=3650)
_JUST_BACK = timedelta(minutes=10)
_SPAN = re.compile(r"(?:(?:the )?(?:last|past) )?(\d{1,4})? ?(\w+)")
_UNITS = ("minutes", "hours", "days", "weeks")


async def catchup(errand: Errand) -> str | LastStep:
    return await _catch_up(errand, errand.asker.accounts)


async def digest(errand: Errand) -> str | LastStep:
    return await _catch_up(errand, [])


async def _catch_up(errand: Errand, accounts: list[int]) -> str | LastStep:
    asker, services, say = errand.asker, errand.services, Words(errand.asker.language)
    if asker.private:
        return say("catchup.shared_only")
    if not (model := services.models.answering):
        return say("no_model.unset")
    prompt_tokens = await model.prompt_tokens()
    async with services.pool.connection() as conn:
        audience = await audience_for(conn, errand)
        since, after = (
            (_start_of(errand), 0) if errand.argument else await _last_wrote(conn, errand, audience)
        )
        if not since:
            return say("catchup.usage")
        said = await said_since(conn, audience, since, after)
        # Reading takes the messages' tokens, and about a quarter more.
        left = [
            (each.budget - each.used) * 3 // 4
            for each in await services.limits.allowances(conn, accounts)
            if each.budget
        ]
        read = within(said, min([MOST_TOKENS, *left]), prompt_tokens)
        places = await whereabouts(conn, errand.sender, [message.id for message in read])
        deaf = not (audience.rooms or (await manners_in(conn, asker.chat_key, asker.parent)).listening)
    remarks = [say("catchup.not_listening")] * deaf
    if not read:
        return "\n\n".join(
            [
                say(
                    "no_model.person" if said else "catchup.nothing", since=asker.calendar.write_moment(since)
                ),
                *remarks,
            ]
        )
    errand.on_progress(say("catchup.reading", count=len(read)))
    try:
        with charged_to(asker.person_id if accounts else None):
            summary = await sum_up(
                model, read, places, Reader(accounts, errand.author_name, asker.language, asker.calendar)
            )
    except ModelError as error:
        return say("no_model.refused" if error.reason == "filtered" else f"no_model.{error.reason}")
    if len(read) < len(said):
        since = read[0].sent_at
        remarks.append(say("catchup.limited"))
    heading = say(
        "catchup.heading" if accounts else "catchup.digest",
        since=asker.calendar.write_moment(since),
        count=len(read),
    )

    async def unless_erased(conn: Connection) -> Reply:
        await ensure_unchanged(conn, read)
        return Reply("\n\n".join([heading, summary, *remarks]))

    return unless_erased


async def audience_for(conn: Connection, errand: Errand) -> Audience:
    """This chat and the shared rooms: for the asker's eyes alone, those that they may read."""
    asker = errand.asker
    if not (errand.ephemeral and errand.readable):
        return Audience([], asker.chat_id, private=False, server=asker.server, rooms=asker.rooms)
    own = await rooms.shared_among(conn, asker.server, errand.readable)
    # Someone can see a channel without leave to read its past.
    here = asker.chat_id if (asker.parent or asker.chat_key) in errand.readable else 0
    return Audience([], here, private=False, server=asker.server, rooms=sorted({*asker.rooms, *own}))


async def _last_wrote(conn: Connection, errand: Errand, audience: Audience) -> tuple[datetime, int]:
    """The time and id. What they have said on their return, a hello or the last word so far, is not having caught up."""
    accounts, returned = errand.asker.accounts, errand.sent_at - _JUST_BACK
    recent = await said_since(conn, audience, returned, most=100)
    latest = await own_latest(conn, audience, accounts, errand.sent_at)
    if latest and await is_a_sequel(conn, errand.request_id):
        # Their last message is the question itself, and others may have spoken while the model read it.
        recent = [m for m in recent if m.id < latest[0].id]
    others = max((m.id for m in recent if not m.from_bot and m.author_id not in accounts), default=0)
    for own in latest:
        if own.sent_at < returned or (own.id < others and not is_chatter(own.text)):
            return own.sent_at, own.id
    return errand.sent_at - _USUAL, 0


def plainly_asked(text: str) -> Command | None:
    """A short cut. Any other way of putting it is left to the model's tool."""
    bare = text.casefold().replace("’", "'").strip(" \u00a0\u202f.!?¿¡。！？")
    return Command("catchup") if bare in in_any_language("catchup.plainly") else None


def _start_of(errand: Errand) -> datetime | None:
    text, now = errand.argument.casefold().strip(), errand.sent_at
    if span := _SPAN.fullmatch(text):
        for unit in _UNITS:
            if span[2] in in_any_language(f"units.{unit}"):
                return now - min(timedelta(**{unit: int(span[1] or 1)}), _LONGEST)
    if text in in_any_language("catchup.yesterday"):  # among other words, French "hier" may be German
        text = "yesterday"
    period = period_in(text, now, now, errand.asker.calendar)
    return period.start if period else None


DEFINITIONS = [
    Definition("catchup", Slow(catchup), argument="period", reads_the_server=True),
    Definition("digest", Slow(digest), Who.ADMINS, listed=False, personal=False),
]
