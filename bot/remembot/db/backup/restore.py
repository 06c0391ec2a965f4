"""Replaces the database's content with a backup's, in one transaction."""

import asyncio
import io
import os
import re
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from psycopg import sql

from remembot.base.errors import SetupError
from remembot.db.backup.encryption import Plaintext
from remembot.db.backup.lock import exclude_others
from remembot.db.backup.programs import running
from remembot.db.migrate import in_one_transaction, migrate, migrations
from remembot.db.pool import SILENCING, Connection, connect, fetch_column, fetch_value

_CLEAR = """
    set client_min_messages = error; set statement_timeout = 0; set idle_in_transaction_session_timeout = 0;
    set lock_timeout = '30s';
    create temporary table reached on commit drop as
        select sequencename::text name, last_value from pg_sequences where schemaname = current_schema();
    do $$ declare statement text; begin
        for statement in
            select format('drop %s if exists %s cascade', object.type, object.identity)
            from pg_depend d, pg_identify_object(d.classid, d.objid, 0) object
            where d.refclassid = 'pg_namespace'::regclass and d.refobjid = quote_ident(current_schema())::regnamespace
            and object.type in ('table', 'sequence', 'function', 'type')
            and not exists (select from pg_depend e where (e.classid, e.objid) = (d.classid, d.objid) and e.deptype in ('e', 'i'))
            order by object.type <> 'function', object.type <> 'table'
        loop execute statement; end loop;
    end $$;
"""

# Ids are never given out twice: buttons in old messages carry them, and so do Discord's nonces.
_CARRY_IDS = """
    select count(setval(quote_ident(name), greatest(reached.last_value, s.last_value)))
    from reached join pg_sequences s on s.sequencename = name and s.schemaname = current_schema()
    where reached.last_value is not null;
"""


@dataclass(frozen=True)
class Carryover:
    """SQL for the restore's own transaction, to keep something of the installation that it replaces."""

    before: str
    after: str


async def restore(
    url: str,
    programs: Path,
    backup: Plaintext,
    carryover: Callable[[Connection], Awaitable[Carryover]],
    expendable: str,
) -> None:
    """Refuses if a table whose name does not match the pattern `expendable` has rows."""
    async with await connect(url) as conn:
        schema = await fetch_value(conn, "select current_schema()")
        archive = _Archive(programs, backup, schema)
        try:
            # All that can be checked is checked before a running bot is disturbed.
            await _require_unused(conn, expendable)
            pending = await _missing_migrations(archive)
            await archive.read(f"--file={os.devnull}")
            await exclude_others(conn)
            await _require_unused(conn, expendable)
        except SetupError as error:
            raise SetupError(f"{error} Nothing was changed.") from None
        carried = await carryover(conn)
        await _load(
            url, programs, archive, carried.before, "\n;\n".join([*pending, _CARRY_IDS, carried.after])
        )
        await migrate(url)  # LangGraph's own steps cannot run in a transaction


class _Archive:
    def __init__(self, programs: Path, backup: Plaintext, schema: str) -> None:
        self._program = programs / "pg_restore"
        self._backup = backup
        self.path = backup.path
        self.schema = schema

    async def read(
        self, *arguments: str, consume: Callable[[IO[bytes]], object] = lambda output: output.read()
    ) -> None:
        with running(self._program, f"--schema={self.schema}", *arguments) as program:

            def feed() -> None:
                try:
                    with suppress(BrokenPipeError):  # it has read enough, or will say what is wrong
                        self._backup.write_to(program.input)
                finally:
                    program.close_input()

            await asyncio.gather(asyncio.to_thread(feed), asyncio.to_thread(consume, program.output))
            if cause := await program.failure():
                if "unsupported version" in cause:
                    raise SetupError(
                        f"{self.path} was written by a newer PostgreSQL. Set REMEMBOT_POSTGRES_BIN to its bin folder."
                    )
                raise SetupError(f"{self.path} is cut short, damaged or not a backup ({cause}).")


async def _require_unused(conn: Connection, expendable: str) -> None:
    query = "select tablename::text from pg_tables where schemaname = current_schema() and tablename !~ %s order by 1"
    for table in await fetch_column(conn, query, [expendable]):
        if await fetch_value(conn, f"select exists (select from {sql.Identifier(table).as_string(conn)})"):
            raise SetupError(
                f"The database already holds data (in {table}). Add --replace to discard it for the backup's."
            )


async def _missing_migrations(archive: _Archive) -> list[str]:
    """The SQL that brings the backup up to this release."""
    rows = io.BytesIO()
    await archive.read(
        "--data-only",
        "--table=schema_migrations",
        "--file=-",
        consume=lambda output: rows.write(output.read()),
    )
    applied = set(re.findall(r"^(\w+/\S+\.sql)\t", rows.getvalue().decode(errors="replace"), re.MULTILINE))
    known = migrations()
    if not applied:
        raise SetupError(f"{archive.path} holds no tables of Remembot's in the schema {archive.schema}.")
    if unknown := applied - known.keys():
        raise SetupError(
            f"{archive.path} was made by a newer Remembot (it has {max(unknown)}). Upgrade Remembot first."
        )
    return [
        f"{in_one_transaction(file)}\n;\ninsert into schema_migrations (name) values ({sql.quote(name)})"
        for name, file in known.items()
        if name not in applied
    ]


async def _load(url: str, programs: Path, archive: _Archive, begin: str, finish: str) -> None:
    """The commit is the last thing sent, so whatever ends the stream early rolls everything back."""
    # Only an administrator may make these, so they are neither dropped nor taken from the backup.
    extensions = [
        statement
        for file in migrations().values()
        for statement in re.findall(r"create extension if not exists \w+;", file.read_text("utf-8"))
    ]
    options = ("--no-psqlrc", "--quiet", f"--output={os.devnull}", "--set=ON_ERROR_STOP=1")
    with running(programs / "psql", *options, "--set=VERBOSITY=terse", url=url) as psql:
        with suppress(BrokenPipeError):  # psql will say why
            psql.input.write(f"{SILENCING}; begin; {begin} {_CLEAR} {''.join(extensions)}\n".encode())
            await archive.read(
                *("--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--file=-"),
                consume=partial(_copy_script, target=psql.input),
            )
            ending = f"\nreset search_path; reset check_function_bodies;\n{finish}\n;\nanalyze; commit;\n"
            await asyncio.to_thread(psql.input.write, ending.encode())
        await asyncio.to_thread(psql.close_input)
        if cause := await psql.failure():
            raise SetupError(f"The database did not take the backup ({cause}). Nothing was changed.")


def _copy_script(script: IO[bytes], target: IO[bytes]) -> None:
    # pg_restore always begins by setting this, which servers before 17 do not know.
    target.write(script.read(1024).replace(b"SET transaction_timeout = 0;\n", b"", 1))
    shutil.copyfileobj(script, target)
