"""Runs a subcommand as a well-behaved process: settings, logging, signals and the exit status."""

import asyncio
import importlib
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from pydantic import SecretStr

from remembot.errors import SetupError
from remembot.logs import configure_logging
from remembot.settings import Settings, load_settings

log = logging.getLogger(__name__)

Handler = Callable[[Settings, Namespace], Coroutine[Any, Any, int | None]]


def execute(arguments: Namespace) -> int:
    configure_logging("WARNING", [])
    # Until the loop takes over, a SIGTERM ends the process as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        settings = load_settings()
        secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        configure_logging(settings.log_level, secrets, as_json=settings.log_json)
        module, _, name = arguments.handler.partition(":")
        handler: Handler = getattr(importlib.import_module(f"remembot_adapters.cli.{module}"), name)
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            return runner.run(_until_signalled(handler(settings, arguments), serving=module == "serving"))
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
