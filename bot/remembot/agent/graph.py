"""load_memory → retrieve → answer → save_memory, with the chat as the thread."""

import time

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from remembot.agent.answer import Answerer
from remembot.agent.load_memory import MemoryLoader
from remembot.agent.retrieve import Retriever
from remembot.agent.save_memory import TurnSaver
from remembot.agent.state import State, Turn
from remembot.base import metrics
from remembot.base.contract import Reply
from remembot.memory.checkpoints import GuardedSaver, thread_config
from remembot.people.meter import Meter


class Agent:
    """No node holds a database connection while it waits for a model."""

    def __init__(
        self,
        loader: MemoryLoader,
        retriever: Retriever,
        answerer: Answerer,
        saver: TurnSaver,
        checkpoints: GuardedSaver,
        meter: Meter,
    ) -> None:
        async def load_memory(state: State, runtime: Runtime[Turn]) -> State:
            with metrics.MEMORY_SECONDS.time():
                return await loader.load(runtime.context, state)

        async def retrieve(state: State, runtime: Runtime[Turn]) -> State:
            with metrics.DOCUMENT_SECONDS.time():
                evidence = await retriever.gather(runtime.context, state["window"], state["evidence"])
            return State(evidence=evidence)

        async def answer(state: State, runtime: Runtime[Turn]) -> State:
            return State(answer=await answerer.answer(runtime.context, state))

        async def save_memory(state: State, runtime: Runtime[Turn]) -> State:
            return await saver.save(runtime.context, state)

        graph = StateGraph(State, context_schema=Turn)
        graph.add_sequence([load_memory, retrieve, answer, save_memory])
        graph.add_edge(START, "load_memory")
        self._graph = graph.compile(checkpointer=checkpoints)
        self._meter = meter

    async def reply(self, turn: Turn) -> Reply:
        """The reply is stored by the time this returns. Raises `ErasedMeanwhile` or `AlreadySettled`."""
        began = time.monotonic()
        state = await self._graph.ainvoke(State(), thread_config(turn.asker), context=turn, durability="exit")
        self._meter.count_turn(
            time.monotonic() - began, memory_hit=state["evidence"].recalled.bears_on_the_question
        )
        reply: Reply = state["reply"]
        return reply
