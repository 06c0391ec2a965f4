"""The database, its schema and the disk."""

import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from psycopg import sql

from remembot.base.settings import Settings, cache_dir
from remembot.db.embedded import embedded_database
from remembot.db.migrate import check_server, migrations
from remembot.db.pool import DISCREET_LOGGING, Connection, fetch_column, fetch_value
from remembot_adapters.shared.findings import Finding

_TOO_LITTLE, _LITTLE = 200_000_000, 1_000_000_000


@asynccontextmanager
async def database_url(settings: Settings) -> AsyncIterator[str]:
    if settings.database_url:
        yield settings.database_url.get_secret_value()
    else:
        async with embedded_database(settings.data_dir, settings.postgres_bin) as url:
            yield url


async def check_database(conn: Connection, settings: Settings) -> Finding:
    """Raises SetupError if the server will not do."""
    await check_server(conn)
    if await fetch_value(conn, "select current_setting('transaction_read_only')::boolean"):
        fix = "Point REMEMBOT_DATABASE_URL at the primary server, as a user who may write."
        return Finding("database", "failed", "The database is read-only.", fix)
    size = await fetch_value(conn, "select pg_size_pretty(pg_database_size(current_database()))")
    kind, version = "External" if settings.database_url else "Embedded", conn.info.server_version // 10_000
    return Finding("database", "ok", f"{kind} PostgreSQL {version} with pgvector, holding {size}.")


async def check_server_log(conn: Connection) -> Finding:
    """`conn` has set what its user may."""
    query = """
        select name from unnest(%s::text[], %s::text[]) wanted (name, value) where current_setting(name) <> value
        and (name <> 'log_parameter_max_length' or current_setting('log_statement') in ('mod', 'all')
            or current_setting('log_min_duration_statement') <> '-1' or current_setting('log_min_duration_sample') <> '-1')
    """
    if not (
        names := await fetch_column(conn, query, [list(DISCREET_LOGGING), list(DISCREET_LOGGING.values())])
    ):
        return Finding("database log", "ok", "The server logs no statement's text or values.")
    role = sql.Identifier(conn.info.user).as_string(conn)
    statements = " ".join(f"ALTER ROLE {role} SET {name} = {DISCREET_LOGGING[name]};" for name in names)
    summary = "The server's log can receive people's words, and this user may not change that."
    return Finding("database log", "warning", summary, f"Have an administrator run: {statements}")


async def check_migrations(conn: Connection) -> Finding:
    begun = await fetch_value(conn, "select to_regclass('schema_migrations') is not null")
    applied = set(await fetch_column(conn, "select name from schema_migrations") if begun else ())
    known = set(migrations())
    if newer := applied - known:
        summary = f"The database was made by a newer Remembot (it has {max(newer)})."
        fix = "Upgrade Remembot, or restore a backup made by this release."
        return Finding("migrations", "failed", summary, fix)
    if not (pending := known - applied):
        return Finding("migrations", "ok", f"All {len(known)} are applied.")
    if not await fetch_value(conn, "select has_schema_privilege(current_schema(), 'create')"):
        summary = f"{len(pending)} pending, and the database user may not create tables."
        return Finding("migrations", "failed", summary, "Make that user the database's owner.")
    summary = f"{len(pending)} pending." if applied else "The database has no tables yet."
    return Finding("migrations", "warning", summary, "Start Remembot, which brings it up to date.")


def writable_ancestor(folder: Path) -> Path | None:
    """The folder itself, or else the one in which it would be made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest if os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir() else None


def check_disk(settings: Settings) -> Iterator[Finding]:
    folders = [
        ("data folder", settings.data_dir, "REMEMBOT_DATA_DIR"),
        ("downloads folder", cache_dir(), "XDG_CACHE_HOME"),
    ]
    for check, folder, variable in folders:
        if not (nearest := writable_ancestor(folder)):
            # Downloads that are complete may be read-only, as in an image.
            complete = folder != settings.data_dir and os.access(folder, os.R_OK | os.X_OK)
            fix = f"Make it a writable folder, or set {variable} to one."
            yield Finding(check, "warning" if complete else "failed", f"Cannot write in {folder}.", fix)
            continue
        free = shutil.disk_usage(nearest).free
        summary = f"{free / 1e9:.1f} GB free at {folder}."
        if free >= _LITTLE:
            yield Finding(check, "ok", summary)
        else:
            fix = f"Free some space, or move the folder to a larger disk and set {variable}."
            yield Finding(check, "failed" if free < _TOO_LITTLE else "warning", summary, fix)
