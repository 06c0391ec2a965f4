"""Whether a model reasons with no opening tag. That shows only at the closing one, so it has to be known beforehand."""

from contextlib import suppress

import psycopg

from remembot.db.pool import Pool, fetch_value

# Some models reason only now and then.
_REPLIES_TO_UNLEARN = 20


class ReasoningHabit:
    def __init__(self, pool: Pool | None, *, certain: bool) -> None:
        self._pool = pool
        self._certain = certain
        self._known: bool | None = True if certain else None
        self._replies_without = 0

    async def thinks_first(self, model: str) -> bool | None:
        """None until one reply has shown it."""
        if self._known is None and self._pool:
            async with self._pool.connection() as conn:
                self._known = await fetch_value(
                    conn, "select thinks_first from model_habits where model = %s", [model]
                )
        return self._known

    async def observe(self, model: str, *, thought_first: bool) -> None:
        self._replies_without = 0 if thought_first else self._replies_without + 1
        now = thought_first or bool(self._known and self._replies_without < _REPLIES_TO_UNLEARN)
        if now == self._known or self._certain:
            return
        self._known = now
        if self._pool:
            with suppress(psycopg.OperationalError):  # it will be learned again
                async with self._pool.connection() as conn:
                    await conn.execute(
                        "insert into model_habits values (%s, %s) on conflict (model) do update set thinks_first = excluded.thinks_first",
                        [model, now],
                    )
