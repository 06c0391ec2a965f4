"""Asking for JSON of a given shape, and finding it in what comes back."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, field_validator
from pydantic_core import PydanticUseDefault

from remembot.base.text import clean

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

Shape = TypeVar("Shape", bound=BaseModel)

_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings


@cache
def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Requires every field: OpenAI's strict mode demands it, and a small model skips what is optional."""
    return _strict(shape.model_json_schema())


def _strict(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        return {"$ref": node["$ref"]}
    node = {key: value for key, value in node.items() if key not in ("default", "title")}
    for key in node.keys() & {"properties", "$defs"}:
        node[key] = {name: _strict(child) for name, child in node[key].items()}
    for key in node.keys() & {"anyOf", "prefixItems"}:
        node[key] = [_strict(child) for child in node[key]]
    if "items" in node:
        node["items"] = _strict(node["items"])
    if "properties" in node:
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    return node


def instruction(shape: type[BaseModel]) -> str:
    schema = json.dumps(strict_schema(shape), ensure_ascii=False, separators=(",", ":"))
    return f"Reply with one JSON object and nothing else. It must follow this JSON Schema:\n{schema}"


def worked_examples(examples: Iterable[tuple[str, BaseModel]]) -> list["BaseMessage"]:
    """Questions with their answers, as earlier turns. A small model learns more from these than from rules."""
    from langchain_core.messages import AIMessage, HumanMessage

    return [
        message
        for question, answer in examples
        for message in (HumanMessage(question), AIMessage(answer.model_dump_json()))
    ]


def parse(text: str, shape: type[Shape]) -> Shape | None:
    """The last object in `text` that has the shape, since drafts come before the answer."""
    fields = strict_schema(shape).get("properties", {}).keys()
    only_empty = "".join(text.split()).strip("`").removeprefix("json") == "{}"
    for found in reversed(list(objects_in(text))):
        # Where every field has a default, any stray object would validate, as an empty result.
        if only_empty or found.keys() & fields:
            try:
                return shape.model_validate(cleaned(found))
            except ValidationError:
                return None
    return None


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    while (start := text.find("{", position)) >= 0:
        try:
            found, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            position = max(error.pos, start + 1)
        except (RecursionError, ValueError):
            return
        else:
            yield found


def cleaned(value: Any) -> Any:
    """JSON escapes can spell characters that were not in the reply's own text."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [cleaned(item) for item in value]
    if isinstance(value, dict):
        return {clean(key): cleaned(item) for key, item in value.items()}
    return value


class Lenient(BaseModel):
    # A docstring here would be sent with every schema. An odd field takes its default, and fails nothing.
    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        for attempt in (value, str(value).strip().lower()) if isinstance(value, str) else (value,):
            try:
                return validate(attempt)
            except ValidationError:
                continue
        raise PydanticUseDefault
