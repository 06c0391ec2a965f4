"""Running the operator's query, read-only."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from remembot.base.text import clean, shorten
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading import LARGEST_FILE
from remembot.knowledge.sources.database.rows import Fields, digest_of
from remembot.knowledge.sources.file_names import origin_of, path_of
from remembot.knowledge.sources.logins import Login

MOST_ROWS = 100_000
QUERY_SECONDS = 600
_CONNECT_SECONDS = 30
_ROWS_AT_A_TIME = 100
_SECRET_PARAMETER = re.compile(r"password|passwd|pwd|secret|token", re.IGNORECASE)


@dataclass(frozen=True)
class _Dialect:
    """A kind of database that can be made to refuse every write. No other is opened."""

    driver: str
    opening: tuple[str, ...]
    """Statements that make the session read-only."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    interrupt: str = ""
    """The method of the driver's connection that stops a query from another thread."""


# Its protocol cannot stop a query or its rows, so the limits are set beforehand.
_MYSQL = _Dialect(
    "pymysql",
    ("set session transaction read only", f"set session sql_select_limit = {MOST_ROWS + 1}"),
    {"connect_timeout": str(_CONNECT_SECONDS), "read_timeout": str(QUERY_SECONDS)},
)
_DIALECTS = {
    "postgresql": _Dialect(
        "psycopg", ("set transaction read only",), {"connect_timeout": str(_CONNECT_SECONDS)}, "cancel"
    ),
    "sqlite": _Dialect("pysqlite", ("pragma query_only = on",), {"mode": "ro", "uri": "true"}, "interrupt"),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
}


def database_address(target: str) -> tuple[str, Login | None]:
    """The URL as it is stored, and the password that was taken out of it."""
    try:
        url = make_url(target)
    except (ArgumentError, ValueError):
        raise DocumentRefused("database_url_invalid") from None
    # With an @ in a password that is not percent-encoded, the rest of it would pass for the host.
    if url.password and "@" in f"{url.host}{url.database}":
        raise DocumentRefused("database_url_invalid")
    backend = re.sub("^postgres$", "postgresql", url.get_backend_name())
    if backend not in _DIALECTS:
        raise DocumentRefused("database_unsupported")
    if backend == "sqlite":
        if not url.database:
            raise DocumentRefused("database_url_invalid")
        return f"sqlite:///{origin_of(Path(url.database.removeprefix('file:')))}", None
    query = {name: value for name, value in url.query.items() if not _SECRET_PARAMETER.search(name)}
    password = url.password or url.normalized_query.get("password", [""])[0]
    stored = URL.create(backend, url.username, None, url.host, url.port, url.database, query)
    return stored.render_as_string(), Login(password) if password else None


class Download:
    def __init__(self, address: str, login: Login | None) -> None:
        self._address = address
        self._login = login
        self._dialect = _DIALECTS[address.partition(":")[0]]
        self._interrupt: Callable[[], object] | None = None
        self._stopped = False

    async def run(self, query: str, file: IO[str]) -> set[str]:
        """Writes each distinct row as a line of JSON, and returns the lines' digests."""
        try:
            async with asyncio.timeout(QUERY_SECONDS):
                return await asyncio.to_thread(self._write, query, file)
        except TimeoutError:
            raise DocumentRefused("query_slow", minutes=QUERY_SECONDS // 60) from None
        except ImportError:
            raise DocumentRefused("database_driver_missing", package=self._dialect.driver) from None
        except (
            SQLAlchemyError,
            TypeError,
            ValueError,
        ) as error:  # a driver has its own ways with a bad parameter
            raise DocumentRefused("query_failed", cause=self._cause(error)) from None
        finally:
            self._stopped = True
            if interrupt := self._interrupt:
                with suppress(Exception):  # the query has ended by itself meanwhile
                    await asyncio.to_thread(interrupt)

    def _write(self, query: str, file: IO[str]) -> set[str]:
        digests, size = set[str](), 0
        with create_engine(self._url(), poolclass=NullPool).connect() as conn:
            self._interrupt = getattr(conn.connection.driver_connection, self._dialect.interrupt, None)
            try:
                for count, fields in enumerate(self._rows(conn, query), 1):
                    line = json.dumps(fields, ensure_ascii=False) + "\n"
                    if any(value for _, value in fields) and (digest := digest_of(line)) not in digests:
                        digests.add(digest)
                        size += file.write(line)
                    if count > MOST_ROWS or size > LARGEST_FILE:
                        raise DocumentRefused("query_too_large", rows=MOST_ROWS, megabytes=LARGEST_FILE >> 20)
            finally:
                self._interrupt = None
        return digests

    def _rows(self, conn: Connection, query: str) -> Iterator[Fields]:
        for statement in self._dialect.opening:
            conn.exec_driver_sql(statement)
        # Handed to the driver as it is: a colon or a percent sign in it is no parameter.
        options: dict[str, Any] = {
            "no_parameters": True,
            "stream_results": True,
            "max_row_buffer": _ROWS_AT_A_TIME,
        }
        if self._stopped:
            return
        with conn.exec_driver_sql(query, execution_options=options) as result:
            columns: Sequence[str] = list(result.keys())
            for row in result:
                if self._stopped:
                    return
                yield list(zip(columns, map(_text, row), strict=True))

    def _url(self) -> URL:
        if self._address.startswith("sqlite:"):
            file = path_of(self._address.removeprefix("sqlite:///"))
            return URL.create("sqlite", database=file.as_uri(), query=self._dialect.parameters)
        url = make_url(self._address)
        url = url.set(
            drivername=f"{url.drivername}+{self._dialect.driver}",
            query={**self._dialect.parameters, **url.query},
        )
        return (
            url.set(username=self._login.user or url.username, password=self._login.secret)
            if self._login
            else url
        )

    def _cause(self, error: Exception) -> str:
        """The driver's first line, which says what is wrong without quoting the statement."""
        cause = str(error.orig if isinstance(error, DBAPIError) else error).strip().partition("\n")[0]
        return shorten(cause.replace(self._login.secret, "[secret]") if self._login else cause, 300).rstrip(
            "."
        )


def _text(value: object) -> str:
    match value:
        case None | bytes() | memoryview():
            return ""
        case bool():
            return str(value).lower()
        case Decimal():
            return format(value, "f")
        case list() | tuple():
            return ", ".join(filter(None, map(_text, value)))
        case dict():
            return clean(json.dumps(value, ensure_ascii=False, default=str))
    return clean(str(value)).strip()
