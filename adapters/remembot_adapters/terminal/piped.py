"""Lines from a pipe or a file in, plain text out."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext

from remembot.base.contract import CommandInfo
from remembot_adapters.terminal.markup import harmless, plain_text


class PipedScreen:
    def __init__(self) -> None:
        # Not sys.stdin itself: Python aborts at exit if a thread is still reading that.
        source = sys.stdin.fileno() if sys.stdin else os.devnull
        self._input = open(source, encoding="utf-8-sig", errors="replace", closefd=not sys.stdin)  # noqa: SIM115

    def in_use(self, commands: Sequence[CommandInfo]) -> AbstractContextManager[None]:
        return nullcontext()

    async def read(self) -> str:
        line: Future[str] = Future()
        line.set_running_or_notify_cancel()

        def read_line() -> None:
            try:
                line.set_result(self._input.readline())
            except OSError:  # a terminal that hung up, or nohup's unreadable input
                line.set_result("")

        # Not the loop's executor, which waits at exit for a read that may never end.
        threading.Thread(target=read_line, name="standard input", daemon=True).start()
        if text := await asyncio.wrap_future(line):
            return text
        raise EOFError

    async def wait_for(self, answer: Awaitable[None]) -> None:
        await answer

    def draft(self, markdown: str) -> None:
        """A pipe cannot take text back, so it gets only the final reply."""

    def show(self, markdown: str, notes: Sequence[str] = ()) -> None:
        try:
            print(*filter(None, [plain_text(markdown), *map(harmless, notes)]), sep="\n", flush=True)
        except BrokenPipeError:
            # Otherwise Python complains at exit, when it flushes again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise

    def forget_history(self) -> None:
        """There is none."""
