"""The model's tools. None takes a person or a chat: code decides whose data is read or written."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from remembot.memory.records import LONGEST_FACT

ShortText = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_FACT)]


class Arguments(BaseModel):
    """A subclass is a tool's schema. Its docstring and its fields' descriptions are what the model reads."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    arguments: type[A]
    run: Callable[[A, int], Awaitable[str]]
    """Also takes the tokens that its result may use."""
    only_reads: bool = False
    """Any other is not left to a model that has read a page or a result."""


class Toolbox:
    def __init__(self, tools: Iterable[Tool[Any]]) -> None:
        self._tools = {tool.name: tool for tool in tools}

    @property
    def schemas(self) -> list[dict[str, Any]]:
        tools: Iterable[Tool[Arguments]] = self._tools.values()
        return [_schema(tool.name, tool.arguments) for tool in tools]

    async def call(self, name: str, arguments: Mapping[str, Any], room: int) -> str:
        if not (tool := self._tools.get(name)):
            return "There is no such tool."
        try:
            given = tool.arguments.model_validate(
                {key: value for key, value in arguments.items() if value is not None}
            )
        except ValidationError as invalid:
            return " ".join(
                f"`{'.'.join(map(str, error['loc']))}`: {error['msg']}." for error in invalid.errors()
            )
        return await tool.run(given, room)


@cache
def _schema(name: str, arguments: type[Arguments]) -> dict[str, Any]:
    whole = arguments.model_json_schema()
    # Titles cost tokens, and llama.cpp turns a length into a grammar too large to load.
    properties = {
        key: {
            word: value
            for word, value in field.items()
            if word not in ("title", "default", "minLength", "maxLength")
        }
        for key, field in whole["properties"].items()
    }
    parameters = {"type": "object", "properties": properties, "required": whole.get("required", [])}
    return {
        "type": "function",
        "function": {"name": name, "description": whole["description"], "parameters": parameters},
    }
