"""Lets the model call tools, for a few rounds, on its way to an answer."""

from collections.abc import Callable

from langchain_core.messages import BaseMessage, ToolMessage

from remembot.agent.tools.gate import Gate
from remembot.base.text import estimate_tokens
from remembot.models.chat import ChatModel
from remembot.models.errors import ModelError

TOOL_ROUNDS = 3
_CALLS_PER_ROUND = 3
_LEAST_ROOM = 100


async def converse(
    model: ChatModel,
    toolbox: Gate,
    messages: list[BaseMessage],
    room: int,
    *,
    on_text: Callable[[str], None],
    has_acted: Callable[[], bool],
) -> tuple[str, bool]:
    """All that the model wrote, beside its calls too, and whether that was cut short. `room` is for the results."""
    written: list[str] = []
    cut_short = False
    for rounds_left in range(TOOL_ROUNDS, -1, -1):
        tools = toolbox.schemas if rounds_left and room >= _LEAST_ROOM else []
        try:
            said = await model.answer(
                messages, tools=tools, on_text=lambda text: on_text(_joined([*written, text]))
            )
        except ModelError:
            if has_acted():
                break
            raise
        written.append(said.text)
        cut_short = said.response_metadata.get("finish_reason") == "length"
        if not tools or not (calls := said.tool_calls[:_CALLS_PER_ROUND]):
            break
        messages.append(said.model_copy(update={"tool_calls": calls}))
        share = room * 2 // 3 // len(calls)
        for call in calls:
            result = await toolbox.call(call["name"], call["args"], share)
            room -= estimate_tokens(result)
            messages.append(ToolMessage(result, tool_call_id=call["id"]))
    if not (text := _joined(written)) and not has_acted():
        raise ModelError("bad_output")
    return text, cut_short


def _joined(parts: list[str]) -> str:
    """A model often says again, after a tool, what it said before."""
    kept: list[str] = []
    for part in filter(None, map(str.strip, parts)):
        if not any(earlier.startswith(part) for earlier in kept):
            kept = [earlier for earlier in kept if earlier not in part] + [part]
    return "\n\n".join(kept)
