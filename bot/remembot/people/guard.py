"""Stops work that began before an erase from writing after it."""

from datetime import datetime

from remembot.db.pool import Connection, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.people.asker import Asker


class ErasedMeanwhile(Exception):
    """What this work read may since have been erased. Start it again."""


def checking_for_erases(asker: Asker) -> Step:
    """Gives a row if no erase has come between, and then holds any off until the commit."""
    return Step(
        """unerased as (
            select from people p, chats c where p.id = %(person_id)s and c.id = %(chat_id)s
            and p.erasures = %(person_erasures)s and c.erasures = %(chat_erasures)s for share
        )""",
        vars(asker),
        gives="unerased",
    )


async def ensure_unerased(conn: Connection, asker: Asker) -> None:
    """Call inside the transaction that writes."""
    if not await run_steps(conn, checking_for_erases(asker), select="from unerased"):
        raise ErasedMeanwhile


async def invalidate_people(conn: Connection, person_ids: list[int]) -> list[int]:
    """Locks these people and their linked accounts, voids their work under way, and returns all the ids."""
    ids: list[int] = await fetch_value(
        conn,
        """
        with changed as (
            update people set erasures = erasures + 1
            where id = any(%(ids)s) or link = any(array(select link from people where id = any(%(ids)s)))
            returning id
        )
        select array(select id from changed)
        """,
        {"ids": person_ids},
    )
    return ids


async def withhold_the_past(conn: Connection, accounts: list[int], before: datetime) -> None:
    """What they said earlier and we never stored may be just what they wanted gone, so it is not to be fetched."""
    query = "update people set withheld_before = greatest(withheld_before, %s) where id = any(%s)"
    await conn.execute(query, [before, accounts])
