"""The installation's status, for Prometheus."""

from prometheus_client import CollectorRegistry, Gauge

from remembot.db.backup.schedule import last_seen
from remembot.db.pool import Connection
from remembot.service.watch.status import StatusReader


async def status_metrics(conn: Connection, status: StatusReader) -> CollectorRegistry:
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"remembot_{name}", about, labels, registry=registry)

    up = gauge("dependency_up", "0 if it is failing for any process.", "dependency")
    problem = gauge("dependency_problem", "Why it is failing.", "dependency", "cause", "fix")
    warnings = gauge("dependency_warnings", "The warnings that the console shows beside it.", "dependency")
    for each in (await status.read(conn)).dependencies:
        warnings.labels(each.name).set(len(each.warnings))
        if each.state != "off":
            up.labels(each.name).set(not each.failing)
        if each.failing:
            problem.labels(each.name, each.summary, each.fix).set(1)
    if made_at := (await last_seen(conn)).newest_at:
        gauge("backup_timestamp_seconds", "When the last scheduled backup began.").set(made_at.timestamp())
    return registry
