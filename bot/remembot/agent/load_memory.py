"""Loads what the bot already knows: the chat's window and running summary, and the asker's memories."""

from dataclasses import replace

from remembot.agent.agenda import fitting
from remembot.agent.budget import Budget
from remembot.agent.recall import Recalled, recall_memories
from remembot.agent.state import Evidence, State, Survey, Turn
from remembot.base.zones import Calendar
from remembot.db.pool import Connection, Pool
from remembot.db.steps import Step, run_steps
from remembot.erase.departure import drop_transient
from remembot.knowledge.notes import IS_A_NOTE
from remembot.memory import window as short_term
from remembot.memory.window import Entry, finding_newer
from remembot.people.audience import Audience
from remembot.people.limits import Limits, spent_budget
from remembot.reminders.records import pending
from remembot.search.query import LazyQuery, int_array
from remembot.search.vectors import Vectors

_MOST_REMINDERS = 20


class MemoryLoader:
    def __init__(self, pool: Pool, vectors: Vectors, limits: Limits, budget: Budget) -> None:
        self._pool = pool
        self._vectors = vectors
        self._limits = limits
        self._budget = budget

    async def load(self, turn: Turn, state: State) -> State:
        asker, question, budget = turn.asker, turn.question, self._budget
        query = LazyQuery(self._vectors, turn.sought)
        # A turn that is run again may find itself in the window, and another person's puts its fragments there.
        whole = _without(turn, state.get("window", []))
        async with self._pool.connection() as conn:
            found = await survey(conn, turn, whole, self._limits)
            if found.window_is_behind:
                whole = _without(turn, await short_term.top_up(conn, whole, question, budget.window))
            window = short_term.trim(whole, budget.window)
            if dropped := len(window) < len(whole):
                oldest = min([turn.said[0].id, *(entry["turn"] for entry in window)])
                await drop_transient(conn, asker.chat_id, before=oldest)
            if dropped or found.window_is_behind:
                found = await survey(conn, turn, window, self._limits)
            overflowed = dropped or state.get("overflowed", False)
            summary, segments = "", list[int]()
            if overflowed and window:
                summary, segments = await short_term.running_summary(
                    conn,
                    asker.chat_id,
                    window[0],
                    budget.summary,
                    asker.calendar if asker.private else Calendar(),
                )
        if not asker.private:
            await query.prepare()  # the others in the chat may search for it at any moment
        memories = []
        if found.memories:
            prepared = await query.prepare()
            async with self._pool.connection() as conn:
                memories = await recall_memories(conn, asker, prepared, budget)
        evidence = Evidence(query, Recalled(memories), segments, found)
        if found.reminders:
            async with self._pool.connection() as conn:
                soonest = await pending(conn, Audience.of(asker), _MOST_REMINDERS + 1)
            shown = fitting(soonest[:_MOST_REMINDERS], budget.question // 3)
            evidence = replace(evidence, reminders=shown, more_reminders=len(shown) < len(soonest))
        return State(window=window, summary=summary, overflowed=overflowed, evidence=evidence)


def _without(turn: Turn, window: list[Entry]) -> list[Entry]:
    own = {message.id for message in turn.said}
    return [entry for entry in window if entry["turn"] not in own]


async def survey(conn: Connection, turn: Turn, window: list[Entry], limits: Limits) -> Survey:
    audience = Audience.of(turn.asker)
    shown = int_array([*(message.id for message in turn.said), *(entry["id"] for entry in window)])
    unshown = " or ".join(
        f"exists (select from message_vectors v where {part} and message_id <> all(%(shown)s::bigint[]))"
        for part in audience.message_ranges("v")
    )
    searchable = Step(
        f"""searchable (memories, messages, documents, notes, reminders) as (
            select exists (select from memories f where {audience.memories("f")}),
                {unshown},
                exists (select from documents d where {audience.documents("d")}),
                exists (select from documents d where {IS_A_NOTE} and {audience.documents("d")}),
                exists (select from reminders r where {audience.reminders("r")} and r.rings_at is not null)
        )""",
        audience.params | {"shown": shown},
    )
    behind, spent = finding_newer(window, turn.question), limits.reckoning(turn.asker.accounts)
    ((newer, memories, messages, documents, notes, reminders, *today),) = await run_steps(
        conn,
        behind,
        searchable,
        spent,
        select=f"exists (table {behind.gives}), * from searchable, {spent.gives}",
    )
    return Survey(newer, memories, messages, documents, notes, reminders, spent_budget(today))
