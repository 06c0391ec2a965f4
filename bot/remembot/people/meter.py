"""Counts turns and tokens in memory and stores them every few seconds, so that no turn waits on a shared row."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from remembot.base import metrics
from remembot.db.pool import Connection

FLUSH_SECONDS = 5

_payer: ContextVar[int | None] = ContextVar("payer", default=None)
_failures: ContextVar[list[tuple[str, str]]] = ContextVar("failures")


@contextmanager
def charged_to(person_id: int | None) -> Iterator[None]:
    """Tokens spent inside this block are the person's. Any others count only towards the total."""
    token = _payer.set(person_id)
    try:
        yield
    finally:
        _payer.reset(token)


@contextmanager
def noting_failure() -> Iterator[list[tuple[str, str]]]:
    """Around one turn. The list gets the reason and the cause if the turn ends in a notice."""
    token = _failures.set(noted := list[tuple[str, str]]())
    try:
        yield noted
    finally:
        _failures.reset(token)


def note_failure(reason: str, cause: str = "") -> None:
    """The turn under way will not count as answered. The operator sees `cause`, so it quotes nobody."""
    _failures.get([]).append((reason, cause))


class Meter:
    def __init__(self) -> None:
        self.unstored_tokens: Counter[int | None] = Counter()
        self._turns = self._hits = 0
        self._seconds = 0.0

    def count_tokens(self, tokens: int) -> None:
        self.unstored_tokens[_payer.get()] += tokens
        metrics.TOKENS.inc(tokens)

    def count_turn(self, seconds: float, *, memory_hit: bool) -> None:
        if _failures.get(None):
            return
        self._turns += 1
        self._seconds += seconds
        self._hits += memory_hit
        metrics.TURN_SECONDS.observe(seconds)
        metrics.MEMORY_HITS.inc(memory_hit)

    async def flush(self, conn: Connection) -> None:
        tokens, turns, seconds, hits = self.unstored_tokens.copy(), self._turns, self._seconds, self._hits
        if not (tokens or turns):
            return
        payers = sorted(id for id in tokens if id)
        await conn.execute(
            """
            with people as (
                insert into token_use select current_date, * from unnest(%s::bigint[], %s::bigint[])
                on conflict (day, person_id) do update set tokens = token_use.tokens + excluded.tokens
            )
            insert into activity as a values (date_trunc('hour', now()), %s, %s, %s, %s) on conflict (hour) do update
            set turns = a.turns + excluded.turns, turn_seconds = a.turn_seconds + excluded.turn_seconds,
                memory_hits = a.memory_hits + excluded.memory_hits, tokens = a.tokens + excluded.tokens
            """,
            [payers, [tokens[id] for id in payers], turns, seconds, hits, tokens.total()],
        )
        self.unstored_tokens -= tokens
        self._turns -= turns
        self._seconds -= seconds
        self._hits -= hits


async def tidy_usage(conn: Connection) -> None:
    await conn.execute("delete from token_use where day < current_date")
    await conn.execute("delete from message_rates where minute < now() - interval '1 hour'")
    await conn.execute(
        """
        insert into activity (hour, database_bytes) values (date_trunc('hour', now()), pg_database_size(current_database()))
        on conflict (hour) do update set database_bytes = excluded.database_bytes
        """
    )
