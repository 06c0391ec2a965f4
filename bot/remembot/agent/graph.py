"""load_memory → retrieve → answer → save_memory, with the chat as the thread."""

from dataclasses import replace

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from remembot.agent.answering import ask_model
from remembot.agent.budget import Budget
from remembot.agent.fallback import search_results
from remembot.agent.recall import Recalled, recall_memories, recall_messages
from remembot.agent.saving import Propose, TurnSaver
from remembot.agent.state import Answer, Evidence, State, Turn
from remembot.agent.tools import Toolbox
from remembot.contract import Reply
from remembot.db.pool import Pool
from remembot.memory import window as short_term
from remembot.memory.checkpoints import GuardedSaver, thread_config
from remembot.models.chat import ChatModel
from remembot.models.errors import ModelError
from remembot.privacy.audience import Audience
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors
from remembot.transcript import messages as transcript
from remembot.wording import Words


class Agent:
    """No node holds a database connection while it waits for a model."""

    def __init__(
        self, pool: Pool, vectors: Vectors, model: ChatModel | None, budget: Budget, propose: Propose
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._model = model
        self._budget = budget
        self._saver = TurnSaver(pool, vectors, propose)
        graph = StateGraph(State, context_schema=Turn)
        graph.add_sequence([self.load_memory, self.retrieve, self.answer, self.save_memory])
        graph.add_edge(START, "load_memory")
        self._graph = graph.compile(checkpointer=GuardedSaver(pool))

    async def reply(self, turn: Turn) -> Reply:
        """The reply is stored by the time this returns. Raises `ErasedMeanwhile` or `AlreadySettled`."""
        state = await self._graph.ainvoke(State(), thread_config(turn.asker), context=turn, durability="exit")
        reply: Reply = state["reply"]
        return reply

    async def load_memory(self, state: State, runtime: Runtime[Turn]) -> State:
        asker, question, budget = runtime.context.asker, runtime.context.question, self._budget
        query = await prepare_query(self._vectors, question.text)
        async with self._pool.connection() as conn:
            whole = await short_term.top_up(conn, state.get("window", []), question, budget.window)
            window = short_term.trim(whole, budget.window)
            if dropped := len(window) < len(whole):
                oldest = min((entry["turn"] for entry in window), default=question.id)
                await short_term.drop_transient(conn, asker.chat_id, before=oldest)
            overflowed = dropped or state.get("overflowed", False)
            summary, segments = "", list[int]()
            if overflowed and window:
                summary, segments = await short_term.running_summary(
                    conn, asker.chat_id, window[0], budget.summary
                )
            memories = await recall_memories(conn, asker, query, budget)
        evidence = Evidence(query, Recalled(memories), segments)
        return State(window=window, summary=summary, overflowed=overflowed, evidence=evidence)

    async def retrieve(self, state: State, runtime: Runtime[Turn]) -> State:
        asker, question, evidence = runtime.context.asker, runtime.context.question, state["evidence"]
        in_window = [entry["id"] for entry in state["window"]]
        async with self._pool.connection() as conn:
            messages = await recall_messages(
                conn, asker, evidence.query, self._budget, before=question.id, skip=in_window
            )
            if question.reply_to and question.reply_to not in in_window[-1:]:
                for quoted in await transcript.load_readable(conn, Audience.of(asker), [question.reply_to]):
                    evidence = replace(evidence, replied_to=quoted)
        return State(evidence=replace(evidence, recalled=replace(evidence.recalled, messages=messages)))

    async def answer(self, state: State, runtime: Runtime[Turn]) -> State:
        turn = runtime.context
        if self._model is None:
            return State(answer=await self._notice(turn, state["evidence"], "unset"))
        shown = {entry["id"] for entry in state["window"]}
        shown |= {found.message.id for found in state["evidence"].recalled.messages}
        toolbox = Toolbox(self._pool, self._vectors, turn, shown)
        try:
            text = await ask_model(self._model, toolbox, turn, state, self._budget)
        except ModelError as error:
            return State(answer=await self._notice(turn, state["evidence"], error.reason))
        return State(answer=Answer(text, from_model=True, effects=toolbox.effects))

    async def _notice(self, turn: Turn, evidence: Evidence, reason: str) -> Answer:
        # Searched again, because a model would have had the window and a reader of results has not.
        async with self._pool.connection() as conn:
            messages = await recall_messages(
                conn, turn.asker, evidence.query, self._budget, before=turn.question.id
            )
        recalled = replace(evidence.recalled, messages=messages)
        return Answer(search_results(Words(turn.asker.language), reason, recalled), from_model=False)

    async def save_memory(self, state: State, runtime: Runtime[Turn]) -> State:
        reply, said = await self._saver.save(runtime.context, state)
        added = [short_term.entry(m, self._budget.window) for m in (runtime.context.question, said) if m]
        return State(window=state["window"] + added, reply=reply)
