"""Wires the HTTP server's pages to the core."""

from aiohttp import web

from remembot.monitor import Monitor
from remembot.operating.erasing import Eraser
from remembot.operating.failures import Failures
from remembot.operating.figures import Figures
from remembot.operating.permissions import Permissions
from remembot.operating.sign_in import Sessions
from remembot.privacy.access import Access
from remembot.work.queue import Queue
from remembot_adapters.installation import Installation
from remembot_adapters.web.console.guard import Guard
from remembot_adapters.web.console.jobs import job_routes
from remembot_adapters.web.console.knowledge import KnowledgePages
from remembot_adapters.web.console.overview import overview_routes
from remembot_adapters.web.console.people import PeoplePages
from remembot_adapters.web.console.site import mount_console
from remembot_adapters.web.health import health_routes


def build_site(installation: Installation, access: Access, queue: Queue, monitor: Monitor) -> web.Application:
    settings, pool = installation.settings, installation.pool
    site = web.Application()
    site.add_routes(health_routes(monitor, pool))
    failures = Failures(pool, queue)
    pages = [
        *overview_routes(Figures(pool), failures),
        *KnowledgePages(installation.global_library).routes,
        *PeoplePages(Permissions(pool, access, installation.limits), Eraser(pool)).routes,
        *job_routes(failures),
    ]
    mount_console(site, Guard(Sessions(pool), settings.http_host, settings.console_url), pages)
    return site
