"""The first page: health, charts and counts."""

from dataclasses import dataclass
from datetime import UTC, timedelta

from aiohttp import web

from remembot.operating.failures import Failures
from remembot.operating.figures import Activity, Figures, combined
from remembot_adapters.web.console.charts import Chart, Series
from remembot_adapters.web.console.quantities import number, percent, seconds, size
from remembot_adapters.web.console.rendering import render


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


def overview_routes(figures: Figures, failures: Failures) -> list[web.RouteDef]:
    async def show(request: web.Request) -> web.Response:
        period = _PERIODS.get(request.query.get("period", ""), _PERIODS["day"])
        processes = await figures.processes()
        return render(
            request,
            "overview",
            processes=processes,
            well=all(each.alive and all(part.ok for part in each.parts.values()) for each in processes),
            failing=await failures.count(),
            holdings=await figures.holdings(),
            periods=_PERIODS,
            period=period,
            charts=_charts(await figures.activity(period.step, period.steps), period.label),
        )

    return [web.get("/", show)]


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
