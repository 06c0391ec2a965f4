"""Puts a reply together from a server's chunks."""

import json
import uuid
from typing import Any

from remembot.models.connection import error_in_body, not_the_api
from remembot.models.dialect import Json
from remembot.models.failure import Failure
from remembot.models.reasoning import ReasoningFilter
from remembot.models.structured import cleaned
from remembot.text import clean, estimate_tokens

IMAGE_TOKENS = 1000


class Reply:
    def __init__(self, thinks_first: bool) -> None:
        self.text = ReasoningFilter(thinks_first)
        self.finish_reason: str | None = None
        self._written: list[str] = []
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._usage: tuple[int, int] | None = None
        self._reasoned_apart = False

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

    def _add_usage(self, usage: Json) -> None:
        if usage.get("prompt_tokens"):
            self._usage = int(usage["prompt_tokens"]), int(usage.get("completion_tokens") or 0)
        if (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
            self._reasoned_apart = True

    def _add_delta(self, delta: Json) -> None:
        if content := delta.get("content") or delta.get("refusal"):
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            self.text.feed(clean(content))
            self._written.append(content)
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._reasoned_apart = True
            self._written.append(str(reasoning))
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
        self._written.append(call["arguments"][-1])

    @property
    def starved_by_reasoning(self) -> bool:
        reasoned = self._reasoned_apart or self.text.reasoned or not self.text.visible
        return self.finish_reason == "length" and reasoned

    def completion(self, request: Json) -> Json:
        """The whole reply in OpenAI's format, if it is one worth keeping."""
        if self.finish_reason == "content_filter":
            raise Failure("bad_output", "the provider's content filter stopped the reply", transient=False)
        if self.finish_reason in (None, "error", "abort", "insufficient_system_resource"):
            raise Failure("bad_output", "the reply was cut short or never began")
        content = self.text.finish(complete=self.finish_reason != "length")
        calls = [call for call in map(_tool_call, self._calls) if call] if "tools" in request else []
        if not content and not calls:
            raise Failure("bad_output", "the reply was empty", transient=self.finish_reason != "length")
        read, written = self._usage or (_prompt_tokens(request), estimate_tokens("".join(self._written)))
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        return {
            "model": request["model"],
            "choices": [{"message": message, "finish_reason": self.finish_reason}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }


def _tool_call(call: Json) -> Json | None:
    try:
        arguments = json.loads("".join(call["arguments"]).strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
    if not call["name"] or not isinstance(arguments, dict):
        return None
    function = {"name": call["name"], "arguments": json.dumps(cleaned(arguments))}
    return {"id": clean(str(call["id"] or uuid.uuid4().hex[:9])), "type": "function", "function": function}


def _prompt_tokens(request: Json) -> int:
    total = estimate_tokens(json.dumps(request.get("tools", "")))
    for message in request["messages"]:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            total += estimate_tokens(part["text"]) if "text" in part else IMAGE_TOKENS
    return total
