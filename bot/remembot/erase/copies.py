"""Team notes and kept facts that are copies of a message. A copy follows its message, even one that has departed."""

import re
from typing import NamedTuple

from remembot.db.pool import Connection
from remembot.erase.blanks import Wording, vocabulary
from remembot.erase.corrections import Correction
from remembot.erase.selection import Selection
from remembot.erase.trail import Trail
from remembot.knowledge import documents
from remembot.knowledge.notes import notes_from
from remembot.memory import records

# As `remember.quoted` has it in any language.
_CREDIT = re.compile(r"^[^\n]{1,120}?[:：]\s?[“„«]")


class Copy(NamedTuple):
    id: int
    message_id: int
    text: str


async def changed_with(conn: Connection, selection: Selection, trail: Trail) -> Selection:
    """The copies that go or lose words with what this erase changes."""
    edited, blanked = selection.edited, trail.changed_messages

    def left_of(copy: Copy) -> str:
        if copy.message_id in trail.deleted:
            return ""
        # It never takes an author's new words, which nobody has approved, and with a hole it would mislead.
        if text := edited.get(copy.message_id):
            return "" if _is_taken_back(_CREDIT.sub("", copy.text), text) else copy.text
        wording, reply = Wording(copy.text), blanked[copy.message_id]
        words = wording.owed([reply.lost], [reply.staying])
        return "" if wording.would_lose_half(words) else wording.without(words)

    def changed(rows: list[tuple[int, int, str]]) -> dict[int, str]:
        return {copy.id: left for copy in map(Copy._make, rows) if (left := left_of(copy)) != copy.text}

    ids = trail.deleted | edited.keys() | blanked.keys()
    notes, facts = changed(await notes_from(conn, ids)), changed(await records.copies_of(conn, ids))
    facts = {id: text for id, text in facts.items() if id not in {each.id for each in selection.memories}}
    kept = await records.load(conn, facts) if facts else []
    return Selection(
        list({fact.person_id for fact in kept}),
        [fact for fact in kept if not facts[fact.id]],
        documents=await documents.load(conn, [id for id, text in notes.items() if not text]) if notes else [],
        reworded_facts={id: text for id, text in facts.items() if text},
        reworded_notes={id: text for id, text in notes.items() if text},
    )


async def notes_reached(conn: Connection, selection: Selection, trail: Trail) -> set[int]:
    """Beyond those that the selection names."""
    copies = await changed_with(conn, selection, trail)
    reached = {note.id for note in copies.documents}.union(copies.reworded_notes)
    return reached.difference(document.id for document in selection.documents)


def _is_taken_back(said: str, now: str) -> bool:
    wording = Wording(said)
    return Correction(said, now).takes_from(" ".join(wording.owed([wording.vocabulary], [vocabulary(now)])))
