"""Runs a large search statement without paying to parse and plan it each time, which costs more than the search."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.rows import TupleRow

from remembot.db.pool import Connection

_PARAMETER = re.compile(r"%\((\w+)\)s")


async def fetch_planned(conn: Connection, sql: str, params: Mapping[str, Any]) -> list[TupleRow]:
    """Like `fetch_rows`. The connection's settings make PostgreSQL keep the first plan for all values."""
    statement, names = _numbered(sql)
    cursor = psycopg.AsyncRawCursor(conn)
    await cursor.execute(statement, [params[name] for name in names], prepare=True, binary=True)
    return await cursor.fetchall()


@lru_cache(32)
def _numbered(sql: str) -> tuple[bytes, list[str]]:
    """psycopg would do this on every call, since it caches only short statements."""
    names = list(dict.fromkeys(_PARAMETER.findall(sql)))
    return _PARAMETER.sub(lambda match: f"${names.index(match[1]) + 1}", sql).encode(), names
