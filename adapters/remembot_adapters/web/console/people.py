"""Who is allowed, budgets, and erasing a person."""

import re

from aiohttp import web

from remembot.operating.erasing import Eraser
from remembot.operating.permissions import Permissions
from remembot.text import as_number
from remembot_adapters.web.console.forms import field
from remembot_adapters.web.console.rendering import done, render

_NO_KEY = "That is not a key. Write it as telegram:12345 or discord:67890; the bot tells a stranger theirs."
_UNKNOWN = "The bot has never met anyone with that key, so nothing is stored. Write it as telegram:12345."


class PeoplePages:
    def __init__(self, permissions: Permissions, eraser: Eraser) -> None:
        self._permissions = permissions
        self._eraser = eraser

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/people", self._show),
            web.post("/people/allow", self._allow),
            web.post("/people/disallow", self._disallow),
            web.post("/people/budget", self._set_budget),
            web.post("/people/erase", self._preview),
            web.post("/people/erase/confirm", self._erase),
        ]

    async def _show(self, request: web.Request, problem: str | None = None) -> web.Response:
        """With a problem, the form that was sent keeps what was typed."""
        return render(
            request,
            "people",
            400 if problem else 200,
            problem=problem,
            sent=request.path.rpartition("/")[2],
            typed={name: await field(request, name) for name in ("key", "tokens")},
            allowed=await self._permissions.allowed(),
            budgets=await self._permissions.budgets(),
        )

    async def _allow(self, request: web.Request) -> web.Response:
        if await self._permissions.allow(await field(request, "key")):
            return done("people", "allowed")
        return await self._show(request, _NO_KEY)

    async def _disallow(self, request: web.Request) -> web.Response:
        if await self._permissions.disallow(await field(request, "key")):
            return done("people", "disallowed")
        return await self._show(request, "That key is an owner's, is in the settings, or is not on the list.")

    async def _set_budget(self, request: web.Request) -> web.Response:
        typed = await field(request, "tokens")
        tokens = as_number(re.sub(r"[,\s](?=[0-9]{3}\b)", "", typed))
        if typed and tokens is None:
            return await self._show(request, "A budget is a whole number of tokens, or 0 for no limit.")
        if await self._permissions.set_budget(await field(request, "key"), tokens):
            return done("people", "budget")
        return await self._show(request, _NO_KEY)

    async def _preview(self, request: web.Request) -> web.Response:
        key = await field(request, "key")
        if footprint := await self._eraser.preview(key):
            return render(request, "erase", key=key, footprint=footprint, erased=False)
        return await self._show(request, _UNKNOWN)

    async def _erase(self, request: web.Request) -> web.Response:
        key = await field(request, "key")
        if footprint := await self._eraser.erase(key):
            return render(request, "erase", key=key, footprint=footprint, erased=True)
        return await self._show(request, _UNKNOWN)
