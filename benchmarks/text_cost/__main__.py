"""Whether a text ten times as long costs more than ten times as much, or comes out many times its size.

Gives every reader every shape at two lengths. Times are CPU seconds. Exits with status 1 on any finding.
"""

import argparse
import faulthandler
import gc
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.text_cost.readers import READERS, Messages
from benchmarks.text_cost.texts import FEW_SHAPES, SHAPES, written

# Linear is 10, and quadratic 100. A processor's caches and its other work account for the margin.
MOST_GROWTH = 30
NEGLIGIBLE_SECONDS = 0.01
PATIENCE_SECONDS = 10
TRIES = 5
MOST_SWELLING = 6
LEAST_IN_A_MESSAGE = 400


class _Unfinished(BaseException):
    """No reader catches it."""


@dataclass(frozen=True)
class Trial:
    seconds: float
    """At the greater length."""
    fault: str = ""


def try_out(read: Callable[[str], object], shape: str, length: int) -> Trial:
    short, long = written(shape, length), written(shape, 10 * length)
    quick = slow = float("inf")
    try:
        for _ in range(TRIES):  # Noise only ever adds time, so growth counts only if every try shows it.
            quick = min(quick, _timed(read, short)[0])
            seconds, result = _timed(read, long)
            slow = min(slow, seconds)
            growth = slow / max(quick, 1e-6) * 10 * len(short) / len(long)
            if slow < NEGLIGIBLE_SECONDS or growth <= MOST_GROWTH:
                return Trial(slow, _swelling(long, result))
    except _Unfinished:
        return Trial(PATIENCE_SECONDS, f"unfinished after {PATIENCE_SECONDS} s")
    except RecursionError:
        return Trial(0, "overflows the stack")
    return Trial(slow, f"{growth:.0f} times the time: {quick:.4f} s, then {slow:.3f} s")


def _swelling(text: str, result: object) -> str:
    if isinstance(result, Messages):
        if len(result) > 5 + len(text) / LEAST_IN_A_MESSAGE:
            return f"{len(text):,} characters become {len(result):,} messages"
        result = "".join(result)
    if isinstance(result, str) and len(result) > MOST_SWELLING * len(text):
        return f"{len(text):,} characters become {len(result):,}"
    return ""


def _timed(read: Callable[[str], object], text: str) -> tuple[float, object]:
    gc.disable()  # A collection's cost depends on everything else in memory.
    signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
    faulthandler.dump_traceback_later(12 * PATIENCE_SECONDS, exit=True)  # for C code that heeds no signal
    try:
        start = time.thread_time()
        result = read(text)
        return time.thread_time() - start, result
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        faulthandler.cancel_dump_traceback_later()
        gc.enable()


def _give_up(*_: object) -> None:
    raise _Unfinished


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"default: all of {', '.join(READERS)}")
    parser.add_argument(
        "--length",
        type=int,
        default=5000,
        help="of the shorter text, which must exceed a message (default: 5000)",
    )
    parser.add_argument(
        "--short", action="store_true", help="only a few shapes, of the kinds found at fault before"
    )
    options = parser.parse_args()
    if unknown := set(options.readers) - READERS.keys():
        parser.error(f"no such reader: {', '.join(sorted(unknown))}")
    signal.signal(signal.SIGPROF, _give_up)
    faults = 0
    for name in options.readers or READERS:
        read, trials = READERS[name], {}
        read("Warm up **猫** [1].")
        for shape in FEW_SHAPES if options.short else SHAPES:
            trials[shape] = trial = try_out(read, shape, options.length)
            if trial.fault:
                faults += 1
                print(f"FAULT {name} {shape[:60]!r}: {trial.fault}", flush=True)
        worst = max(trials, key=lambda shape: trials[shape].seconds)
        print(
            f"{name}: {len(trials)} shapes, at most {trials[worst].seconds:.3f} s, for {worst[:60]!r}",
            flush=True,
        )
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
