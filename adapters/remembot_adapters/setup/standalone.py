"""Runs the two commands that must work when the settings do not load."""

import asyncio
import importlib
import logging
import signal
import sys
from argparse import Namespace

from remembot.errors import SetupError
from remembot.logs import configure_logging

log = logging.getLogger(__name__)

# The checks put each failure in their own words, which a log line would only repeat.
QUIET = "ERROR"


def run(arguments: Namespace) -> int:
    configure_logging(QUIET, [])
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    module, _, name = arguments.handler.partition(":")
    try:
        handler = getattr(importlib.import_module(f"remembot_adapters.cli.{module}"), name)
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return int(runner.run(handler(arguments)))
    except SetupError as error:
        print(f"remembot: {error}", file=sys.stderr)
    except Exception:
        log.exception("Remembot stopped because of a bug")
    return 1
