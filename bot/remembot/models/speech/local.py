"""The bot's side of the `speech` extra. Each recording has a process of its own, at a low priority.

So a short one never waits for a long one, /stop frees the CPU, and an idle bot holds no model in memory.
"""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from enum import IntEnum
from importlib.util import find_spec

from remembot.models.errors import ModelError
from remembot.models.speech.recording import Recording, Unusable

INSTALL = "run `scripts/in-venv --speech remembot doctor` in a clone, or else install remembot[speech]"
AT_ONCE = 3

_LOADING_SECONDS = 1800  # the first time, that is a download
_SLOWEST = 4  # seconds of work for a second of sound


class Exit(IntEnum):
    """How the process says what went wrong."""

    JUNK = 10
    TOO_LONG = 11
    NO_MODEL = 12


def is_installed() -> bool:
    return find_spec("faster_whisper") is not None


class LocalWhisper:
    def __init__(self, name: str) -> None:
        self.name = name
        self._places = asyncio.Semaphore(AT_ONCE)

    async def transcribe(self, recording: Recording, longest: float) -> str:
        if not is_installed():
            raise ModelError("refused", f"a local Whisper needs the speech extra; {INSTALL}")
        async with self._places:
            return (await _run(recording, longest, self.name)).decode()

    async def close(self) -> None:
        """A process ends with the call that started it."""


async def as_wav(recording: Recording, longest: float) -> Recording:
    return Recording(await _run(recording, longest), ".wav")


async def _run(recording: Recording, longest: float, *model: str) -> bytes:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", f"{__package__}.worker", str(os.getpid()), str(longest), *model),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,  # decoders quote a file's tags in their warnings
    )
    try:
        async with asyncio.timeout(_LOADING_SECONDS + _SLOWEST * longest):
            output, _ = await process.communicate(recording.content)
    except TimeoutError:
        raise ModelError("busy", "it took too long; choose a smaller model") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    match process.returncode:
        case 0:
            return output
        case Exit.JUNK:
            raise Unusable("junk")
        case Exit.TOO_LONG:
            raise Unusable("too_long")
        case Exit.NO_MODEL:
            fix = "check the network, and name a model that faster-whisper has, such as small, or a folder with one"
            raise ModelError("refused", f"it could not be loaded ({output.decode()}); {fix}")
    raise ModelError(
        "unreachable", f"its process ended with status {process.returncode}; check the free memory"
    )
