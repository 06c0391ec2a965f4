"""The model's tools. None takes a person or a chat: code decides whose data is read or written."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from remembot.memory.records import LONGEST_FACT


@dataclass(frozen=True)
class Tool:
    description: str
    parameters: Mapping[str, str]
    """Descriptions by name. All are strings, and only the first is required."""
    run: Callable[..., Awaitable[str]]
    """Takes the tokens that its result may use, and then the parameters."""


class Toolbox:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    @property
    def schemas(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": _function(name, tool)} for name, tool in self._tools.items()]

    async def call(self, name: str, arguments: Mapping[str, Any], room: int) -> str:
        if not (tool := self._tools.get(name)):
            return "There is no such tool."
        values = [str(arguments.get(key) or "").strip() for key in tool.parameters]
        if not 0 < len(values[0]) <= LONGEST_FACT:
            return f"`{next(iter(tool.parameters))}` must be from 1 to {LONGEST_FACT} characters."
        return await tool.run(room, *values)


def _function(name: str, tool: Tool) -> dict[str, Any]:
    properties = {key: {"type": "string", "description": text} for key, text in tool.parameters.items()}
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"name": name, "description": tool.description, "parameters": parameters}
