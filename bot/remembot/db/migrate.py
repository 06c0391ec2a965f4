"""Brings a database up to this release: forwards only, in order, one process at a time."""

import asyncio
from contextlib import nullcontext
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, cast

import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.store.postgres.aio import AsyncPostgresStore

from remembot.base.errors import SetupError
from remembot.db.pool import Connection, connect, fetch_column, fetch_value

_LOCK = 0x72656D656D  # any number that other users of the database are unlikely to pick


def migrations() -> dict[str, Traversable]:
    """procrastinate's own files come first, so upgrading that library upgrades its tables too."""
    folders = {
        "procrastinate": resources.files("procrastinate.sql") / "migrations",
        "remembot": resources.files("remembot.db") / "migrations",
    }
    return {
        f"{owner}/{file.name}": file
        for owner, folder in folders.items()
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".sql")
    }


def in_one_transaction(migration: Traversable) -> str:
    """Its SQL for a database that nobody else is using, where an index need not be built concurrently."""
    return migration.read_text("utf-8").replace(" index concurrently ", " index ")


async def migrate(url: str) -> None:
    async with await connect(url) as conn:
        # Polled: a session blocked on the lock would deadlock with LangGraph's CREATE INDEX CONCURRENTLY.
        while not await fetch_value(conn, "select pg_try_advisory_lock(%s)", [_LOCK]):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        try:
            await check_server(conn)
            await _apply(conn)
        except psycopg.errors.InsufficientPrivilege as error:
            raise SetupError(
                f"The database user may not set up the schema ({error.diag.message_primary}). Make it the "
                "database's owner, and have an administrator run CREATE EXTENSION vector there."
            ) from None


async def check_server(conn: Connection) -> None:
    if conn.info.parameter_status("server_encoding") != "UTF8":
        raise SetupError("The database is not in UTF-8. Create one with ENCODING 'UTF8'.")
    version = await fetch_value(
        conn,
        "select coalesce(installed_version, default_version) from pg_available_extensions where name = 'vector'",
    )
    if not version or tuple(map(int, version.split(".")[:2])) < (0, 8):
        raise SetupError("The database server needs pgvector 0.8 or later. Install or update that extension.")


async def _apply(conn: Connection) -> None:
    await conn.execute(
        "create table if not exists schema_migrations"
        " (name text primary key, applied_at timestamptz not null default now())"
    )
    known = migrations()
    applied = set(await fetch_column(conn, "select name from schema_migrations"))
    if unknown := applied - known.keys():
        raise SetupError(
            f"The database was made by a newer Remembot (it has {max(unknown)}). "
            "Upgrade Remembot, or restore a backup made by this release."
        )
    await AsyncPostgresSaver(cast(Any, conn)).setup()
    await AsyncPostgresStore(cast(Any, conn)).setup()
    for name, file in known.items():
        if name not in applied:
            await _run(conn, name, file.read_bytes())


async def _run(conn: Connection, name: str, script: bytes) -> None:
    stepwise = script.startswith(b"-- outside a transaction")
    async with nullcontext() if stepwise else conn.transaction():
        for statement in script.split(b";\n") if stepwise else [script]:
            await conn.execute(statement)
        await conn.execute("insert into schema_migrations (name) values (%s)", [name])
