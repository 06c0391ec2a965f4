"""Opening a named chat, on the screen that there is."""

import asyncio
import hashlib
import io
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from filelock import FileLock, Timeout

from remembot.base.contract import Adapter
from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot_adapters.terminal.adapter import Screen, TerminalAdapter
from remembot_adapters.terminal.piped import PipedScreen


@asynccontextmanager
async def connect(settings: Settings, name: str = "local") -> AsyncIterator[Adapter]:
    if not (name and name.isprintable() and len(name) <= 100):
        raise SetupError("That cannot name a chat. Use 1 to 100 printable characters.")
    async with _only_chat_named(settings, name):
        yield TerminalAdapter(name, _screen())


def _screen() -> Screen:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from remembot_adapters.terminal.interactive import InteractiveScreen

        return InteractiveScreen()
    return PipedScreen()


@asynccontextmanager
async def _only_chat_named(settings: Settings, name: str) -> AsyncIterator[None]:
    """Two chats with one name share a lane, and would take each other's replies."""
    lock = FileLock(settings.data_dir / "terminal" / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.lock")

    def acquired() -> bool:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise SetupError(
                f"Cannot use the data folder {settings.data_dir}: {error.strerror}. "
                "Make it a writable folder, or set REMEMBOT_DATA_DIR to one."
            ) from error
        return True

    if not acquired():
        print(f'The chat "{name}" is open in another terminal. Waiting for it to end...', file=sys.stderr)
        while not acquired():  # noqa: ASYNC110 (another process cannot set an event)
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()
