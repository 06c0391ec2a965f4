"""How one server wants to be asked. Learned from its refusals, so that no setting names the server."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel

from remembot.models.failure import Failure
from remembot.models.structured import instruction, strict_schema

Json = dict[str, Any]

STRUCTURED_TEMPERATURE = 0.1


@dataclass(frozen=True)
class Dialect:
    length_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    reasoning_tokens: int = 0
    json_mode: Literal["json_schema", "json_object", "plain"] = "json_schema"
    shape_in_prompt: bool = False
    tools: bool = True
    temperature: bool = True
    stream: bool = True
    stream_usage: bool = True
    thinking_off: bool = False
    plain_turns: bool = False

    def request(
        self, messages: list[Json], tools: Sequence[Json], shape: type[BaseModel] | None, reply_tokens: int
    ) -> Json:
        body: Json = {self.length_parameter: reply_tokens + self.reasoning_tokens, "stream": self.stream}
        if self.stream and self.stream_usage:
            body["stream_options"] = {"include_usage": True}
        if self.thinking_off:
            body["enable_thinking"] = False
        if tools and self.tools:
            body["tools"] = list(tools)
        if shape:
            body |= self._asking_for(shape)
            if self.shape_in_prompt:
                messages = _joined([*messages, {"role": "user", "content": instruction(shape)}])
        if self.plain_turns or (not self.tools and _has_tool_results(messages)):
            messages = _joined([_as_plain_turn(message) for message in messages])
        return body | {"messages": messages}

    def _asking_for(self, shape: type[BaseModel]) -> Json:
        body: Json = {"temperature": STRUCTURED_TEMPERATURE} if self.temperature else {}
        if self.json_mode == "json_schema":
            schema = {"name": "result", "strict": True, "schema": strict_schema(shape)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.json_mode == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body

    def conceding(self, failure: Failure, body: Json) -> "Dialect | None":
        """The next thing to try after `body` was refused. Each step gives something up, so they run out."""
        if failure.overflow or not (failure.malformed or failure.status in (404, 500)):
            return None

        def names(pattern: str) -> bool:
            return re.search(pattern, failure.detail) is not None

        if "max_tokens" in body and names("max_completion_tokens"):
            return replace(self, length_parameter="max_completion_tokens")
        if "temperature" in body and names("temperature"):
            return replace(self, temperature=False)
        if "stream_options" in body and names("stream_options|include_usage"):
            return replace(self, stream_usage=False)
        if not self.thinking_off and names("enable_thinking"):
            return replace(self, thinking_off=True)
        if not self.plain_turns and names("alternate|system (role|message)|successive"):
            return replace(self, plain_turns=True)
        if self.stream and failure.malformed and names(r"\bstream(ing)?\b") and not names("tool|json"):
            return replace(self, stream=False)
        if not self.plain_turns and failure.malformed and self.tools and _has_tool_results(body["messages"]):
            # It has just called a tool, so it wants its reasoning back beside the call, which we never keep.
            return replace(self, plain_turns=True)
        if "tools" in body and (failure.malformed or names("tool.*(support|require)|support.*tool")):
            return replace(self, tools=False)
        if "response_format" in body and (failure.malformed or names("response_format|schema|grammar")):
            simpler: Literal["json_object", "plain"]
            simpler = "json_object" if self.json_mode == "json_schema" else "plain"
            return replace(self, json_mode=simpler, shape_in_prompt=True)
        return None


def _has_tool_results(messages: list[Json]) -> bool:
    return any(message["role"] == "tool" for message in messages)


def _as_plain_turn(message: Json) -> Json:
    content = message.get("content") or ""
    if message["role"] == "tool":
        return {"role": "user", "content": f"The tool returned this data:\n{content}"}
    if calls := message.get("tool_calls"):
        content = f"{content}\n(I used: {', '.join(call['function']['name'] for call in calls)})".strip()
    return {"role": "assistant" if message["role"] == "assistant" else "user", "content": content}


def _joined(messages: list[Json]) -> list[Json]:
    """Merges neighbours of one role, for chat templates that insist on taking turns."""
    joined: list[Json] = []
    for message in messages:
        if not joined or message["role"] != joined[-1]["role"] or message["role"] == "tool":
            joined.append(message)
            continue
        first, second = joined[-1]["content"] or "", message["content"] or ""
        if isinstance(first, str) and isinstance(second, str):
            joined[-1] = message | {"content": f"{first}\n\n{second}"}
        else:
            joined[-1] = message | {"content": _parts(first) + _parts(second)}
    return joined


def _parts(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
