"""The bot's side of the parsing process: a request goes in, and chunks come back, as a line of JSON each."""

import asyncio
import json
import os
import stat
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions, Unread
from remembot.knowledge.reading.limits import LARGEST_FILE, MB, PARSING_MEMORY, PARSING_SECONDS
from remembot.knowledge.reading.tesseract import find_tesseract

# All that Python and tesseract may need to start. A jq expression can read the environment, so nothing else is passed on.
_INHERITED = (
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "TESSDATA_PREFIX",
)


class Reader:
    def __init__(self, seconds: float, memory: int, ocr_languages: str) -> None:
        self._ocr_languages = ocr_languages
        self._seconds = seconds
        self._memory = memory
        self._processes: set[Process] = set()
        self._idle: list[Process] = []

    async def read(
        self, path: Path, name: str, options: ReadOptions, media_type: str = ""
    ) -> AsyncGenerator[Chunk | Unread, None]:
        """`name` is the original file name or URL. `DocumentRefused` may be raised after some chunks."""
        request = {"path": _checked(path), "name": name, "options": asdict(options), "media_type": media_type}
        request["ocr"] = {"program": find_tesseract(), "languages": self._ocr_languages}
        process = await self._take()
        assert process.stdin and process.stdout
        reusable = False
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            seconds_left = self._seconds
            while True:
                # Only the wait for the parser is timed: a slow consumer just leaves it blocked on the pipe.
                started = time.monotonic()
                try:
                    async with asyncio.timeout(seconds_left):
                        line = await process.stdout.readline()
                except TimeoutError:
                    raise DocumentRefused("parsing_too_slow", seconds=round(self._seconds)) from None
                seconds_left -= time.monotonic() - started
                if not line.endswith(b"\n"):
                    raise DocumentRefused("parser_stopped", megabytes=self._memory // MB)
                answer = json.loads(line)
                if "chunk" in answer:
                    yield Chunk(**answer["chunk"])
                elif "unread" in answer:
                    yield Unread(**answer["unread"])
                elif "ocr_seconds" in answer:  # which have a limit of their own
                    seconds_left += answer["ocr_seconds"]
                else:
                    break
            reusable = True
            if "refused" in answer:
                raise DocumentRefused(answer["refused"], **answer["values"])
        finally:
            if reusable:
                self._idle.append(process)
            else:
                await self._end(process)

    async def close(self) -> None:
        self._idle.clear()
        await asyncio.gather(*map(self._end, list(self._processes)))

    async def _take(self) -> Process:
        while self._idle:
            process = self._idle.pop()
            if process.returncode is None:
                return process
            await self._end(process)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-X", "utf8", "-m", f"{__package__}.worker"),
            *map(str, (os.getpid(), self._seconds, self._memory)),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,  # parsers quote the document in their warnings
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},  # openpyxl imports numpy
            limit=MB,
        )
        self._processes.add(process)
        return process

    async def _end(self, process: Process) -> None:
        if process not in self._processes:
            return
        self._processes.remove(process)
        with suppress(ProcessLookupError):
            process.kill()
        assert process.stdin
        process.stdin.close()
        await process.communicate()  # wait() alone hangs while unread output fills the pipe


def _checked(path: Path) -> str:
    """The path as the worker, which runs in UTF-8 mode, spells it."""
    try:
        status = path.stat()
    except OSError as error:
        raise DocumentRefused("cannot_open", cause=str(error.strerror)) from None
    if not stat.S_ISREG(status.st_mode):
        raise DocumentRefused("cannot_open", cause="Not a regular file")
    if status.st_size > LARGEST_FILE:
        raise DocumentRefused("file_too_large", megabytes=LARGEST_FILE // MB)
    return os.fsencode(path.absolute()).decode("utf-8", "surrogateescape")


@asynccontextmanager
async def open_reader(
    *, seconds: float = PARSING_SECONDS, memory: int = PARSING_MEMORY, ocr_languages: str = ""
) -> AsyncIterator[Reader]:
    """Costs nothing until the first read, which starts a process that later reads reuse."""
    reader = Reader(seconds, memory, ocr_languages)
    try:
        yield reader
    finally:
        await reader.close()
