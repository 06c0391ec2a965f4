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
    """The copies that go or lose words with what this erase changes, beyond those that it names."""
    blanked = trail.changed_messages
    # A restore passes blanked replies as reworded.
    edited = {id: text for id, text in selection.edited.items() if not (id in blanked and blanked[id].by_bot)}

    def left_of(copy: Copy) -> str:
        if copy.message_id in trail.deleted:
            return ""
        # It never takes an author's new words, which nobody has approved, and with a hole it would mislead.
        if text := edited.get(copy.message_id):
            return "" if _is_taken_back(_CREDIT.sub("", copy.text), text) else copy.text
        wording, reply = Wording(copy.text), blanked[copy.message_id]
        words = wording.owed([reply.lost], [reply.staying])
        return "" if wording.would_lose_half(words) else wording.without(words)

    def changed(rows: list[tuple[int, int, str]], named: set[int]) -> dict[int, str]:
        copies = (Copy(*row) for row in rows if row[0] not in named)
        return {copy.id: left for copy in copies if (left := left_of(copy)) != copy.text}

    ids = trail.deleted | edited.keys() | blanked.keys()
    notes = changed(await notes_from(conn, ids), {each.id for each in selection.documents})
    rows = [] if selection.spares_kept_facts else await records.copies_of(conn, ids)
    facts = changed(rows, {each.id for each in selection.memories})
    kept = await records.load(conn, facts) if facts else []
    return Selection(
        list({fact.person_id for fact in kept}),
        [fact for fact in kept if not facts[fact.id]],
        documents=await documents.load(conn, [id for id, text in notes.items() if not text]) if notes else [],
        reworded_facts={id: text for id, text in facts.items() if text},
        spares_kept_facts=selection.spares_kept_facts,
        reworded_notes={id: text for id, text in notes.items() if text},
    )


def _is_taken_back(said: str, now: str) -> bool:
    wording = Wording(said)
    return Correction(said, now).takes_from(" ".join(wording.owed([wording.vocabulary], [vocabulary(now)])))
