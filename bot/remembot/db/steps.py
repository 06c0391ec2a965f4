"""Joins the steps of several modules into one statement, because a round trip costs more than most of them do.

One statement is one transaction, with one snapshot: a step sees another's writes only through what that one
returns, and a row that changed while the statement waited for a lock only if it locks that row too. Steps run in
the order in which they read each other, and otherwise in no set order.
"""

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import TupleRow

from remembot.db.pool import Connection

_PARAMETER = re.compile(r"%\((\w+)\)s")


class Step(NamedTuple):
    sql: str
    """One or more `name as (…)`."""
    params: Mapping[str, Any]
    """For its `%(name)s`. Other steps may use the same names."""
    gives: str = ""
    """The name of its result. A step that reads another is handed it, and so knows no name but its own."""


async def run_steps(conn: Connection, *steps: Step, select: str = "") -> list[TupleRow]:
    statement, slots = _joined(tuple([step.sql for step in steps]), select)
    cursor = psycopg.AsyncRawCursor(conn)
    await cursor.execute(statement, [steps[n].params[name] for n, name in slots], prepare=True, binary=True)
    return await cursor.fetchall()


@lru_cache
def _joined(steps: tuple[str, ...], select: str) -> tuple[bytes, list[tuple[int, str]]]:
    numbers: dict[tuple[int, str], int] = {}

    def numbered(step: int, match: re.Match[str]) -> str:
        return f"${numbers.setdefault((step, match[1]), len(numbers) + 1)}"

    parts = [_PARAMETER.sub(partial(numbered, n), sql) for n, sql in enumerate(steps)]
    return f"with {', '.join(parts)} select {select}".encode(), list(numbers)
