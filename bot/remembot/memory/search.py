"""Finds a person's memories by meaning and by keyword."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from remembot.db.pool import Connection, fetch_rows
from remembot.memory.records import MEMORIES, MEMORY_COLUMNS, Memory
from remembot.people.audience import Audience
from remembot.search.bm25 import bm25, rarity, term_counts
from remembot.search.query import Query
from remembot.search.vectors import similarity

# About as many short facts as a prompt has room for.
_PROFILE = 64
_MOST_VITAL = 500
_HISTORY = 3
_CANDIDATES = 30
_RELATED = 0.3


@dataclass(frozen=True)
class FoundMemory:
    memory: Memory
    similarity: float
    coverage: float
    """The share of the question's terms that it holds."""
    until: datetime | None
    """When a later fact replaced it."""

    @property
    def always(self) -> bool:
        """It goes into every prompt, room permitting."""
        return self.memory.standing and not self.until

    @property
    def relevant(self) -> bool:
        return self.coverage > 0 or self.similarity >= _RELATED


async def search_memories(conn: Connection, audience: Audience, query: Query) -> list[FoundMemory]:
    """Best first. The standing ones are among them wherever they rank, and so is all of a short profile."""
    rows = await fetch_rows(
        conn,
        f"""
        with held as materialized (
            select id, standing, importance, learned_at, segment_id, superseded_by, {similarity("f")} as similarity,
                case when terms && %(variants)s::integer[] then
                    (select count(distinct term) from unnest(terms) term where term = any(%(variants)s::integer[]))
                else 0 end as shared,
                case when superseded_by is not null then {audience.replaced_at("f")} end as until
            from memories f where {audience.memories("f")}
        ), readable as (
            select * from held where until is null
        ), candidates as (
            (select id from readable where standing and importance = 5 order by learned_at desc limit {_MOST_VITAL})
            union (select id from readable where segment_id is null
                order by standing desc, importance desc, learned_at desc limit {_PROFILE})
            union (select id from readable order by similarity desc nulls last, id desc limit {_CANDIDATES})
            union (select id from readable where shared > 0 order by shared desc, id desc limit {_CANDIDATES * 2})
            union (select past.id from held past left join readable now on now.id = past.superseded_by
                where past.until is not null and (past.shared > 0 or now.shared > 0 or past.similarity >= {_RELATED})
                order by past.shared desc, past.similarity desc nulls last, past.id desc limit {_HISTORY})
        )
        select {MEMORY_COLUMNS}, f.terms, f.uses, coalesce(held.similarity, 0), until, (select count(*) from held)
        from {MEMORIES} join candidates on candidates.id = f.id join held on held.id = f.id
        """,
        audience.params | query.params,
    )
    if not rows:
        return []
    memories = [Memory(*row[:-5]) for row in rows]
    terms, uses, meaning, until, totals = zip(*(row[-5:] for row in rows), strict=True)
    counts = term_counts(query.terms, terms)
    weights = rarity(query.terms, np.count_nonzero(counts, axis=0), totals[0])
    keywords = bm25(counts, np.array([len(held) for held in terms]), weights)
    strength = np.array([memory.importance for memory in memories]) + np.log1p(uses)
    scores = np.array(meaning) + 0.6 * keywords / max(keywords.max(), 1) + 0.02 * strength
    coverage = np.count_nonzero(counts, axis=1) / max(len(query.terms), 1)
    return [FoundMemory(memories[n], meaning[n], float(coverage[n]), until[n]) for n in np.argsort(-scores)]


async def mark_used(conn: Connection, ids: list[int]) -> None:
    # At most once an hour, so that one conversation counts once and most turns write nothing.
    await conn.execute(
        """
        update memories set used_at = now(), uses = uses + 1 where id in (
            select id from memories where id = any(%s) and used_at < now() - interval '1 hour' for no key update skip locked
        )
        """,
        [ids],
    )
