"""Connections. Each is in autocommit mode: a transaction is always an explicit `conn.transaction()`."""

import asyncio
import logging
import secrets
import struct
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import numpy as np
import psycopg
from psycopg.adapt import Dumper
from psycopg.rows import TupleRow, class_row
from psycopg_pool import AsyncConnectionPool

from remembot.base.errors import SetupError

log = logging.getLogger(__name__)

Connection = psycopg.AsyncConnection[TupleRow]
Pool = AsyncConnectionPool[Connection]
Params = Mapping[str, Any] | Sequence[Any]
T = TypeVar("T")

USUAL_ZONE = "coalesce(current_setting('remembot.zone', true), 'UTC')"

_FILES_MISSING = "files of PostgreSQL or pgvector are missing on its server and must be installed again"

# With these a server logs no statement, parameter or row when something fails. Most take a superuser, or GRANT SET.
DISCREET_LOGGING = {
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_parameter_max_length": "0",
    "log_parameter_max_length_on_error": "0",
}
SILENCING = "do $$ begin {} end $$".format(
    " ".join(
        f"begin set {name} = {value}; exception when insufficient_privilege then null; end;"
        for name, value in DISCREET_LOGGING.items()
    )
)


class _HalfvecDumper(Dumper):
    """Sends an array in pgvector's binary form. With no type of its own, it needs `::halfvec` in the query."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: np.ndarray) -> bytes:
        return struct.pack(">HH", len(obj), 0) + obj.astype(">f2").tobytes()


async def _configure(conn: Connection) -> None:
    await conn.set_autocommit(True)
    conn.adapters.register_dumper(np.ndarray, _HalfvecDumper)
    # Prepared plans outlive the size of a table: one made while it was tiny must still use the index.
    # Planning afresh for each set of values costs more than running most of our statements.
    # The timeout frees the rows of a frozen process that is no worker, and so is watched by nobody.
    await conn.execute(
        f"{SILENCING}; set enable_seqscan = off; set jit = off; set timezone = 'UTC';"
        " set plan_cache_mode = force_generic_plan; set idle_in_transaction_session_timeout = '2min'"
    )


async def connect(url: str) -> Connection:
    """One connection outside the pool, with failures put in the operator's terms."""
    try:
        conn = await psycopg.AsyncConnection.connect(url, autocommit=True, connect_timeout=10)
        await conn.execute(SILENCING)
        return conn
    except psycopg.ProgrammingError:
        # libpq's message would quote the string, password and all.
        raise SetupError(
            "REMEMBOT_DATABASE_URL is not a connection string. Write it as postgresql://user:password@host/database."
        ) from None
    except psycopg.errors.UndefinedFile:
        raise SetupError(f"Cannot use the database: {_FILES_MISSING}.") from None
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).splitlines()[0].rpartition("failed:")[2].split())
        raise SetupError(
            f"Cannot connect to the database ({cause}). Check that it is running and that "
            "REMEMBOT_DATABASE_URL is right, or unset that to use the embedded one."
        ) from None


@asynccontextmanager
async def open_pool(url: str, size: int, zone: str = "UTC") -> AsyncIterator[Pool]:
    """Queries have `zone` as `USUAL_ZONE`."""

    async def configure(conn: Connection) -> None:
        await _configure(conn)
        await conn.execute("select set_config('remembot.zone', %s, false)", [zone])

    pool: Pool = AsyncConnectionPool(
        url,
        min_size=1,
        max_size=size,
        open=False,
        configure=configure,
        # An attempt backs off without bound, so give it up early and let the next caller start afresh.
        reconnect_timeout=5,
        timeout=10,
        kwargs={
            "application_name": f"remembot {secrets.token_hex(6)}",
            "connect_timeout": 10,
            "tcp_user_timeout": 30_000,  # keepalives do not notice a server that vanishes in mid-statement
            "keepalives_idle": 20,
            "keepalives_interval": 5,
            "keepalives_count": 3,
        },
    )
    async with pool:
        yield pool


async def connect_beside(pool: Pool) -> Connection:
    """A connection like the pool's own, for a caller that keeps it."""
    assert isinstance(pool.conninfo, str) and isinstance(pool.kwargs, dict)
    conn = await psycopg.AsyncConnection.connect(pool.conninfo, **pool.kwargs)
    try:
        await _configure(conn)
    except BaseException:
        await conn.close()
        raise
    return conn


class Patience:
    """The lengthening pauses between attempts at one piece of work."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._pause = 0.05

    async def wait_out(self, error: Exception) -> None:
        """Raises the error again unless it is a passing one."""
        if not is_passing(error) or self._pool.closed:
            raise error
        cause = _FILES_MISSING if isinstance(error, psycopg.errors.UndefinedFile) else type(error).__name__
        log.warning("The database is unavailable (%s); trying again", cause)
        await asyncio.sleep(self._pause)
        self._pause = min(self._pause * 2, 2)
        await drop_if_read_only(self._pool, error)
        await self._pool.check()


async def drop_if_read_only(pool: Pool, error: Exception) -> None:
    """After a failover the pool's sessions are healthy, but may be on what is now a standby."""
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        await pool.drain()


async def patiently(pool: Pool, action: Callable[[Connection], Awaitable[T]]) -> T:
    """Repeats `action`, which must be safe to run twice, through a deadlock or a database outage."""
    patience = Patience(pool)
    while True:
        try:
            async with pool.connection() as conn:
                return await action(conn)
        except Exception as error:
            await patience.wait_out(error)


def is_passing(error: BaseException) -> bool:
    """Whether this is a lost connection, a lock, the disk, a shutdown or a failover, and no fault of the query."""
    if isinstance(error, psycopg.OperationalError):
        return (error.sqlstate or "08")[:2] in {"08", "40", "53", "57", "58"} or error.sqlstate == "55P03"
    if isinstance(
        error, psycopg.errors.IdleInTransactionSessionTimeout | psycopg.errors.ReadOnlySqlTransaction
    ):
        return True
    # procrastinate and SQLAlchemy wrap psycopg's errors in their own.
    return error.__cause__ is not None and is_passing(error.__cause__)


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
