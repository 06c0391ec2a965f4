"""Finds the messages that bear on a question."""

from collections.abc import Collection
from dataclasses import dataclass

from remembot.db.pool import Connection
from remembot.privacy.audience import Audience
from remembot.search.query import Query
from remembot.transcript.candidates import find_candidates
from remembot.transcript.messages import Message
from remembot.transcript.ranking import rank

# More than a prompt has room for, unless they are very short.
_RESULTS = 100


@dataclass(frozen=True)
class FoundMessage:
    message: Message
    relevant: bool
    """It shares a word, a meaning or a date with the question, and is more than the best of a bad lot."""


async def search_messages(
    conn: Connection,
    audience: Audience,
    query: Query,
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> list[FoundMessage]:
    """Best first. Leaves out `skip`, and the turns from `before` on, which have yet to happen."""
    if not (candidates := await find_candidates(conn, audience, query, before, skip)):
        return []
    ids, skipped = candidates.columns["id"], set(skip)
    ranked = [(row, relevant) for row, relevant in rank(candidates) if ids[row] not in skipped]
    return [FoundMessage(candidates.message(row), relevant) for row, relevant in ranked[:_RESULTS]]
