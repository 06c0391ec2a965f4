"""Gets an answer out of the model: one call for an ordinary turn, a few more if it uses tools."""

from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from remembot.agent.budget import Budget
from remembot.agent.prompt import build_prompt
from remembot.agent.state import State, Turn
from remembot.agent.tools import Toolbox
from remembot.memory.window import trim
from remembot.models.chat import ChatModel
from remembot.models.errors import ContextOverflow, ModelError
from remembot.text import estimate_tokens, fit_tokens

TOOL_ROUNDS = 3
_CALLS_PER_ROUND = 3
_LEAST_ROOM = 100


async def ask_model(model: ChatModel, toolbox: Toolbox, turn: Turn, state: State, budget: Budget) -> str:
    prompt = _prompt(turn, state, budget)
    try:
        return await _converse(model, toolbox, turn, prompt, budget.tool_results)
    except ContextOverflow:
        # The server's real limit is unknown, but lies below what was just sent.
        sent = sum(estimate_tokens(message.text) for message in prompt)
        smaller = Budget.within(max(sent, 2400)).scaled(0.6)
        return await _converse(model, toolbox, turn, _prompt(turn, state, smaller), smaller.tool_results)


async def _converse(
    model: ChatModel, toolbox: Toolbox, turn: Turn, prompt: list[BaseMessage], room: int
) -> str:
    messages = list(prompt)
    for rounds_left in range(TOOL_ROUNDS, -1, -1):
        tools = toolbox.schemas if rounds_left and room >= _LEAST_ROOM else []
        said = await model.answer(messages, tools=tools, on_text=turn.on_text)
        if not tools or not (calls := said.tool_calls[:_CALLS_PER_ROUND]):
            break
        messages.append(AIMessage(said.text, tool_calls=calls))
        share = room * 2 // 3 // len(calls)
        for call in calls:
            result = await toolbox.call(call["name"], call["args"], share)
            room -= estimate_tokens(result)
            messages.append(ToolMessage(result, tool_call_id=call["id"]))
    if not said.text.strip():
        raise ModelError("bad_output")
    return str(said.text)


def _prompt(turn: Turn, state: State, budget: Budget) -> list[BaseMessage]:
    evidence, quoted = state["evidence"], state["evidence"].replied_to
    window = [entry | {"text": fit_tokens(entry["text"], budget.window // 2)} for entry in state["window"]]
    room = budget.question
    if quoted:
        quoted = replace(quoted, text=fit_tokens(quoted.text, room // 3))
        room -= estimate_tokens(quoted.text)
    return build_prompt(
        private=turn.asker.private,
        summary=fit_tokens(state["summary"], budget.summary),
        window=trim(window, budget.window),
        recalled=evidence.recalled.within(budget),
        replied_to=quoted,
        question=replace(turn.question, text=fit_tokens(turn.question.text, room)),
    )
