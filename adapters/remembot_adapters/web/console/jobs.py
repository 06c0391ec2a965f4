"""What is failing, the turns that failed, and retrying work."""

from functools import partial

from aiohttp import web

from remembot.service.operator.failures import SOURCES, Failures
from remembot.service.operator.figures import Figures
from remembot.service.watch.failed_turns import KEPT
from remembot_adapters.web.console.actions import carry_out
from remembot_adapters.web.console.forms import field, id_field
from remembot_adapters.web.console.pages import render

_SHOWN = 100


def job_routes(figures: Figures, failures: Failures) -> list[web.RouteDef]:
    async def show(request: web.Request) -> web.Response:
        status = await figures.status()
        return render(
            request,
            "jobs",
            troubles=[*status.failing, *status.stuck],
            failures=await failures.first(_SHOWN),
            count=await failures.count(),
            turns=await failures.turns(_SHOWN),
            turn_count=await failures.turn_count(KEPT),
            days=KEPT.days,
        )

    async def retry(request: web.Request) -> web.Response:
        if (source := await field(request, "source")) not in SOURCES:
            raise web.HTTPBadRequest(text="There is no such kind of work.")
        return await carry_out(
            request, partial(failures.retry, source, await id_field(request, "id")), "jobs"
        )

    async def retry_all(request: web.Request) -> web.Response:
        return await carry_out(request, failures.retry_all, "jobs")

    return [web.get("/jobs", show), web.post("/jobs/retry", retry), web.post("/jobs/retry-all", retry_all)]
