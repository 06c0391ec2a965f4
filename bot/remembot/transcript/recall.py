"""Finds the messages that bear on a question."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from remembot.db.pool import Connection
from remembot.people.audience import Audience
from remembot.search.query import Query
from remembot.transcript.candidates import find_candidates
from remembot.transcript.corrections import follow_ups, worth_reading
from remembot.transcript.messages import Message
from remembot.transcript.ranker import rank
from remembot.transcript.rows import Rows, read_records

# More than a prompt has room for, unless they are very short.
_RESULTS = 100
# So many are checked for corrections, which push down all but the very best.
_CHECKED, _BEST = 80, 10


@dataclass(frozen=True)
class FoundMessage:
    message: Message
    relevant: bool
    """It shares a word, a meaning or a date with the question, and is more than the best of a bad lot.
    Or it may correct a message that does."""


async def search_messages(
    conn: Connection,
    audience: Audience,
    query: Query,
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> list[FoundMessage]:
    """Best first. Leaves out `skip`, and the turns from `before` on, which have yet to happen."""
    if not (found := await find_candidates(conn, audience, query, before, skip)):
        return []
    rows, skipped = found.rows, set(skip)
    ranked = rank(found, skipped, _RESULTS)
    shown = np.array([*ranked][:_CHECKED], np.intp)
    wanted = worth_reading(rows, shown, found.on_the_topic).union(later for _, later in found.replaced)
    if unread := wanted.difference(rows.row_of, skipped):
        rows = Rows([*rows.records, *await read_records(conn, audience, query, before, unread)])

    checked = np.append(shown, np.arange(len(found.rows), len(rows)))
    corrections = defaultdict[int, list[int]](list)
    for stale, later in found.replaced:
        if stale in rows.row_of and later in rows.row_of:
            corrections[rows.row_of[stale]].append(rows.row_of[later])
    for row, follow_up in follow_ups(rows, checked).items():
        corrections[row].append(follow_up)
    ids = rows.columns["id"]
    results = [item for item in _with_corrections(ranked, corrections).items() if ids[item[0]] not in skipped]
    return [FoundMessage(rows.message(row), relevant) for row, relevant in results[:_RESULTS]]


def _with_corrections(ranked: dict[int, bool], corrections: dict[int, list[int]]) -> dict[int, bool]:
    """Past the best few, a correction goes before what it corrects, so that no budget ends between the two."""
    merged = dict([*ranked.items()][:_BEST])
    for place, (row, relevant) in enumerate(ranked.items()):
        direct = corrections.get(row, [])
        # What follows a statement may only repeat it, and be taken back in its turn.
        further = [last for later in direct if place < _BEST for last in corrections.get(later, [])]
        for correction in further + direct:
            merged[correction] = relevant or merged.get(correction) or ranked.get(correction, False)
        merged.setdefault(row, relevant)
    return merged
