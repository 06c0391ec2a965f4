"""The parsing process. It answers `Reader`'s requests until its input closes."""

import ctypes
import json
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.reading.formats import read_chunks

_PR_SET_PDEATHSIG = 1


def _limit(name: str, value: int) -> None:
    if sys.platform != "win32":
        import resource

        kind = getattr(resource, name)
        with suppress(ValueError, OSError):  # a lower limit is already in force, or the system has none
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


def _confine(parent: int, memory: int) -> None:
    _limit("RLIMIT_AS", memory)
    _limit("RLIMIT_CORE", 0)  # a core file would hold the document
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    if sys.platform != "win32":
        os.nice(10)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            sys.exit()


def _answers(request: dict[str, Any]) -> Iterator[dict[str, object]]:
    options = ReadOptions(**request["options"])
    try:
        for chunk in read_chunks(Path(request["path"]), request["name"], options, request["media_type"]):
            yield {"chunk": vars(chunk)}
    except Refused as refusal:
        yield {"refused": refusal.reason, "values": refusal.values}
    else:
        yield {"done": True}


def main(parent: int, seconds: float, memory: int) -> None:
    _confine(parent, memory)
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)  # whatever a library prints stays out of the answers
        for line in sys.stdin:
            # The parent keeps the real time limit. This one ends an endless loop that has outlived it.
            _limit("RLIMIT_CPU", math.ceil(time.process_time() + 4 * seconds) + 1)
            for answer in _answers(json.loads(line)):
                print(json.dumps(answer), file=output, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
