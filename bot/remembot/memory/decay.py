"""Lets go of automatic memories that are trivial and unused, or beyond a person's cap.

A fact that supersedes another goes only after that one, or the stale one would be current again.
"""

from typing import Any

from remembot.db.pool import Connection, fetch_column
from remembot.memory import records

DAYS_UNUSED = 30
MOST_FACTS = 2000
MOST_SUMMARIES = 1000
_BATCH = 500

_CORRECTS_NOTHING = "not exists (select from memories earlier where earlier.superseded_by = f.id)"


async def fade(conn: Connection) -> None:
    # The constants are those of the partial index on `used_at`.
    unused = f"""
        not f.requested and f.segment_id is null and f.reach = 'here' and f.importance <= 2 and f.uses < 3
        and f.used_at < now() - make_interval(days => %(days)s) and {_CORRECTS_NOTHING}
    """
    while await _drop(conn, unused, "f.used_at", {"days": DAYS_UNUSED, "most": _BATCH}):
        pass


async def enforce_caps(conn: Connection) -> None:
    """Looks only at people who have gained a memory since the last time."""
    while people := await fetch_column(
        conn,
        """
        update memories set counted = true
        where id = any(array(select id from memories where not counted limit %s for no key update skip locked))
        returning person_id
        """,
        [_BATCH],
    ):
        for kind, cap in (("f.segment_id is null", MOST_FACTS), ("f.segment_id is not null", MOST_SUMMARIES)):
            automatic = f"not f.requested and f.reach = 'here' and {kind}"
            over = await conn.execute(
                f"""
                select person_id, count(*) - %(cap)s from memories f where person_id = any(%(people)s) and {automatic}
                group by person_id having count(*) > %(cap)s
                """,
                {"people": list(set(people)), "cap": cap},
            )
            for person_id, excess in await over.fetchall():
                await _drop(
                    conn,
                    f"f.person_id = %(person)s and {automatic} and {_CORRECTS_NOTHING}",
                    "f.superseded_by is null, f.standing, f.importance + ln(1 + f.uses), f.used_at, f.learned_at",
                    {"person": person_id, "most": excess},
                )


async def _drop(conn: Connection, condition: str, first: str, params: dict[str, Any]) -> bool:
    """Passes over whoever is busy with a turn or an erase."""
    async with conn.transaction():
        ids = await fetch_column(
            conn,
            f"""
            select f.id from memories f join people p on p.id = f.person_id where {condition}
            order by {first} limit %(most)s for share of p skip locked for update of f skip locked
            """,
            params,
        )
        if ids:
            await records.remove(conn, ids)
    return bool(ids)
