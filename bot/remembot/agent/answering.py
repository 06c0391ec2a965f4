"""Gets a turn's answer: one model call for an ordinary turn, a few more with tools, or a notice if there can be none."""

from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from remembot.agent.budget import Budget
from remembot.agent.citations import check_citations, list_sources
from remembot.agent.document_tools import DocumentTools
from remembot.agent.fallback import search_results
from remembot.agent.memory_tools import MemoryTools
from remembot.agent.prompt import build_prompt
from remembot.agent.recall import recall_messages
from remembot.agent.state import Answer, Effects, Evidence, State, Turn
from remembot.agent.tools import Toolbox
from remembot.db.pool import Pool
from remembot.knowledge.library import Library
from remembot.models.chat import ChatModel, Models
from remembot.models.errors import ContextOverflow, ModelError
from remembot.search.backfill import embed_own
from remembot.search.vectors import Vectors
from remembot.text import estimate_tokens
from remembot.usage.meter import charged_to
from remembot.wording import Words

TOOL_ROUNDS = 3
_CALLS_PER_ROUND = 3
_LEAST_ROOM = 100


class Answerer:
    def __init__(
        self, pool: Pool, vectors: Vectors, library: Library, models: Models, budget: Budget
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._models = models
        self._budget = budget

    async def answer(self, turn: Turn, state: State) -> Answer:
        evidence = state["evidence"]
        if evidence.files.leave_nothing_to_answer(turn.question):
            return Answer("")
        model = self._models.vision if evidence.files.images else self._models.answering
        if model is None:
            return await self._notice(turn, evidence, "unset")
        if evidence.survey.spent_budget:
            return await self._notice(turn, evidence, evidence.survey.spent_budget)
        try:
            with charged_to(turn.asker.person_id):
                try:
                    return await self._ask(model, turn, state, self._budget)
                except ContextOverflow:
                    # The server's real limit is unknown, but lies below what was just sent.
                    sent = sum(estimate_tokens(m.text) for m in build_prompt(turn, state, self._budget))
                    tried = min(Budget.within(max(sent, 3000)), self._budget, key=lambda budget: budget.total)
                    return await self._ask(model, turn, state, tried.scaled(0.7))
        except ModelError as error:
            return await self._notice(turn, evidence, error.reason)

    async def _ask(self, model: ChatModel, turn: Turn, state: State, budget: Budget) -> Answer:
        evidence, say = state["evidence"], Words(turn.asker.language)
        effects = Effects(passages=evidence.recalled.within(budget).passages)
        shown = {entry["id"] for entry in state["window"]} | {
            found.message.id for found in evidence.recalled.messages
        }
        tools = MemoryTools(self._pool, self._vectors, turn, shown, effects).tools
        if evidence.has_documents:
            documents = DocumentTools(self._pool, self._vectors, self._library, model, turn, budget, effects)
            tools |= documents.tools
            if whole := await documents.summary_if_asked_for(evidence):
                effects.passages = whole
                recalled = replace(evidence.recalled, passages=list(whole))
                state = state | State(evidence=replace(evidence, recalled=recalled))
        said = await _converse(
            model, Toolbox(tools), turn, build_prompt(turn, state, budget), budget.tool_results
        )
        text, footer = (
            str(said.text),
            [say("cut_short")] * (said.response_metadata.get("finish_reason") == "length"),
        )
        if not evidence.has_documents:
            return Answer(text, text, footer, effects)
        cited = check_citations(text, turn.question.text, effects.passages)
        return Answer(
            cited.shown,
            cited.plain,
            footer + [list_sources(say, cited.sources)] * bool(cited.sources),
            effects,
        )

    async def _notice(self, turn: Turn, evidence: Evidence, reason: str) -> Answer:
        # Searched again, because a model would have had the window and a reader of results has not.
        query = await evidence.query.prepare()
        await embed_own(self._pool, self._vectors, query, turn.asker.accounts, before=turn.question.id)
        async with self._pool.connection() as conn:
            messages = await recall_messages(conn, turn.asker, query, self._budget, before=turn.question.id)
        return Answer(
            search_results(Words(turn.asker.language), reason, replace(evidence.recalled, messages=messages))
        )


async def _converse(
    model: ChatModel, toolbox: Toolbox, turn: Turn, messages: list[BaseMessage], room: int
) -> AIMessage:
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
    return said
