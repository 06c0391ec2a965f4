"""Logging that cannot carry a secret or anyone's words."""

import json
import logging
import sys
import traceback
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any


class DiscreetFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = [secret for secret in secrets if len(secret) >= 8]

    def format(self, record: logging.LogRecord) -> str:
        return self._redacted(super().format(record))

    def _redacted(self, line: str) -> str:
        for secret in self._secrets:
            line = line.replace(secret, "[secret]")
        return line

    def formatException(self, ei: Any) -> str:
        return describe(ei[1]) if ei[1] else ""


class JsonFormatter(DiscreetFormatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": self._redacted(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = self._redacted(self.formatException(record.exc_info))
        return json.dumps(entry)


def describe(error: BaseException) -> str:
    """A traceback without the exceptions' messages, which often quote the data at fault."""
    parts = []
    if isinstance(error, BaseExceptionGroup):
        parts += [describe(inner) for inner in error.exceptions]
    elif error.__cause__:
        parts.append(describe(error.__cause__))
    frames = "".join(traceback.format_tb(error.__traceback__))
    return "\n".join([*parts, f"{frames}{type(error).__module__}.{type(error).__qualname__}"])


class _CurrentStderr:
    """Looks `sys.stderr` up on every write, because the terminal chat swaps it to keep its prompt whole."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)

    def flush(self) -> None:
        sys.stderr.flush()


def configure_logging(level: str, secrets: Iterable[str], *, as_json: bool = False) -> None:
    handler = logging.StreamHandler(_CurrentStderr())
    handler.setFormatter(JsonFormatter(secrets) if as_json else DiscreetFormatter(secrets))
    # Below WARNING, libraries log request URLs and payloads. So the level applies to our loggers alone.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("remembot", "remembot_adapters"):
        logging.getLogger(name).setLevel(level)
    for name in ("apscheduler", "psycopg", "procrastinate"):
        logging.getLogger(name).setLevel(logging.ERROR)
