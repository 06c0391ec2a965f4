"""How something that the bot depends on is doing. Noting it costs no query: the process's report carries it."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import time
from typing import Literal

State = Literal["off", "untried", "ok", "failing"]

# A failure so soon after a probe passed shows that real requests fail where its small one does not.
_MISLED_SECONDS = 900


@dataclass(frozen=True)
class Dependency:
    """Everything here is in our own words, and safe to show."""

    name: str
    state: State
    summary: str
    """If it is failing, the cause."""
    fix: str = ""
    warnings: Sequence[str] = ()
    seen_at: float | None = None
    """When it was last tried, in Unix time. None for what is looked at afresh each time."""

    @property
    def failing(self) -> bool:
        return self.state == "failing"

    @property
    def advice(self) -> str:
        return f"{self.summary} {self.fix}".strip()


def sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:].removesuffix('.')}."


class Condition:
    """As this process last found it."""

    def __init__(self) -> None:
        self._problem: str | None = None
        self._seen_at: float | None = None
        self._vouched_at = 0.0
        self._probe_misled = False

    def worked(self) -> None:
        self._problem, self._seen_at, self._vouched_at, self._probe_misled = None, time(), 0, False

    def failed(self, problem: str) -> None:
        """`problem` gives the cause, a semicolon and the fix."""
        self._problem, self._seen_at = problem, time()
        self._probe_misled |= self._seen_at - self._vouched_at < _MISLED_SECONDS

    @contextmanager
    def watching(self, expected: type[Exception]) -> Iterator[None]:
        try:
            yield
        except expected as error:
            self.failed(str(error))
            raise
        self.worked()

    async def probe(self, call: Callable[[], Awaitable[object]], expected: type[Exception]) -> None:
        """Makes a call that notes its own outcome here, unless such a call has proved nothing before."""
        if not self._probe_misled:
            with suppress(expected):
                await call()
                self._vouched_at = time()

    def report(self, name: str, about: str, usual_fix: str = "", warnings: Sequence[str] = ()) -> Dependency:
        if self._problem is None:
            return Dependency(name, "ok" if self._seen_at else "untried", about, "", warnings, self._seen_at)
        cause, _, fix = self._problem.partition("; ")
        return Dependency(
            name, "failing", sentence(cause), sentence(fix) or usual_fix, warnings, self._seen_at
        )
