"""Writes one snapshot of the database to a file: pg_dump's custom format, optionally inside age's."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from remembot.base.errors import SetupError
from remembot.db.backup.encryption import Keys, encrypt
from remembot.db.backup.lock import yielding_to_restore
from remembot.db.backup.programs import running
from remembot.db.pool import connect, fetch_column, fetch_value

_OTHER_SCHEMAS = "select quote_ident(nspname) from pg_namespace where nspname <> current_schema()"


async def back_up(url: str, programs: Path, path: Path, keys: Keys, *, overwrite: bool = False) -> None:
    async with yielding_to_restore(url):
        async with await connect(url) as conn:
            if not await fetch_value(conn, "select to_regclass('schema_migrations') is not null"):
                raise SetupError(
                    "This database holds nothing of Remembot's. Check REMEMBOT_DATA_DIR or REMEMBOT_DATABASE_URL."
                )
            others = [f"--exclude-schema={name}" for name in await fetch_column(conn, _OTHER_SCHEMAS)]
            server = conn.info.server_version // 10_000
        with (
            _whole_or_absent(path, overwrite) as file,
            running(programs / "pg_dump", "--format=custom", *others, url=url) as dump,
        ):
            await asyncio.to_thread(encrypt, dump.output, file, keys)
            if cause := await dump.failure():
                if "version mismatch" in cause:
                    raise SetupError(
                        f"The server is PostgreSQL {server}, which is newer than {programs / 'pg_dump'}. "
                        f"Set REMEMBOT_POSTGRES_BIN to the bin folder of PostgreSQL {server}."
                    )
                raise SetupError(f"The backup failed ({cause}), so no file was written.")


@contextmanager
def _whole_or_absent(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """The file is its owner's alone, and gets its name only when it is complete and on the disk."""
    _check_free(path, overwrite)
    descriptor, name = tempfile.mkstemp(prefix=".remembot-", suffix=".partial", dir=path.parent)
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        _check_free(path, overwrite)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _check_free(path: Path, overwrite: bool) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise SetupError(f"{path} is not a regular file. Name a file to write.")
    if path.exists() and not overwrite:
        raise SetupError(f"{path} exists. Choose another name, or add --overwrite.")
