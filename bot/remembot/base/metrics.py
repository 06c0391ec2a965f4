"""Prometheus metrics. No label holds text or anyone's key, and none grows with the number of users."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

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
FAILED_TURNS = Counter(
    "remembot_failed_turns",
    "Requests that got a notice or nothing, not an answer.",
    ["reason"],
    registry=PROCESS,
)
TOKENS = Counter("remembot_tokens", "Tokens sent to and received from models.", registry=PROCESS)
_ERRORS = Counter("remembot_errors", "Warnings and errors logged.", ["level", "source"], registry=PROCESS)
# Operators' alerts name this source, which stands for intake, replies and the queue.
_WORK, _WORKERS = "remembot.work", ("remembot.service", "remembot.jobs")


class _ErrorCounter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        package = ".".join(record.name.split(".")[:2])
        _ERRORS.labels(record.levelname.lower(), _WORK if package in _WORKERS else package).inc()


@contextmanager
def counting_errors() -> Iterator[None]:
    _ERRORS.labels("error", _WORK)  # A rate needs a series that starts at zero.
    logging.getLogger().addHandler(handler := _ErrorCounter(logging.WARNING))
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
