"""`/learn TEXT`, and /learn for a message or a memory."""

from dataclasses import replace

from remembot.base.text import as_number, inline
from remembot.base.wording import Words
from remembot.commands.catchup import audience_for
from remembot.commands.definition import MEMORY_REFERENCE, MESSAGE_REFERENCE, Errand
from remembot.commands.gaps import close_answered
from remembot.db.pool import Connection, fetch_rows
from remembot.jobs.requests import ensure_open
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Home
from remembot.knowledge.notes import LONGEST_NOTE, add_note
from remembot.memory import records
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.people.guard import ensure_unerased
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Message
from remembot.transcript.whereabouts import ensure_unchanged


async def note(errand: Errand) -> str:
    asker, say, services = errand.asker, Words(errand.asker.language), errand.services
    async with services.pool.connection() as conn:
        text, read, author_id, message_id = await _meant(conn, errand)
        home, for_whom = await _home(conn, errand, read)
    if not text:
        return say("note.not_held")
    if len(text) > LONGEST_NOTE:
        return say("note.too_long", limit=LONGEST_NOTE, length=len(text))

    async def still_wanted(conn: Connection) -> None:
        await ensure_unerased(conn, asker)
        await ensure_open(conn, errand.request_id)
        if read:
            await ensure_unchanged(conn, [read])
            await close_answered(conn, await audience_for(conn, errand), read)

    day = asker.calendar.day(errand.sent_at)
    try:
        await add_note(
            services.library,
            home,
            text,
            day,
            author_id=author_id,
            message_id=message_id,
            before_commit=still_wanted,
        )
    except DocumentRefused as refused:
        return inline(refused.explain(say), 500)
    return f"{say('note.done', text=inline(text))}\n\n{for_whom}"


async def _home(conn: Connection, errand: Errand, read: Message | None) -> tuple[Home, str]:
    """With a line on who gets answers from it. A shared message's note is for the room that it was said in."""
    asker, say = errand.asker, Words(errand.asker.language)
    query = "select c.id, r.open, r.name from messages m join rooms r on r.id = m.shared_in join chats c using (key) where m.id = %s"
    for chat_id, open, name in await fetch_rows(conn, query, [read.id if read else 0]):
        for_whom = say("learn.for.server") if open else say("learn.for.room", room=inline(name))
        return Home(chat_id, asker.person_id, open, request_id=errand.request_id), for_whom
    asker = replace(asker, open=asker.open and (not read or read.open))
    home = Home(asker.chat_id, asker.person_id, asker.open, request_id=errand.request_id)
    return home, say(f"learn.for.{readers(asker)}")


def readers(asker: Asker) -> str:
    return "private" if asker.private else "server" if asker.open else "channel" if asker.server else "group"


async def _meant(conn: Connection, errand: Errand) -> tuple[str, Message | None, int | None, int | None]:
    """The text, the message that was read for it, and the person and the message whose erase is to reach it."""
    kind, colon, number = errand.argument.partition(":")
    if (id := as_number(number)) is None or kind + colon not in (MEMORY_REFERENCE, MESSAGE_REFERENCE):
        return errand.argument, None, None, None
    if kind + colon == MEMORY_REFERENCE:
        for fact in await records.load_readable(conn, Audience.of(errand.asker), [id]):
            query = "select quoted_person, quoted_message from memories where id = %s"
            for author_id, message_id in await fetch_rows(conn, query, [id]):
                return fact.text, None, author_id, message_id
    else:
        for message in await transcript.load_readable(conn, await audience_for(conn, errand), [id]):
            (turn,) = await transcript.load(conn, [message.turn])
            return message.text, message, turn.author_id, message.id
    return "", None, None, None
