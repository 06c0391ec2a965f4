"""For a child process that works on a stranger's file."""

import ctypes
import os
import signal
import sys
from contextlib import suppress

_PR_SET_PDEATHSIG = 1


def limit(name: str, value: int) -> None:
    if sys.platform != "win32":
        import resource

        kind = getattr(resource, name)
        with suppress(ValueError, OSError):  # a lower limit is already in force, or the system has none
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


def serve_under(parent: int) -> None:
    """Gives way to the parent, and ends with it."""
    limit("RLIMIT_CORE", 0)  # a core file would hold the person's file
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    if sys.platform != "win32":
        os.nice(10)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            sys.exit()
