"""Finds the texts that a provider's content filter refuses, so that one of them cannot silence a whole chat."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence

_MOST_KNOWN = 10_000
_MOST_PROBES = 24


class Screen:
    """Knows them by a hash and only in memory, so nothing of them outlasts an erase."""

    def __init__(self, refuses: Callable[[str], Awaitable[bool]]) -> None:
        self._refuses = refuses
        self._refused = OrderedDict[int, None]()

    def passes(self, text: str) -> bool:
        return not self._refused or hash(text) not in self._refused

    def set_aside(self, *texts: str) -> None:
        self._refused.update(dict.fromkeys(map(hash, texts)))
        while len(self._refused) > _MOST_KNOWN:
            self._refused.popitem(last=False)

    async def examine(self, texts: Sequence[str]) -> list[str]:
        """Sets aside those that are refused, and returns them. Where only two halves together are, the first half goes."""
        left = _MOST_PROBES

        async def refused_among(some: Sequence[str]) -> list[str]:
            nonlocal left
            left -= 1
            if not some or left < 0 or not await self._refuses("\n".join(some)):
                return []
            if len(some) == 1:
                return list(some)
            first, second = some[: len(some) // 2], some[len(some) // 2 :]
            return await refused_among(first) + await refused_among(second) or list(
                first if left >= 0 else []
            )

        found = await refused_among(
            [text for text in dict.fromkeys(texts) if text.strip() and self.passes(text)]
        )
        self.set_aside(*found)
        return found
