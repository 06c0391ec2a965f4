"""Puts the console together."""

from collections.abc import Iterable
from importlib import resources

from aiohttp import web
from aiohttp.typedefs import Handler

from remembot.service.operator.actions import Actions
from remembot_adapters.web.console.actions import ACTIONS, show_notice_once
from remembot_adapters.web.console.address import ROOT
from remembot_adapters.web.console.guard import Guard, add_security_headers, public
from remembot_adapters.web.console.pages import explain_errors

_ASSETS = {
    "console.css": "text/css",
    "clicks.js": "text/javascript",
    "upload.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


def mount_console(
    site: web.Application, guard: Guard, actions: Actions, routes: Iterable[web.RouteDef]
) -> None:
    """Every route needs a session, unless it is marked `public`."""
    console = web.Application(middlewares=[explain_errors, guard.check, show_notice_once])
    console[ACTIONS] = actions
    console.on_response_prepare.append(add_security_headers)
    assets = [web.get(f"/static/{name}", _asset(name, kind)) for name, kind in _ASSETS.items()]
    console.add_routes([web.get("", _to_overview), *guard.routes, *routes, *assets])
    site.add_subapp(ROOT, console)
    site.router.add_get("/", _to_overview)


async def _to_overview(_request: web.Request) -> web.Response:
    raise web.HTTPSeeOther(f"{ROOT}/")


def _asset(name: str, kind: str) -> Handler:
    @public
    async def serve(_request: web.Request) -> web.Response:
        file = resources.files(__package__) / "static" / name
        return web.Response(text=file.read_text("utf-8"), content_type=kind)

    return serve
