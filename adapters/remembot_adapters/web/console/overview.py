"""The first page: health, charts and counts."""

from dataclasses import dataclass
from datetime import UTC, timedelta

from aiohttp import web

from remembot.service.operator.failures import Failures
from remembot.service.operator.figures import Activity, Figures, combined
from remembot.service.operator.permissions import Permissions
from remembot.service.watch.status import Status
from remembot_adapters.web.console.charts import Chart, Series
from remembot_adapters.web.console.pages import render
from remembot_adapters.web.console.quantities import number, percent, seconds, size


@dataclass(frozen=True)
class _Period:
    name: str
    step: timedelta
    steps: int
    label: str


_PERIODS = {
    "day": _Period("24 hours", timedelta(hours=1), 24, "%a %H:%M"),
    "week": _Period("7 days", timedelta(hours=6), 28, "%d %b %H:%M"),
    "month": _Period("30 days", timedelta(days=1), 30, "%d %b"),
}


def overview_routes(figures: Figures, failures: Failures, permissions: Permissions) -> list[web.RouteDef]:
    async def show(request: web.Request) -> web.Response:
        period = _PERIODS.get(request.query.get("period", ""), _PERIODS["day"])
        status, failing = await figures.status(), await failures.count()
        spent = (await permissions.budgets()).spent
        return render(
            request,
            "overview",
            verdict=_verdict(status, failing, bool(spent)),
            processes=status.processes,
            dependencies=status.dependencies,
            owners=await figures.owners_to_alert(status),
            spent=len(spent),
            failing=failing,
            failed_turns=await failures.turn_count(period.step * period.steps),
            holdings=await figures.holdings(),
            periods=_PERIODS,
            period=period,
            charts=_charts(await figures.activity(period.step, period.steps), period.label),
        )

    return [web.get("/", show)]


def _verdict(status: Status, failing_jobs: int, spent: bool) -> str:
    if status.failing or status.stuck or failing_jobs or not all(each.alive for each in status.processes):
        return "Something needs a look"
    if not status.processes:
        return "Starting up"
    if spent or any(each.warnings for each in status.dependencies):
        return "Working, with a warning"
    return "All is well"


def _charts(steps: list[Activity], label: str) -> list[Chart]:
    labels, whole = [step.start.astimezone(UTC).strftime(label) for step in steps], combined(steps)

    def series(name: str) -> Series:
        return Series(labels, [getattr(step, name) for step in steps], getattr(whole, name))

    return [
        Chart("Turns", "Messages answered", series("turns"), number, bars=True),
        Chart("Latency", "Mean time to compose an answer", series("latency"), seconds),
        Chart("Memory hit rate", "Turns that recalled something", series("hit_rate"), percent, ceiling=1),
        Chart("Tokens", "Sent to and received from models", series("tokens"), number, bars=True),
        Chart("Storage", "The whole database", series("database_bytes"), size),
    ]
