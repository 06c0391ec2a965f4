"""Finds the messages that bear on a question."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from remembot.db.pool import Connection, fetch_rows
from remembot.privacy.audience import Audience
from remembot.search.query import Query, int_array
from remembot.search.scoring import bm25, rarity, term_counts
from remembot.search.vectors import similarity
from remembot.transcript.messages import MESSAGE_COLUMNS, Message

_CANDIDATES = 60


@dataclass(frozen=True)
class FoundMessage:
    message: Message
    relevant: bool
    """It shares a word or a meaning with the question, and is more than the best of a bad lot."""


async def search_messages(
    conn: Connection,
    audience: Audience,
    query: Query,
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> list[FoundMessage]:
    """Best first. Leaves out `skip`, and the turns from `before` on, which have yet to happen."""
    rows = await fetch_rows(
        conn,
        f"""
        with candidates as (
            (select message_id from message_vectors v where {audience.messages("v")}
                order by {similarity("v")} desc nulls last limit {_CANDIDATES})
            union
            (select message_id from message_terms t where {audience.messages("t")} and terms && %(variants)s::integer[]
                order by message_id desc limit {_CANDIDATES * 4})
        )
        select {MESSAGE_COLUMNS}, t.terms, coalesce({similarity("v")}, 0)
        from candidates join messages m on m.id = candidates.message_id
        join message_terms t using (message_id) join message_vectors v using (message_id)
        where m.id <> all(%(skip)s::bigint[]) and m.turn < coalesce(%(before)s::bigint, m.turn + 1)
        """,
        audience.params | query.params | {"before": before, "skip": int_array(list(skip))},
    )
    if not rows:
        return []
    counts = term_counts(query.terms, [row[-2] for row in rows])
    weights = rarity(query.terms, np.count_nonzero(counts, axis=0), len(rows))
    keywords = bm25(counts, np.array([len(row[-2]) for row in rows]), weights)
    meaning = np.array([row[-1] for row in rows])
    order = np.argsort(-(meaning + 0.5 * keywords / max(keywords.max(), 1)))
    return [FoundMessage(Message(*rows[n][:-2]), bool(keywords[n] > 0 or meaning[n] > 0.4)) for n in order]
