"""Temporary files for people's documents."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OWN_FILES = Path("/proc/self/fd")


@contextmanager
def scratch_file() -> Iterator[Path]:
    """An empty file that other processes of ours can open. On Linux it is in no folder, so a kill leaves no copy."""
    nameless = _OWN_FILES.is_dir()
    with (tempfile.TemporaryFile if nameless else tempfile.NamedTemporaryFile)(prefix="remembot-") as file:
        yield _OWN_FILES.resolve() / str(file.fileno()) if nameless else Path(file.name)
