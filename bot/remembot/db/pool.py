"""Connections. Each is in autocommit mode: a transaction is always an explicit `conn.transaction()`."""

import asyncio
import logging
import struct
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import numpy as np
import psycopg
from psycopg.adapt import Dumper
from psycopg.rows import TupleRow, class_row
from psycopg_pool import AsyncConnectionPool

from remembot.errors import SetupError

log = logging.getLogger(__name__)

Connection = psycopg.AsyncConnection[TupleRow]
Pool = AsyncConnectionPool[Connection]
Params = Mapping[str, Any] | Sequence[Any]
T = TypeVar("T")


class _HalfvecDumper(Dumper):
    """Sends an array in pgvector's binary form. With no type of its own, it needs `::halfvec` in the query."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: np.ndarray) -> bytes:
        return struct.pack(">HH", len(obj), 0) + obj.astype(">f2").tobytes()


async def _configure(conn: Connection) -> None:
    await conn.set_autocommit(True)
    conn.adapters.register_dumper(np.ndarray, _HalfvecDumper)
    # Prepared plans outlive the size of a table: one made while it was tiny must still use the index.
    await conn.execute("set enable_seqscan = off; set jit = off; set timezone = 'UTC'")


async def connect(url: str) -> Connection:
    """One connection outside the pool, with failures put in the operator's terms."""
    try:
        return await psycopg.AsyncConnection.connect(url, autocommit=True, connect_timeout=10)
    except psycopg.ProgrammingError:
        # libpq's message would quote the string, password and all.
        raise SetupError(
            "REMEMBOT_DATABASE_URL is not a connection string. Write it as postgresql://user:password@host/database."
        ) from None
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).splitlines()[0].rpartition("failed:")[2].split())
        raise SetupError(
            f"Cannot connect to the database ({cause}). Check that it is running and that "
            "REMEMBOT_DATABASE_URL is right, or unset that to use the embedded one."
        ) from None


@asynccontextmanager
async def open_pool(url: str, size: int) -> AsyncIterator[Pool]:
    pool: Pool = AsyncConnectionPool(
        url,
        min_size=1,
        max_size=size,
        open=False,
        configure=_configure,
        # An attempt backs off without bound, so give it up early and let the next caller start afresh.
        reconnect_timeout=5,
        timeout=10,
        kwargs={
            "connect_timeout": 10,
            "keepalives_idle": 20,
            "keepalives_interval": 5,
            "keepalives_count": 3,
        },
    )
    async with pool:
        yield pool


async def patiently(pool: Pool, action: Callable[[Connection], Awaitable[T]]) -> T:
    """Repeats `action`, which must be safe to run twice, through a deadlock or a database outage."""
    pause = 0.05
    while True:
        try:
            async with pool.connection() as conn:
                return await action(conn)
        except psycopg.OperationalError as error:
            if not is_passing(error):
                raise
            log.warning("The database is unavailable (%s); trying again", type(error).__name__)
            await asyncio.sleep(pause)
            pause = min(pause * 2, 2)
            await pool.check()


def is_passing(error: BaseException) -> bool:
    """Whether this is a lost connection, a deadlock, a full disk or a shutdown, and no fault of the query."""
    return isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08")[:2] in {
        "08",
        "40",
        "53",
        "57",
    }


async def fetch(conn: Connection, kind: type[T], query: str, params: Params | None = None) -> list[T]:
    cursor = conn.cursor(row_factory=class_row(kind), binary=True)
    await cursor.execute(query, params)
    return await cursor.fetchall()


async def fetch_rows(conn: Connection, query: str, params: Params | None = None) -> list[TupleRow]:
    return await (await conn.execute(query, params, binary=True)).fetchall()


async def fetch_column(conn: Connection, query: str, params: Params | None = None) -> list[Any]:
    return [row[0] for row in await fetch_rows(conn, query, params)]


async def fetch_value(conn: Connection, query: str, params: Params | None = None) -> Any:
    """The first column of the first row, or None."""
    return next(iter(await fetch_column(conn, query, params)), None)
