"""Runs a large search statement without paying to parse and plan it each time, which costs more than the search."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.rows import TupleRow

from remembot.db.pool import Connection

_PARAMETER = re.compile(r"%\((\w+)\)s(::\w+(?:\[\])?)?")


async def fetch_planned(conn: Connection, sql: str, params: Mapping[str, Any]) -> list[TupleRow]:
    """Like `fetch_rows`. A parameter that may be None, or is an array, needs a cast wherever it stands."""
    statement, names = _numbered(sql)
    cursor = psycopg.AsyncRawCursor(conn)
    await cursor.execute(statement, [params[name] for name in names], prepare=True, binary=True)
    return await cursor.fetchall()


@lru_cache(32)
def _numbered(sql: str) -> tuple[bytes, list[str]]:
    """A subquery hides each value from the planner, which then has no reason not to keep its plan."""
    names = list(dict.fromkeys(name for name, _ in _PARAMETER.findall(sql)))

    def hidden(match: re.Match[str]) -> str:
        cast = match[2] or ""
        return f"(select ${names.index(match[1]) + 1}{cast}){cast}"

    return _PARAMETER.sub(hidden, sql).encode(), names
