"""Runs a subcommand as a well-behaved process: settings, logging, signals and the exit status."""

import asyncio
import importlib
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from remembot.base.errors import SetupError
from remembot.base.logs import configure_logging
from remembot_adapters.app.platforms import load_settings
from remembot_adapters.setup.configuration import QUIET, log_discreetly

log = logging.getLogger(__name__)


def execute(arguments: Namespace) -> int:
    module, _, name = arguments.handler.partition(":")
    mending = module in ("setup", "doctor")  # these must work when the settings do not load
    configure_logging(QUIET if mending else "WARNING", [])
    # Until the loop takes over, a SIGTERM ends the process as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        if not mending:
            settings = load_settings()
            log_discreetly(settings, settings.log_level)
        handler = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop if mending else _new_loop) as runner:
            if mending:
                return int(runner.run(handler(arguments)))
            return runner.run(_until_signalled(handler(settings, arguments), serving=module == "run"))
    except SetupError as error:
        print(f"remembot: {error}", file=sys.stderr)
    except BrokenPipeError:  # as in `remembot recall | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        log.exception("Remembot stopped because of a bug")
    return 1


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.SelectorEventLoop()  # psycopg cannot use the default one
    import uvloop

    return uvloop.new_event_loop()


async def _until_signalled(work: Coroutine[Any, Any, int | None], *, serving: bool) -> int:
    """A signal is how a server is meant to stop. Any other command that gets one has not done its job."""
    task = asyncio.create_task(work)

    def stop() -> None:
        if not task.cancelling():  # a second signal must not cut the clean-up short
            task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        with suppress(NotImplementedError):
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup ignores SIGHUP
                asyncio.get_running_loop().add_signal_handler(number, stop)
    try:
        return await task or 0
    except asyncio.CancelledError:
        return 0 if serving else 130
