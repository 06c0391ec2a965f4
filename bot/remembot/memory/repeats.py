"""Keeps a fact at once, with no model call. Repeats in other words, and corrections, are reconciled later."""

from dataclasses import replace

from remembot.db.pool import Connection, fetch_column
from remembot.memory import records
from remembot.memory.grounding import wording
from remembot.memory.records import Memory, Note, Origin
from remembot.people.asker import Asker
from remembot.search.query import int_array
from remembot.search.terms import index_terms
from remembot.search.vectors import Embedding


def readable_wherever(known: str, repeat: str) -> str:
    """SQL: whether every turn that may read the row `repeat` may read the row `known`, and always will.

    Linked accounts may part and an open channel may close, so neither counts.
    """
    return f"""({known}.person_id = {repeat}.person_id and (
        {known}.reach = 'everywhere' or {repeat}.reach = 'private' or {repeat}.reach = 'here' and (
            (select private from chats where id = {repeat}.chat_id)
            or {known}.reach = 'here' and {known}.chat_id = {repeat}.chat_id
            and {known}.learned_open >= {repeat}.learned_open
        )
    ))"""


async def keep(
    conn: Connection, asker: Asker, note: Note, origin: Origin, embedding: Embedding | None
) -> int:
    """Returns the id of the new fact, or of the one that already says this to the same audience."""
    # Said after its correction, an old fact is news again. Said before, as in an import, it is history.
    alike = await fetch_column(
        conn,
        f"""
        select f.id from memories f, (
            select %(person)s::bigint as person_id, %(chat)s::bigint as chat_id, %(open)s as learned_open, 'here' as reach
        ) repeat
        where f.person_id = %(person)s and f.segment_id is null and f.quoted_person is not distinct from %(quoted)s::bigint and f.terms = %(terms)s::integer[]
        and {readable_wherever("f", "repeat")} and (
            f.superseded_by is null
            or not %(requested)s and %(at)s < (select said_at from memories where id = f.superseded_by)
        )
        for no key update of f
        """,
        {
            "person": asker.person_id,
            "chat": asker.chat_id,
            "open": origin.open,
            "at": origin.at,
            "quoted": origin.quoted_person,
            "requested": note.requested,
            "terms": int_array(index_terms(note.text)),
        },
    )
    for known in await records.load(conn, alike) if alike else []:
        if wording(known.text) == wording(note.text) and note.date in ("", known.date):
            await records.add_sources(conn, known.id, origin.messages)
            await records.mark_said(conn, known.id, origin.at)
            await inherit(conn, known, note)
            if note.requested and not known.requested:
                (known,) = await records.load(conn, [known.id])
                await records.reclassify(conn, known.id, replace(known.note, requested=True))
            return known.id
    return await records.add(conn, asker, note, origin, embedding)


async def inherit(conn: Connection, heir: Memory, other: Note) -> None:
    """A fact that stands for another gains its weight, and none of its text."""
    note = replace(heir.note, importance=max(heir.importance, other.importance))
    if other.standing and not note.standing:
        note = replace(note, kind=other.kind)
    if note != heir.note:
        await records.reclassify(conn, heir.id, note)
