"""Who gets in: the Host check, the session, CSRF, and the headers that confine the browser."""

import hmac
import ipaddress
from collections.abc import Callable
from typing import TypeVar

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from yarl import URL

from remembot.base.text import clean
from remembot.service.operator.sign_in import LINK_LIFE, SESSION_LIFE, Sessions
from remembot_adapters.web.console.address import ROOT, public_origin
from remembot_adapters.web.console.forms import field, leading_field
from remembot_adapters.web.console.pages import CSRF, SESSION, render

COOKIE = "remembot_console"

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_FORGED = (
    "This form did not come from your console session, so nothing was done. Reload the page and try again."
)

F = TypeVar("F", bound=Callable[..., object])


def public(handler: F) -> F:
    """Lets a route be used without a session."""
    vars(handler)["public"] = True
    return handler


async def add_security_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


class Guard:
    def __init__(self, sessions: Sessions, listening_on: str, public_url: str | None) -> None:
        self._sessions = sessions
        self._public = public_origin(public_url)
        self._names = {"localhost", listening_on.lower(), self._public and self._public.host}

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/sign-in", self._offer),
            web.post("/sign-in", self._sign_in),
            web.post("/sign-out", self._sign_out),
        ]

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_our_host(request):
            return web.Response(
                status=421,
                text="The console does not answer under this name. If it should, set REMEMBOT_CONSOLE_URL.",
            )
        changes = request.method not in (hdrs.METH_GET, hdrs.METH_HEAD)
        if changes and self._is_from_elsewhere(request):
            raise web.HTTPForbidden(text=_FORGED)
        if getattr(request.match_info.handler, "public", False):
            return await handler(request)
        session = clean(request.cookies.get(COOKIE, ""))
        if not (session and await self._sessions.is_open(session)):
            return _signed_out(request, status=401)
        request[SESSION] = session
        request[CSRF] = hmac.new(session.encode(), b"csrf", "sha256").hexdigest()
        if changes and not hmac.compare_digest(
            (await leading_field(request, "csrf")).encode(), request[CSRF].encode()
        ):
            raise web.HTTPForbidden(text=_FORGED)
        return await handler(request)

    def _is_our_host(self, request: web.Request) -> bool:
        """Stops DNS rebinding. Any port will do, since a tunnel or a container may change it."""
        try:
            host = URL.build(scheme="http", authority=request.headers.get(hdrs.HOST, "")).host
            return bool(host and (host in self._names or ipaddress.ip_address(host).is_loopback))
        except ValueError:
            return False

    def _is_from_elsewhere(self, request: web.Request) -> bool:
        if site := request.headers.get("Sec-Fetch-Site"):
            return site not in ("same-origin", "none")
        # Our own forms send a null origin, because of the referrer policy. The CSRF token then decides alone.
        origin = request.headers.get(hdrs.ORIGIN, "null")
        return origin not in ("null", f"http://{request.host}", str(self._public))

    @public
    async def _offer(self, request: web.Request) -> web.Response:
        """Spends nothing, since previews and prefetches open links too."""
        token = request.query.get("token")
        if token is None:
            return _signed_out(request)
        if await self._sessions.link_works(token):
            return render(request, "sign_in", token=token)
        return _signed_out(request, status=401, spent=True)

    @public
    async def _sign_in(self, request: web.Request) -> web.Response:
        if not (
            session := await self._sessions.open(await field(request, "token"), await field(request, "once"))
        ):
            return _signed_out(request, status=401, spent=True)
        response = web.Response(status=303, headers={hdrs.LOCATION: f"{ROOT}/"})
        response.set_cookie(
            COOKIE,
            session,
            path=ROOT,
            max_age=int(SESSION_LIFE.total_seconds()),
            httponly=True,
            samesite="Strict",
            secure=bool(self._public and self._public.scheme == "https"),
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._sessions.close(request.cookies[COOKIE])
        response = web.Response(status=303, headers={hdrs.LOCATION: f"{ROOT}/sign-in"})
        response.del_cookie(COOKIE, path=ROOT)
        return response


def _signed_out(request: web.Request, status: int = 200, spent: bool = False) -> web.Response:
    return render(request, "sign_in", status, token=None, spent=spent, minutes=LINK_LIFE.seconds // 60)
