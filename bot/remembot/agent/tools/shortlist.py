"""Which outside tools a prompt describes. Of too many, those closest to the message, and a way to find the rest."""

from typing import Any

from pydantic import Field

from remembot.agent.budget import Budget
from remembot.agent.state import State, Turn
from remembot.agent.tools.toolbox import Arguments, ShortText, Tool
from remembot.base.text import fit_tokens
from remembot.outside.calls import OutsideTool, closeness
from remembot.outside.links import addresses_in
from remembot.outside.pages import READ_PAGE

_MOST_TOKENS = 3000
_SHARE_OF_THE_PROMPT = 1 / 6
_FOR_FINDING = 80


class _Find(Arguments):
    """Find more tools, for the services that you are connected to, when none of yours fits the request."""

    query: ShortText = Field(description="What the tool should do, in a few English words")


class Shortlist:
    def __init__(self, turn: Turn, state: State, budget: Budget) -> None:
        tools = state["evidence"].outside.tools
        self.offered = [tool for tool in tools if tool.name != READ_PAGE or _has_an_address(turn, state)]
        self.tokens = sum(tool.tokens for tool in self.offered)
        self.finder: Tool[Any] | None = None
        self._own = [tool for tool in self.offered if not tool.server]
        self._others = [tool for tool in self.offered if tool.server]
        most = min(int(budget.total * _SHARE_OF_THE_PROMPT), _MOST_TOKENS)
        if self._others and self.tokens > most:
            self.tokens, self.finder = most, Tool("find_tools", _Find, self._find, only_reads=True)
            self._choose(turn.sought)

    def _choose(self, query: str) -> list[OutsideTool]:
        room = self.tokens - _FOR_FINDING - sum(tool.tokens for tool in self._own)
        scores, chosen = closeness([tool.terms for tool in self._others], query), []
        for score, tool in sorted(zip(scores, self._others, strict=True), key=lambda pair: -pair[0]):
            if score and tool.tokens <= room:
                chosen.append(tool)
                room -= tool.tokens
        self.offered = self._own + chosen
        return chosen

    async def _find(self, given: _Find, room: int) -> str:
        if chosen := self._choose(given.query):
            return f"You can now call: {', '.join(tool.name for tool in chosen)}."
        names = fit_tokens(", ".join(tool.name for tool in self._others), room - 20)
        return f"None matches, or fits your context. Search for one of these by name: {names}"


def _has_an_address(turn: Turn, state: State) -> bool:
    """One that the turn has not read by itself."""
    evidence = state["evidence"]
    texts = [
        *(message.text for message in turn.said if message.forwarded),
        *turn.above.values(),
        *(message.text for message in [evidence.replied_to] if message),
        *(found.memory.text for found in evidence.recalled.memories if found.relevant),
        *(found.message.text for found in evidence.recalled.messages if found.relevant),
        *(entry["text"] for entry in state["window"]),
    ]
    return any(addresses_in(text) for text in texts if "://" in text or "www." in text)
