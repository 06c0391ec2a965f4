"""Failed work, and its retry."""

from aiohttp import web

from remembot.operating.failures import SOURCES, Failures
from remembot_adapters.web.console.forms import field, id_field
from remembot_adapters.web.console.rendering import done, render

_SHOWN = 100


def job_routes(failures: Failures) -> list[web.RouteDef]:
    async def show(request: web.Request) -> web.Response:
        return render(request, "jobs", failures=await failures.first(_SHOWN), count=await failures.count())

    async def retry(request: web.Request) -> web.Response:
        if (source := await field(request, "source")) not in SOURCES:
            raise web.HTTPBadRequest(text="There is no such kind of work.")
        await failures.retry(source, await id_field(request, "id"))
        return done("jobs", "retrying")

    async def retry_all(_request: web.Request) -> web.Response:
        await failures.retry_all()
        return done("jobs", "retrying")

    return [web.get("/jobs", show), web.post("/jobs/retry", retry), web.post("/jobs/retry-all", retry_all)]
