"""A PostgreSQL server that Remembot installs, starts, shares between its processes and stops."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from remembot.base.errors import SetupError
from remembot.db.embedded.binaries import postgres_bin
from remembot.db.embedded.server import Server

__all__ = ["embedded_database", "postgres_bin", "running_database_url"]

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.5
_RETRY_SECONDS = 10


@asynccontextmanager
async def embedded_database(data_dir: Path, bin_dir: Path | None = None) -> AsyncIterator[str]:
    """Keeps the server of `data_dir` up, and yields a superuser's URL, which stays valid across restarts."""
    server = Server(data_dir, bin_dir)
    async with server.in_use():
        await server.ensure_running()
        watcher = asyncio.create_task(_keep_running(server))
        try:
            yield server.url
        finally:
            watcher.cancel()
            await asyncio.wait([watcher])


def running_database_url(data_dir: Path) -> str | None:
    server = Server(data_dir)
    return server.url if server.is_ready() else None


async def _keep_running(server: Server) -> None:
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        try:
            server.trim_log()
            if not server.is_alive() and not server.is_ready():
                log.warning("The embedded PostgreSQL stopped; starting it again.")
                await server.ensure_running()
            elif server.lost_programs():
                await server.ensure_running()
        except (SetupError, OSError) as error:
            log.error("%s", error)
            await asyncio.sleep(_RETRY_SECONDS)
