"""`/forget all` on behalf of someone who has asked the operator."""

from dataclasses import dataclass
from functools import partial

from remembot.db.pool import Connection, Pool, fetch_rows, patiently
from remembot.people import look_up
from remembot.privacy import selection as select
from remembot.privacy.access import parse_key
from remembot.privacy.erase import erase_person
from remembot.privacy.guard import invalidate_people
from remembot.privacy.selection import Selection


@dataclass(frozen=True)
class Footprint:
    accounts: int
    messages: int
    facts: int
    summaries: int
    documents: int

    @classmethod
    def of(cls, selection: Selection) -> "Footprint":
        facts = len(selection.facts)
        summaries = len(selection.memories) - facts
        return cls(
            len(selection.accounts), len(selection.own_messages), facts, summaries, len(selection.documents)
        )


class Eraser:
    """Each method takes a user key, and returns None for one that the bot has never met."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def preview(self, key: str) -> Footprint | None:
        async with self._pool.connection() as conn:
            if not (person := await look_up(conn, parse_key(key) or key, "")).person_id:
                return None
            return Footprint.of(await select.everything(conn, person.accounts, before=2**63 - 1))

    async def erase(self, key: str) -> Footprint | None:
        return await patiently(self._pool, partial(_erase, key=key))


async def _erase(conn: Connection, key: str) -> Footprint | None:
    async with conn.transaction():
        if not (person := await look_up(conn, parse_key(key) or key, "")).person_id:
            return None
        # Locked first, so that whatever they have sent is committed, and has an id below `before`.
        accounts = await invalidate_people(conn, [person.person_id])
        ((before, now),) = await fetch_rows(conn, "select nextval('arrivals'), clock_timestamp()")
        everything = await select.everything(conn, accounts, before=before)
        await erase_person(conn, everything, before=before, sent_at=now)
        return Footprint.of(everything)
