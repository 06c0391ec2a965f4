"""What the operator's actions came to. A form that is sent twice is carried out once, by whichever process."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from psycopg.types.json import Json

from remembot.db.pool import Pool, fetch_rows, fetch_value
from remembot.people.access import digest

_WAIT_SECONDS, _POLL_SECONDS = 60, 0.05


class Refused(Exception):
    """Nothing was changed. The message says why."""


@dataclass(frozen=True)
class Done:
    text: str
    """Names whom it concerned."""
    caution: bool = False
    """It has less effect than the operator may expect."""
    details: dict[str, Any] = field(default_factory=dict)


class Actions:
    """`id` stands for one sending of one form in one session, and for its repeats."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def once(self, session: str, id: str, act: Callable[[], Awaitable[Done]]) -> None:
        """A repeat waits for the first. An action that raises is not noted, and may be tried again."""
        claim = "insert into console_actions (digest, session) values (%s, %s) on conflict do nothing returning true"
        show_again = "update console_actions set unseen = true where digest = %s and outcome is not null returning true"
        for _ in range(int(_WAIT_SECONDS / _POLL_SECONDS)):
            if await self._value(claim, id, digest(session)):
                return await self._carry_out(id, act)
            if await self._value(show_again, id):
                return None
            await asyncio.sleep(_POLL_SECONDS)
        raise Refused(
            "This was sent before, and is still under way or was interrupted. Check what came of it."
        )

    async def _carry_out(self, id: str, act: Callable[[], Awaitable[Done]]) -> None:
        try:
            done = await act()
        except BaseException:
            await self._value("delete from console_actions where digest = %s returning true", id)
            raise
        await self._value(
            "update console_actions set outcome = %s where digest = %s returning true", Json(vars(done)), id
        )

    async def outcome(self, session: str, id: str, *, only_unseen: bool) -> Done | None:
        query = """
            update console_actions set unseen = false
            where digest = %s and session = %s and outcome is not null and (unseen or not %s) returning outcome
        """
        async with self._pool.connection() as conn:
            rows = await fetch_rows(conn, query, [id, digest(session), only_unseen])
        return Done(**rows[0][0]) if rows else None

    async def _value(self, query: str, *params: object) -> object:
        async with self._pool.connection() as conn:
            return await fetch_value(conn, query, params)
