"""Every change goes through here: it is made once, and answered by a redirect to a page that says what came of it."""

import secrets
from collections.abc import Awaitable, Callable

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from yarl import URL

from remembot.base.text import clean
from remembot.people.access import digest
from remembot.service.operator.actions import Actions, Done
from remembot_adapters.web.console.address import ROOT
from remembot_adapters.web.console.forms import field
from remembot_adapters.web.console.pages import NOTICE, SESSION

ACTIONS = web.AppKey("actions", Actions)


async def carry_out(
    request: web.Request, act: Callable[[], Awaitable[Done]], page: str, /, **query: str
) -> web.Response:
    """Raises what `act` does. Each rendering of a form has its own `once`, which is how a repeat is known."""
    sent = repr(list((await request.post()).items())) if await field(request, "once") else secrets.token_hex()
    id = digest(f"{request[SESSION]} {request.path} {sent}")
    await request.app[ACTIONS].once(request[SESSION], id, act)
    location = URL(f"{ROOT}/{page}").with_query(
        {name: value for name, value in query.items() if value} | {"done": id}
    )
    return web.Response(status=303, headers={hdrs.LOCATION: str(location)})


async def outcome(request: web.Request, *, only_unseen: bool) -> Done | None:
    """The address holds only an id, so a link cannot put words of its own on a page."""
    id = clean(request.query.get("done", ""))
    if not (id and SESSION in request):
        return None
    return await request.app[ACTIONS].outcome(request[SESSION], id, only_unseen=only_unseen)


@web.middleware
async def show_notice_once(request: web.Request, handler: Handler) -> web.StreamResponse:
    if done := await outcome(request, only_unseen=True):
        request[NOTICE] = done
    return await handler(request)
