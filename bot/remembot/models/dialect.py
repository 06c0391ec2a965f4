"""How one server wants to be asked. Learned from its refusals, so that no setting names the server."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel

from remembot.models.errors import Failure
from remembot.models.structured import instruction, strict_schema

Json = dict[str, Any]

STRUCTURED_TEMPERATURE = 0.1


@dataclass(frozen=True)
class Dialect:
    length_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    reasoning_tokens: int = 0
    temperature: bool = True
    stream_usage: bool = True
    thinking_off: bool = False
    no_effort_with_tools: bool = False
    reasoning_on_every_turn: bool = False
    shape_in_prompt: bool = False
    # Giving up one of these costs something.
    json_mode: Literal["json_schema", "json_object", "plain"] = "json_schema"
    tools: bool = True
    tool_role: bool = True
    system_role: bool = True
    stream: bool = True

    @property
    def losses(self) -> list[str]:
        """What the operator should be told."""
        lost = {
            "it is offered no tools": not self.tools,
            "tools' results reach it as plain text": not self.tool_role,
            "its instructions are sent as a user's message": not self.system_role,
            "its replies are not streamed": not self.stream,
            "its JSON is not held to a schema": self.json_mode != "json_schema",
        }
        return [loss for loss, is_lost in lost.items() if is_lost]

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
            if self.no_effort_with_tools:
                body["reasoning_effort"] = "none"
        if shape:
            body |= self._asking_for(shape)
            if self.shape_in_prompt:
                messages = [*messages, {"role": "user", "content": instruction(shape)}]
        return body | {"messages": _taking_turns([self._as_accepted(message) for message in messages])}

    def _asking_for(self, shape: type[BaseModel]) -> Json:
        body: Json = {"temperature": STRUCTURED_TEMPERATURE} if self.temperature else {}
        if self.json_mode == "json_schema":
            schema = {"name": "result", "strict": True, "schema": strict_schema(shape)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.json_mode == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body

    def _as_accepted(self, message: Json) -> Json:
        role, content, plain = (
            message["role"],
            message.get("content") or "",
            not (self.tools and self.tool_role),
        )
        if role == "system" and not self.system_role:
            return {"role": "user", "content": content}
        if role == "tool" and plain:
            return {"role": "user", "content": f"The tool returned this data:\n{content}"}
        if message.get("tool_calls") and plain:
            used = ", ".join(call["function"]["name"] for call in message["tool_calls"])
            message = {"role": role, "content": f"{content}\n(I used: {used})".strip()}
        # That of earlier turns is never kept, since it holds what was recalled for someone.
        return (
            {"reasoning_content": ""} | message
            if role == "assistant" and self.reasoning_on_every_turn
            else message
        )

    def adjusted(self, failure: Failure, body: Json) -> "Dialect | None":
        """With what the server asks for by name, where that costs nothing."""
        wishes: list[tuple[bool, str, Json]] = [
            ("max_tokens" in body, "max_completion_tokens", {"length_parameter": "max_completion_tokens"}),
            ("temperature" in body, "temperature", {"temperature": False}),
            ("stream_options" in body, "stream_options|include_usage", {"stream_usage": False}),
            (not self.thinking_off, "enable_thinking", {"thinking_off": True}),
            (
                "tools" in body and not self.no_effort_with_tools,
                "reasoning_effort",
                {"no_effort_with_tools": True},
            ),
            (not self.reasoning_on_every_turn, "reasoning_content", {"reasoning_on_every_turn": True}),
        ]
        changes = (
            change for applies, words, change in wishes if applies and re.search(words, failure.detail)
        )
        return next((replace(self, **change) for change in changes), None)

    def conceding(self, failure: Failure, body: Json) -> "Dialect | None":
        """What to give up after a harmless request was refused. Each step gives something up, so they run out."""

        def names(pattern: str) -> bool:
            return re.search(pattern, failure.detail) is not None

        if self.system_role and names("alternate|system (role|message|instruction)|successive"):
            return replace(self, system_role=False)
        if self.stream and failure.malformed and names(r"\bstream(ing)?\b") and not names("tool|json"):
            return replace(self, stream=False)
        if "tools" in body and (failure.malformed or names("tool.*(support|require)|support.*tool")):
            return replace(self, tools=False)
        if "response_format" in body and (failure.malformed or names("response_format|schema|grammar")):
            simpler: Literal["json_object", "plain"]
            simpler = "json_object" if self.json_mode == "json_schema" else "plain"
            return replace(self, json_mode=simpler, shape_in_prompt=True)
        return None


def _taking_turns(messages: list[Json]) -> list[Json]:
    """Many chat templates refuse two neighbours of one role, or a conversation that the assistant begins."""
    joined: list[Json] = []
    for message in messages:
        role, before = message["role"], joined[-1]["role"] if joined else "system"
        if role == "assistant" and before == "system":
            joined.append({"role": "user", "content": "…"})
        if not joined or role != before or role == "tool":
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
