"""Keeps a fact without keeping it twice."""

from dataclasses import replace

import regex

from remembot.db.pool import Connection
from remembot.memory import records
from remembot.memory.records import Memory, Note, Origin
from remembot.people import Asker
from remembot.privacy.audience import Audience
from remembot.search.vectors import Embedding


async def keep(
    conn: Connection, asker: Asker, note: Note, origin: Origin, embedding: Embedding | None
) -> int:
    """Returns the id of the new fact, or of the one that already says this to the same audience."""
    wording = _wording(note.text)
    for known in await records.current(conn, Audience.of(asker)):
        if known.person_id == asker.person_id and not known.is_summary and _wording(known.text) == wording:
            await reinforce(conn, known, note, origin)
            return known.id
    return await records.add(conn, asker, note, origin, embedding)


async def reinforce(conn: Connection, known: Memory, repeat: Note, origin: Origin) -> None:
    """The known fact gains sources and weight, and none of the repeat's text."""
    await records.add_sources(conn, known.id, origin.messages)
    await conn.execute("update memories set used_at = now(), uses = uses + 1 where id = %s", [known.id])
    if repeat.requested and not known.requested:
        note = Note(known.text, known.kind, known.topic, known.importance, known.date)
        await records.reclassify(
            conn, known.id, replace(note, importance=max(known.importance, repeat.importance), requested=True)
        )


def _wording(text: str) -> list[str]:
    return regex.findall(r"[^\s\p{P}]+|(?<=\d)\p{P}(?=\d)|-(?=\d)|#", text.casefold())
