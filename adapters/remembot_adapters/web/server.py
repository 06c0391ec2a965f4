"""The process's one HTTP server."""

import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from yarl import URL

from remembot.errors import SetupError

log = logging.getLogger(__name__)

_PARTING_SECONDS = 2
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@asynccontextmanager
async def open_server(site: web.Application, host: str, port: int) -> AsyncIterator[str]:
    """Yields the address at which this machine reaches it."""
    # A malformed request is logged with its bytes, which may hold a secret.
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=_PARTING_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise SetupError(
                f"Cannot listen on {host} port {port} ({_cause(error)}). "
                "Change REMEMBOT_HTTP_PORT (0 picks a free one) or REMEMBOT_HTTP_HOST."
            ) from None
        bound_host, bound_port = runner.addresses[0][:2]
        log.info("Serving HTTP on %s", URL.build(scheme="http", host=bound_host, port=bound_port))
        yield str(URL.build(scheme="http", host=_LOOPBACK_FOR.get(bound_host, bound_host), port=bound_port))
    finally:
        await runner.cleanup()


def _cause(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "no such host"
    return os.strerror(error.errno).lower() if error.errno else "not an address of this machine"


def _is_our_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not type(error).__module__.startswith("aiohttp.http_exceptions")
