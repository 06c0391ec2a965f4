"""Prometheus metrics. No label holds text or anyone's key, and none grows with the number of users."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.health import Health

PROCESS = CollectorRegistry()
ProcessCollector(registry=PROCESS)

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)

TURN_SECONDS = Histogram(
    "remembot_turn_seconds", "From loading memory to the stored reply.", buckets=_BUCKETS, registry=PROCESS
)
_RECALL_SECONDS = Histogram(
    "remembot_recall_seconds", "A turn's searches.", ["source"], buckets=_BUCKETS, registry=PROCESS
)
MEMORY_SECONDS, DOCUMENT_SECONDS = _RECALL_SECONDS.labels("memory"), _RECALL_SECONDS.labels("documents")
MEMORY_HITS = Counter("remembot_memory_hits", "Turns that recalled something relevant.", registry=PROCESS)
TOKENS = Counter("remembot_tokens", "Tokens sent to and received from models.", registry=PROCESS)
_ERRORS = Counter("remembot_errors", "Warnings and errors logged.", ["level", "source"], registry=PROCESS)


class _ErrorCounter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _ERRORS.labels(record.levelname.lower(), ".".join(record.name.split(".")[:2])).inc()


@contextmanager
def counting_errors() -> Iterator[None]:
    _ERRORS.labels("error", "remembot.work")  # A rate needs a series that starts at zero.
    logging.getLogger().addHandler(handler := _ErrorCounter(logging.WARNING))
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)


def health_metrics(parts: Mapping[str, Health]) -> CollectorRegistry:
    registry = CollectorRegistry()
    up = Gauge("remembot_up", "Whether a part of this process is healthy.", ["part"], registry=registry)
    for name, part in parts.items():
        up.labels(name).set(part.ok)
    return registry


async def installation_metrics(conn: Connection) -> CollectorRegistry:
    """Reads the queue and the catalogue, and no table that grows with use."""
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"remembot_{name}", about, labels, registry=registry)

    depth = gauge("queue_depth", "Jobs waiting or running.", "kind", "state")
    for kind, waiting, running in await fetch_rows(
        conn,
        """
        select kind, count(*) filter (where status = 'todo'), count(*) filter (where status = 'doing')
        from unnest(array['reply', 'background']) kind
        left join procrastinate_jobs on (queue_name = 'background') = (kind = 'background') group by kind
        """,
    ):
        depth.labels(kind, "waiting").set(waiting)
        depth.labels(kind, "running").set(running)
    gauge("queue_age_seconds", "Since the oldest unanswered message was sent.").set(
        await fetch_value(conn, "select greatest(extract(epoch from now() - min(sent_at)), 0) from requests")
    )
    gauge("database_bytes", "The whole database.").set(
        await fetch_value(conn, "select pg_database_size(current_database())")
    )
    sizes = gauge("table_bytes", "A table with its indexes.", "table")
    rows = gauge("table_rows", "PostgreSQL's estimate.", "table")
    for table, size, count in await fetch_rows(
        conn,
        """
        select relname::text, coalesce(pg_total_relation_size(oid), 0), pg_stat_get_live_tuples(oid) from pg_class
        where relkind = 'r' and relnamespace = current_schema()::regnamespace
        """,
    ):
        sizes.labels(table).set(size)
        rows.labels(table).set(count)
    return registry
