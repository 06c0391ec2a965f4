"""Remarks on health or money. Each waits here, as no fact, until its author says yes or its message goes."""

from collections.abc import Collection
from dataclasses import dataclass

from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.memory import records
from remembot.memory.grounding import negates, support
from remembot.memory.records import Note
from remembot.people.asker import Asker
from remembot.people.audience import in_use


@dataclass(frozen=True)
class Offer:
    id: int
    message_id: int
    note: Note


async def add(conn: Connection, asker: Asker, note: Note, message_id: int) -> None:
    """Does nothing if the person has been offered this, or has had it kept."""

    def says(text: str, claim: str) -> bool:
        return support(claim, text) == 1 and negates(claim) == negates(text)

    offered = await fetch_column(
        conn, "select note ->> 'text' from offers where person_id = any(%s)", [asker.accounts]
    )
    facts = [
        f.text for f in await records.everything(conn, asker.accounts) if f.requested and not f.superseded_by
    ]
    if not any(says(known, note.text) for known in offered + facts) and not any(
        says(note.text, t) for t in offered
    ):
        await conn.execute(
            "insert into offers (person_id, message_id, note) values (%s, %s, %s)",
            [asker.person_id, message_id, Jsonb(vars(note))],
        )


async def waiting(conn: Connection, accounts: list[int]) -> Offer | None:
    """The weightiest of those not yet put to the person."""
    return await _first(conn, "person_id = any(%s) and not asked", [accounts])


async def load(conn: Connection, accounts: list[int], id: int) -> Offer | None:
    return await _first(conn, "person_id = any(%s) and o.id = %s", [accounts, id])


async def mark_asked(conn: Connection, id: int) -> None:
    await conn.execute("update offers set asked = true where id = %s", [id])


async def remove(conn: Connection, id: int) -> None:
    await conn.execute("delete from offers where id = %s", [id])


async def drop_those_from(conn: Connection, message_ids: Collection[int]) -> None:
    await conn.execute("delete from offers where message_id = any(%s)", [list(message_ids)])


async def _first(conn: Connection, condition: str, params: list[object]) -> Offer | None:
    query = f"""
        select o.id, message_id, note from offers o join messages m on m.id = message_id
        where {condition} and {in_use("m.chat_id")} order by note -> 'importance' desc, o.id limit 1
    """
    return next((Offer(id, of, Note(**note)) for id, of, note in await fetch_rows(conn, query, params)), None)
