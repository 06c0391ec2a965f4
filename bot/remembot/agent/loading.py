"""Loads what the bot already knows: the chat's window and running summary, and the asker's memories."""

from remembot.agent.budget import Budget
from remembot.agent.recall import Recalled, recall_memories
from remembot.agent.state import Evidence, State, Turn
from remembot.agent.survey import survey
from remembot.db.pool import Pool
from remembot.memory import window as short_term
from remembot.search.query import LazyQuery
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
        query = LazyQuery(self._vectors, question.text)
        # A turn that is run again may find itself at the window's end.
        whole = [entry for entry in state.get("window", []) if entry["turn"] != question.id]
        async with self._pool.connection() as conn:
            found = await survey(conn, turn, whole, self._limits)
            if found.window_is_behind:
                whole = await short_term.top_up(conn, whole, question, budget.window)
            window = short_term.trim(whole, budget.window)
            if dropped := len(window) < len(whole):
                oldest = min([question.reply_to or question.id, *(entry["turn"] for entry in window)])
                await short_term.drop_transient(conn, asker.chat_id, before=oldest)
            if dropped or found.window_is_behind:
                found = await survey(conn, turn, window, self._limits)
            overflowed = dropped or state.get("overflowed", False)
            summary, segments = "", list[int]()
            if overflowed and window:
                summary, segments = await short_term.running_summary(
                    conn, asker.chat_id, window[0], budget.summary
                )
        if not asker.private:
            await query.prepare()  # the others in the chat may search for it at any moment
        memories = []
        if found.memories:
            prepared = await query.prepare()
            async with self._pool.connection() as conn:
                memories = await recall_memories(conn, asker, prepared, budget)
        evidence = Evidence(query, Recalled(memories), segments, found)
        return State(window=window, summary=summary, overflowed=overflowed, evidence=evidence)
