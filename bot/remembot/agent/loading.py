"""Loads what the bot already knows: the chat's window and running summary, and the asker's memories."""

from remembot.agent.budget import Budget
from remembot.agent.recall import Recalled, recall_memories
from remembot.agent.state import Evidence, State, Turn
from remembot.agent.survey import survey
from remembot.db.pool import Pool
from remembot.memory import window as short_term
from remembot.privacy.audience import Audience
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors
from remembot.usage.limits import Limits


class MemoryLoader:
    def __init__(self, pool: Pool, vectors: Vectors, limits: Limits, budget: Budget) -> None:
        self._pool = pool
        self._vectors = vectors
        self._limits = limits
        self._budget = budget

    async def load(self, turn: Turn, state: State) -> State:
        asker, question, budget = turn.asker, turn.question, self._budget
        query = await prepare_query(self._vectors, question.text)
        async with self._pool.connection() as conn:
            whole = await short_term.top_up(conn, state.get("window", []), question, budget.window)
            window = short_term.trim(whole, budget.window)
            if dropped := len(window) < len(whole):
                oldest = min([question.reply_to or question.id, *(entry["turn"] for entry in window)])
                await short_term.drop_transient(conn, asker.chat_id, before=oldest)
            overflowed = dropped or state.get("overflowed", False)
            summary, segments = "", list[int]()
            if overflowed and window:
                summary, segments = await short_term.running_summary(
                    conn, asker.chat_id, window[0], budget.summary
                )
            there_are = await survey(
                conn, Audience.of(asker), [question.id, *(entry["id"] for entry in window)]
            )
            memories = await recall_memories(conn, asker, query, budget) if there_are.memories else []
            spent = await self._limits.exhausted(conn, asker.accounts)
        evidence = Evidence(query, Recalled(memories), segments, spent, there_are)
        return State(window=window, summary=summary, overflowed=overflowed, evidence=evidence)
