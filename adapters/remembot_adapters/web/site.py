"""The process's one HTTP server, with its pages wired to the core."""

import logging
import os
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from aiohttp import web
from yarl import URL

from remembot.base.contract import Adapter
from remembot.base.errors import SetupError
from remembot.jobs.queue import Queue
from remembot.people.access import Access
from remembot.service.monitor import Monitor
from remembot.service.operator.actions import Actions
from remembot.service.operator.erasers import Eraser, PersonEraser, PlaceEraser
from remembot.service.operator.failures import Failures
from remembot.service.operator.figures import Figures
from remembot.service.operator.permissions import Permissions
from remembot.service.operator.sign_in import Sessions
from remembot_adapters.app.installation import Installation
from remembot_adapters.web.console.guard import Guard
from remembot_adapters.web.console.jobs import job_routes
from remembot_adapters.web.console.knowledge import KnowledgePages
from remembot_adapters.web.console.overview import overview_routes
from remembot_adapters.web.console.people import PeoplePages
from remembot_adapters.web.console.site import mount_console
from remembot_adapters.web.health import health_routes

_PARTING_SECONDS = 2
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve_http(
    installation: Installation, access: Access, queue: Queue, monitor: Monitor, adapters: Sequence[Adapter]
) -> AbstractAsyncContextManager[str]:
    settings, pool = installation.settings, installation.pool
    site = web.Application()
    site.add_routes(health_routes(monitor, pool, installation.status))
    figures, failures = Figures(pool, installation.status, access), Failures(pool, queue)
    permissions = Permissions(pool, access, installation.limits)
    erasers: dict[str, Eraser] = {
        "erase": PersonEraser(pool, access.keys),
        "erase-chat": PlaceEraser(pool, access.keys),
    }
    pages = [
        *overview_routes(figures, failures, permissions),
        *KnowledgePages(installation.global_library).routes,
        *PeoplePages(permissions, erasers).routes,
        *job_routes(figures, failures),
    ]
    mount_console(site, Guard(Sessions(pool), settings.http_host, settings.console_url), Actions(pool), pages)
    site.add_routes(route for adapter in adapters for route in getattr(adapter, "routes", ()))
    return open_server(site, settings.http_host, settings.http_port)


log = logging.getLogger(__name__)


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
