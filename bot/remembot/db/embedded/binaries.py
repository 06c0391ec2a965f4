"""Finding PostgreSQL's programs, and installing them on first use."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from remembot.base.errors import SetupError
from remembot.base.settings import cache_dir
from remembot.db.embedded.locks import locked

MAJOR_VERSION = 18


def require_unix() -> None:
    if sys.platform == "win32":
        raise SetupError(
            "The embedded database does not run on Windows. "
            "Run Remembot in WSL, or set REMEMBOT_DATABASE_URL to a PostgreSQL with pgvector."
        )


async def postgres_bin(bin_dir: Path | None = None) -> Path:
    """The folder that holds `postgres`, `initdb`, `psql` and `pg_dump`."""
    require_unix()
    if bin_dir is not None:
        return _checked(bin_dir)
    prefix = download_folder()
    if not is_whole(prefix):
        try:
            await _install(prefix)
        except OSError as error:
            raise SetupError(
                f"Cannot install PostgreSQL in {prefix.parent}: {error.strerror}. "
                "Make that folder writable, or set XDG_CACHE_HOME to one that is."
            ) from error
    return prefix / "bin"


def download_folder() -> Path:
    return cache_dir() / f"postgresql-{MAJOR_VERSION}"


def is_whole(prefix: Path) -> bool:
    """A cleaner may take single files. Each new session loads these libraries afresh."""
    libraries = (prefix / "lib" / name for name in ("plpgsql", "vector", "btree_gin"))
    return _has_programs(prefix / "bin") and all(
        any(library.with_suffix(suffix).exists() for suffix in (".so", ".dylib")) for library in libraries
    )


def _has_programs(folder: Path) -> bool:
    return all(os.access(folder / program, os.X_OK) for program in ("postgres", "initdb"))


def _checked(bin_dir: Path) -> Path:
    if not _has_programs(bin_dir):
        raise SetupError(
            f"REMEMBOT_POSTGRES_BIN is {bin_dir}, which lacks the programs postgres and initdb. "
            "Set it to PostgreSQL's bin folder, or unset it to have one downloaded."
        )
    return bin_dir.absolute()


async def _install(prefix: Path) -> None:
    """Builds the installation beside `prefix` and renames it, so that it is there whole or not at all."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    async with locked(prefix.with_suffix(".lock")) as lock:
        if is_whole(prefix):
            return
        scratch = prefix.with_suffix(".partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            await _download(scratch, prefix, lock)
            shutil.rmtree(prefix, ignore_errors=True)
            (scratch / "prefix").rename(prefix)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


async def _download(scratch: Path, prefix: Path, lock: int) -> None:
    print(f"Downloading PostgreSQL {MAJOR_VERSION} and pgvector (about 42 MB, once)...", file=sys.stderr)
    # In a process of its own, rattler can be stopped at any point and leaves no threads or memory behind.
    script = Path(__file__).with_name("download.py")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", script, str(MAJOR_VERSION), scratch, prefix),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        pass_fds=[lock],
        start_new_session=True,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        cause = " ".join(output.decode(errors="replace").split())[:300] or f"exit status {process.returncode}"
        raise SetupError(
            f"Could not download PostgreSQL from conda-forge ({cause}). Check the network and the free disk "
            "space, or set REMEMBOT_POSTGRES_BIN or REMEMBOT_DATABASE_URL to use a PostgreSQL of your own."
        )
