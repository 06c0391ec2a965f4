"""Who is allowed, budgets, and erasing a person or a chat."""

import re
from collections.abc import Mapping
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from remembot.base.keys import tidy_key
from remembot.base.text import as_number
from remembot.service.operator.actions import Done, Refused
from remembot.service.operator.erasers import Eraser
from remembot.service.operator.permissions import Permissions
from remembot_adapters.web.console.actions import carry_out, outcome
from remembot_adapters.web.console.address import ROOT
from remembot_adapters.web.console.forms import field
from remembot_adapters.web.console.pages import render


class PeoplePages:
    def __init__(self, permissions: Permissions, erasers: Mapping[str, Eraser]) -> None:
        self._permissions = permissions
        self._erasers = erasers

    @property
    def routes(self) -> list[web.RouteDef]:
        forms: dict[str, Handler] = {
            "allow": self._allow,
            "disallow": self._disallow,
            "budget": self._set_budget,
        }
        for action in self._erasers:
            forms[action] = partial(self._preview, action)
            forms[f"{action}/confirm"] = partial(self._erase, action)
        return [
            web.get("/people", self._show),
            web.get("/people/erased", self._erased),
            *(
                web.post(f"/people/{path}", partial(self._explaining, handler))
                for path, handler in forms.items()
            ),
        ]

    async def _explaining(self, handler: Handler, request: web.Request) -> web.StreamResponse:
        try:
            return await handler(request)
        except Refused as refusal:
            return await self._show(request, str(refusal))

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
        return await carry_out(
            request, partial(self._permissions.allow, await field(request, "key")), "people"
        )

    async def _disallow(self, request: web.Request) -> web.Response:
        return await carry_out(
            request, partial(self._permissions.disallow, await field(request, "key")), "people"
        )

    async def _set_budget(self, request: web.Request) -> web.Response:
        key, typed = await field(request, "key"), await field(request, "tokens")
        tokens = as_number(re.sub(r"[,\s](?=[0-9]{3}\b)", "", typed))
        if typed and tokens is None:
            raise Refused("A budget is a whole number of tokens, or 0 for no limit.")
        return await carry_out(request, partial(self._permissions.set_budget, key, tokens), "people")

    async def _preview(self, action: str, request: web.Request) -> web.Response:
        key = tidy_key(await field(request, "key"))
        footprint = await self._erasers[action].preview(key)
        return render(request, "erase", key=key, action=action, erased=False, **vars(footprint))

    async def _erase(self, action: str, request: web.Request) -> web.Response:
        key = tidy_key(await field(request, "key"))

        async def erase() -> Done:
            footprint = await self._erasers[action].erase(key)
            return Done(f"Erased {key}.", details=vars(footprint) | {"key": key, "action": action})

        return await carry_out(request, erase, "people/erased")

    async def _erased(self, request: web.Request) -> web.Response:
        done = await outcome(request, only_unseen=False)
        if not (done and done.details):
            raise web.HTTPSeeOther(f"{ROOT}/people")
        return render(request, "erase", erased=True, notice=None, **done.details)
