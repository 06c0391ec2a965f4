"""File locks that can be shared, and inherited by children. One is freed when its last holder dies."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

POLL_SECONDS = 0.01


@asynccontextmanager
async def locked(path: Path, *, shared: bool = False) -> AsyncIterator[int]:
    """Waits for the lock and yields its descriptor. A child given that keeps the lock after this ends."""
    descriptor = _open(path)
    try:
        while not _try_lock(descriptor, shared):  # noqa: ASYNC110 (a blocking flock cannot be cancelled)
            await asyncio.sleep(POLL_SECONDS)
        yield descriptor
    finally:
        os.close(descriptor)


def is_free(path: Path, *, shared: bool = False) -> bool:
    descriptor = _open(path)
    try:
        return _try_lock(descriptor, shared)
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def _try_lock(descriptor: int, shared: bool) -> bool:
    import fcntl  # not on Windows, where this package must still import in order to explain itself

    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
