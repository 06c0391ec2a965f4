"""Finds a person's memories by meaning and by keyword."""

from dataclasses import dataclass

import numpy as np

from remembot.db.pool import Connection, fetch_rows
from remembot.memory.records import MEMORIES, MEMORY_COLUMNS, Memory
from remembot.privacy.audience import Audience
from remembot.search.query import Query
from remembot.search.scoring import bm25, rarity, term_counts
from remembot.search.vectors import similarity

STANDING_IN_PROMPT = 8
_CANDIDATES = 30
_RELATED = 0.3
_SAME_MEANING = 0.85


@dataclass(frozen=True)
class FoundMemory:
    memory: Memory
    similarity: float
    coverage: float
    """The share of the question's terms that it holds."""
    always: bool
    """One of the few that go into every prompt."""

    @property
    def relevant(self) -> bool:
        return self.coverage > 0 or self.similarity >= _RELATED


async def search_memories(conn: Connection, audience: Audience, query: Query) -> list[FoundMemory]:
    """Best first, with the standing ones among them wherever they rank."""
    rows = await fetch_rows(
        conn,
        f"""
        with readable as materialized (
            select id, standing, importance, learned_at, {similarity("f")} as similarity,
                case when terms && %(variants)s::integer[] then
                    (select count(distinct term) from unnest(terms) term where term = any(%(variants)s::integer[]))
                else 0 end as shared
            from memories f where {audience.current_memories("f")}
        ), candidates as (
            (select id, true as always from readable where standing
                order by importance desc, learned_at desc limit {STANDING_IN_PROMPT})
            union (select id, false from readable order by similarity desc nulls last, id desc limit {_CANDIDATES})
            union (select id, false from readable where shared > 0 order by shared desc, id desc limit {_CANDIDATES * 2})
        )
        select {MEMORY_COLUMNS}, f.terms, f.uses, coalesce({similarity("f")}, 0), always, (select count(*) from readable)
        from {MEMORIES} join (select id, bool_or(always) as always from candidates group by id) chosen on chosen.id = f.id
        """,
        audience.params | query.params,
    )
    if not rows:
        return []
    memories = [Memory(*row[:-5]) for row in rows]
    terms, uses, meaning, always, totals = zip(*(row[-5:] for row in rows), strict=True)
    counts = term_counts(query.terms, terms)
    weights = rarity(query.terms, np.count_nonzero(counts, axis=0), totals[0])
    keywords = bm25(counts, np.array([len(held) for held in terms]), weights)
    strength = np.array([memory.importance for memory in memories]) + np.log1p(uses)
    scores = np.array(meaning) + 0.6 * keywords / max(keywords.max(), 1) + 0.02 * strength
    coverage = np.count_nonzero(counts, axis=1) / max(len(query.terms), 1)
    return [FoundMemory(memories[n], meaning[n], float(coverage[n]), always[n]) for n in np.argsort(-scores)]


async def facts_meaning(conn: Connection, audience: Audience, query: Query) -> set[int]:
    """The facts that clearly mean what the query says: they hold all its terms, or are a close paraphrase."""
    # An embedder finds any two texts alike in a script that it cannot read, so there the terms must agree too.
    least_coverage = 0 if query.text.isascii() else 0.5
    return {
        found.memory.id
        for found in await search_memories(conn, audience, query)
        if not found.memory.is_summary
        and (found.coverage == 1 or (found.similarity >= _SAME_MEANING and found.coverage >= least_coverage))
    }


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
