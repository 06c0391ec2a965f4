"""Running pg_dump, pg_restore and psql."""

import asyncio
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from remembot.base.errors import SetupError


@dataclass(frozen=True)
class Program:
    input: IO[bytes]
    output: IO[bytes]
    _process: subprocess.Popen[bytes]
    _errors: IO[bytes]

    def close_input(self) -> None:
        with suppress(BrokenPipeError):
            self.input.close()

    async def failure(self) -> str | None:
        """Waits for the end. Only the first line of an error is given, since the rest may quote rows."""
        if not (status := await asyncio.to_thread(self._process.wait)):
            return None
        self._errors.seek(0)
        found = re.search(r"error: +(.+)", self._errors.read().decode(errors="replace"), re.IGNORECASE)
        return found[1].strip() if found else f"exit status {status}"


@contextmanager
def running(program: Path, *arguments: str, url: str | None = None) -> Iterator[Program]:
    """Kills it on leaving, which also ends any thread that is reading from it or writing to it."""
    environment = os.environ | {"LC_ALL": "C", "PGCLIENTENCODING": "UTF8"}
    if url is not None:
        # Every user of the machine can read a command line.
        parts = conninfo_to_dict(url)
        if "sslpassword" in parts:
            raise SetupError(
                "sslpassword would show on a command line. Move it from REMEMBOT_DATABASE_URL to a service file."
            )
        if password := parts.pop("password", None):
            environment["PGPASSWORD"] = str(password)
        arguments = (*arguments, "--no-password", f"--dbname={make_conninfo('', **parts)}")
    if not os.access(program, os.X_OK):
        raise SetupError(f"{program} is missing. Install PostgreSQL's client programs beside the server's.")
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            start_new_session=True,  # Ctrl-C is ours to act on
        )
        assert process.stdin and process.stdout
        started = Program(process.stdin, process.stdout, process, errors)
        try:
            yield started
        finally:
            process.kill()
            process.wait()
            started.close_input()
            process.stdout.close()
