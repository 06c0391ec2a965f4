"""Puts a reply together from a server's chunks."""

import json
import uuid
from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage

from remembot.base.text import clean, estimate_tokens
from remembot.models.connection import error_in_body, not_the_api
from remembot.models.dialect import Json
from remembot.models.errors import Failure
from remembot.models.markers import as_written
from remembot.models.reasoning import ReasoningFilter
from remembot.models.structured import cleaned
from remembot.models.written_calls import split_off_calls

IMAGE_TOKENS = 1000
# Some servers ignore the length asked for. The margin is for our estimate, which errs high.
_MARGIN = 1.5
_MOST_TOKENS_IN_ALL = 100_000
SENT_BACK = "sent_back"
"""In a message's `additional_kwargs`: the model's name, and the fields that its server wants again with the tools' results."""


class Completion:
    def __init__(self, thinks_first: bool | None, reply_tokens: int) -> None:
        self.text = ReasoningFilter(thinks_first)
        self.finish_reason: str | None = None
        self._written: list[str] = []
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._usage: tuple[int, int] | None = None
        self._reasoned_apart = False
        self._reasoning: dict[str, list[Any]] = {}
        self._room = int(reply_tokens * _MARGIN)
        self._measured = self._characters = 0
        self.cut = False

    def add(self, chunk: Any) -> None:
        """Takes one chunk of a stream, or a whole completion."""
        try:
            if chunk.get("error"):
                raise error_in_body(chunk["error"])
            if usage := chunk.get("usage"):
                self._add_usage(usage)
            if choices := chunk.get("choices"):
                self._add_delta(choices[0].get("delta") or choices[0].get("message") or {})
                self.finish_reason = choices[0].get("finish_reason") or self.finish_reason
        except (AttributeError, LookupError, TypeError, ValueError):
            raise not_the_api() from None
        if self._characters > self._measured + 200:
            self._measured = self._characters * 21 // 20
            too_much = (
                self._characters > 3 * _MOST_TOKENS_IN_ALL
                or estimate_tokens(self.text.presumed_reply) > self._room
            )
            if too_much:
                self.finish_reason, self.cut = "length", True

    def end(self) -> None:
        """The server has said that this is all, if not why."""
        self.finish_reason = self.finish_reason or "stop"

    def _count(self, text: str) -> None:
        self._written.append(text)
        self._characters += len(text)

    def _add_usage(self, usage: Json) -> None:
        if usage.get("prompt_tokens"):
            self._usage = int(usage["prompt_tokens"]), int(usage.get("completion_tokens") or 0)
        if (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
            self._reasoned_apart = True

    def _add_delta(self, delta: Json) -> None:
        if content := delta.get("content") or delta.get("refusal"):
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            self.text.feed(as_written(clean(content)))
            self._count(content)
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._reasoned_apart = True
            self._count(str(reasoning))
        for field in ("reasoning_content", "reasoning_details"):
            if delta.get(field):
                self._reasoning.setdefault(field, []).extend(delta[field])
        for part in delta.get("tool_calls") or ():
            self._add_call(part)

    def _add_call(self, part: Json) -> None:
        function, index = part.get("function") or {}, part.get("index")
        call = self._call_at.get(index)
        # Some servers number no call, or give all the same number, and only a new id tells them apart.
        if call is None or (function.get("name") and call["name"] and part.get("id") != call["id"]):
            call = self._call_at[index] = {"id": part.get("id"), "name": "", "arguments": []}
            self._calls.append(call)
        call["name"] = call["name"] or clean(function.get("name") or "")
        arguments = function.get("arguments") or ""
        call["arguments"].append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        self._count(call["arguments"][-1])
        if part.get("extra_content"):  # Gemini's signature
            call["extra_content"] = part["extra_content"]

    @property
    def starved_by_reasoning(self) -> bool:
        reasoned = self._reasoned_apart or self.text.reasoned or not self.text.visible
        return self.finish_reason == "length" and reasoned and not self.cut

    def message(self, request: Json, tools: Collection[str], *, may_be_empty: bool) -> AIMessage:
        """The whole reply, if it is one worth keeping. `tools` are those that the model may know of."""
        if self.finish_reason == "content_filter":
            raise Failure("bad_output", "the provider's content filter stopped the reply", transient=False)
        if self.finish_reason in (None, "error", "abort", "insufficient_system_resource"):
            raise Failure("bad_output", "the reply was cut short or never began")
        content = self.text.finish(complete=self.finish_reason != "length")
        if self.cut:
            content = self.text.presumed_reply.rstrip()
            content = content[: len(content) * self._room // max(estimate_tokens(content), self._room)]
        made = [(call, raw) for raw in self._calls if tools and (call := _tool_call(raw))]
        if tools:
            content, written_out = split_off_calls(content, tools)
            made = made or [(cleaned(call) | {"id": _new_id()}, {}) for call in written_out]
        if not (content or made or may_be_empty):
            raise Failure("bad_output", "the reply was empty", transient=self.finish_reason != "length")
        read, written = self._usage or (prompt_tokens(request), estimate_tokens("".join(self._written)))
        reasoning = {
            field: "".join(map(str, parts)) if field == "reasoning_content" else parts
            for field, parts in self._reasoning.items()
        }
        signatures = {call["id"]: raw["extra_content"] for call, raw in made if "extra_content" in raw}
        return AIMessage(
            content,
            tool_calls=[call for call, _ in made],
            additional_kwargs={SENT_BACK: (request["model"], reasoning, signatures)} if made else {},
            response_metadata={"finish_reason": self.finish_reason, "model_name": request["model"]},
            usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
        )


def _new_id() -> str:
    return uuid.uuid4().hex[:9]  # Mistral takes no other length


def _tool_call(call: Json) -> Json | None:
    try:
        arguments = json.loads(as_written("".join(call["arguments"])).strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
    if not call["name"] or not isinstance(arguments, dict):
        return None
    return {
        "id": clean(str(call["id"] or _new_id())),
        "name": call["name"],
        "args": cleaned(arguments),
    }


def prompt_tokens(request: Json) -> int:
    total = estimate_tokens(json.dumps(request.get("tools", "")))
    for message in request["messages"]:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            total += estimate_tokens(part["text"]) if "text" in part else IMAGE_TOKENS
    return total
