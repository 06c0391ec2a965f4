"""One server: connected in the background, watched, and started again when it fails."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from mcp.types import Tool

from remembot.base.condition import Condition, Dependency
from remembot.base.keys import EVERYONE
from remembot.base.text import clean, inline
from remembot.outside import calls
from remembot.outside.calls import Excerpt, Json, Occasion, Outcome, OutsideTool, best_first
from remembot.outside.mcp.config import Entry
from remembot.outside.mcp.connection import Connection, connect
from remembot.outside.mcp.failures import Lost, explain
from remembot.outside.mcp.schemas import brief, name_for, plain_parameters

log = logging.getLogger(__name__)

START_SECONDS: float = 60  # npx and uvx may have to download it first
LISTING_SECONDS: float = 10
CHECK_SECONDS: float = 60
FIRST_PAUSE: float = 0.5
LONGEST_RESULT = 200_000
_LONGEST_PAUSE = 60
_EXCERPT = 1200


class McpServer:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.host = urlsplit(entry.url).hostname if entry.url else None
        self.tools: list[OutsideTool] = []
        """Empty while it is down."""
        self.tried = asyncio.Event()
        """Set once its first start has worked or failed."""
        self._connection: Connection | None = None
        self._condition = Condition()
        self._warnings: dict[str, str] = {}
        self._busy = 0
        self._check_due, self._checked = asyncio.Event(), asyncio.Event()

    def report(self) -> Dependency:
        reading = sum(tool.only_reads for tool in self.tools)
        about = f"Tools: {len(self.tools)}, of which {reading} may run unasked"
        return self._condition.report(f"tool server {self.entry.name}", about, "", [*self._warnings.values()])

    async def run(self) -> None:
        pause, task = FIRST_PAUSE, asyncio.current_task()
        while True:
            statuses = list[int]()
            try:
                await self._stay_connected(statuses)
            except Exception as error:
                if task and task.cancelling():  # a failure while it was being closed
                    raise asyncio.CancelledError from None
                problem = explain(error, self.entry, next(iter(statuses), None))
                if not self.report().failing:
                    log.warning("The MCP server %s failed: %s", self.entry.name, problem)
                self._condition.failed(problem)
            if self._connection:  # it has worked, so it gets another start before anyone is told no
                pause, self._connection = FIRST_PAUSE, None
            else:
                pause = min(2 * pause, _LONGEST_PAUSE)
                self._checked.set()
                self.tried.set()
            await asyncio.sleep(pause)

    async def _stay_connected(self, statuses: list[int]) -> None:
        async with asyncio.timeout(START_SECONDS) as starting, connect(self.entry, statuses) as connection:
            try:
                while True:
                    if not self._busy:  # many a server answers nothing else during a call
                        async with asyncio.timeout(LISTING_SECONDS):
                            self._offer(await connection.tools())
                    starting.reschedule(None)
                    self._connection = connection
                    self._checked.set()
                    self.tried.set()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._check_due.wait(), CHECK_SECONDS)
                    self._check_due.clear()
            finally:
                self.tools = []

    def _offer(self, listed: list[Tool]) -> None:
        entry = self.entry
        self.tools = [
            OutsideTool(
                name_for(entry.name, tool.name),
                brief(f"{entry.name}: {tool.name}", 120),
                brief(tool.description) or brief(tool.name),
                plain_parameters(tool.input_schema),
                only_reads=not entry.read_only.isdisjoint([tool.name, EVERYONE]),
                run=partial(self._call, tool.name),
                server=entry.name,
            )
            for tool in {tool.name: tool for tool in listed}.values()
            if not entry.tools.isdisjoint([tool.name, EVERYONE])
        ]
        self._warnings.pop("names", None)
        if unknown := (entry.read_only | entry.tools) - {EVERYONE, *(tool.name for tool in listed)}:
            self._warnings["names"] = f"It has no tool called {' or '.join(sorted(unknown))}."
        self._condition.worked()

    async def _call(self, name: str, arguments: Json, occasion: Occasion) -> Outcome:
        say, title = occasion.say, brief(f"{self.entry.name}: {name}", 120)
        if occasion.approved:
            await self._check()  # it gets only one try
        if not (self.tools and (connection := self._connection)):
            return Outcome.failed(say, title, say("outside.unavailable"))
        seconds = self.entry.seconds if occasion.approved else min(self.entry.seconds, calls.UNASKED_SECONDS)
        self._busy += 1
        try:
            async with asyncio.timeout(seconds):
                text, is_error = await connection.call(name, arguments)
        except (TimeoutError, Lost):
            self.tools = []
            self._warnings["call"] = (
                f"The last call, to {brief(name, 64)}, got no answer (limit: {seconds:g} seconds)."
            )
            problem = "outside.no_answer_to_a_write" if occasion.approved else "outside.no_answer"
            return Outcome.failed(say, title, say(problem))
        finally:
            self._busy -= 1
            if not self.tools:
                self._check_due.set()
        self._warnings.pop("call", None)
        shown = "The tool reported an error: " * is_error + clean(text[:LONGEST_RESULT])
        parts = [Excerpt(0, 0, title, None, "", "", None, None, piece) for piece in _pieces(shown)]
        return Outcome(
            title,
            await best_first(parts, occasion.question),
            remark=say("outside.reported_an_error", tool=inline(title)) * (is_error and occasion.approved),
            whole=len(text) <= LONGEST_RESULT,
        )

    async def _check(self) -> None:
        self._checked.clear()
        self._check_due.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._checked.wait(), LISTING_SECONDS + START_SECONDS)


def _pieces(text: str) -> list[str]:
    """Cut at a line's end where one is near."""
    pieces, start = [], 0
    while start < len(text):
        end = start + _EXCERPT
        if end < len(text):
            end = text.rfind("\n", end - _EXCERPT // 2, end) + 1 or text.rfind(" ", end - 100, end) + 1 or end
        pieces.append(text[start:end])
        start = end
    return [piece for piece in pieces if piece.strip()]
