"""load_memory → retrieve → answer → save_memory, with the chat as the thread."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, TypedDict

from langchain_core.messages import BaseMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from remembot.agent.budget import Budget
from remembot.agent.fallback import search_results
from remembot.agent.prompt import build_prompt
from remembot.agent.recall import Recalled, recall_memories, recall_messages
from remembot.contract import Reply
from remembot.db.pool import Connection, Pool
from remembot.memory import window as short_term
from remembot.memory.checkpoints import GuardedSaver, thread_config
from remembot.memory.explicit import explicit_request
from remembot.memory.keeping import keep
from remembot.memory.records import Origin
from remembot.memory.search import mark_used
from remembot.memory.window import Entry
from remembot.models.chat import ChatModel
from remembot.models.errors import ContextOverflow, ModelError
from remembot.people import Asker
from remembot.privacy.audience import Audience
from remembot.privacy.guard import ensure_unerased
from remembot.search.query import Query, prepare_query
from remembot.search.vectors import Vectors
from remembot.text import fit_tokens, inline
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Given, Message
from remembot.wording import Words
from remembot.work.requests import store_reply


@dataclass(frozen=True)
class Turn:
    """The run's context. It is not state, so neither a checkpoint nor the model can change who is asking."""

    asker: Asker
    question: Message
    on_text: Callable[[str], None]


@dataclass(frozen=True)
class Evidence:
    """What one turn has gathered for the model."""

    query: Query
    recalled: Recalled
    segments: list[int]
    replied_to: Message | None = None


@dataclass(frozen=True)
class Answer:
    text: str
    from_model: bool
    """Otherwise it is a notice, which stays out of the transcript."""


class State(TypedDict, total=False):
    window: list[Entry]
    summary: str
    overflowed: bool
    # These serve one turn. The checkpoint is the whole chat's, so they must never enter it.
    evidence: Annotated[Evidence, UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]
    reply: Annotated[Reply, UntrackedValue]


class Agent:
    """No node holds a database connection while it waits for a model."""

    def __init__(self, pool: Pool, vectors: Vectors, model: ChatModel | None, budget: Budget) -> None:
        self._pool = pool
        self._vectors = vectors
        self._model = model
        self._budget = budget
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
        try:
            try:
                said = await self._model.answer(_prompt(turn, state, self._budget), on_text=turn.on_text)
            except ContextOverflow:
                said = await self._model.answer(
                    _prompt(turn, state, self._budget.scaled(0.3)), on_text=turn.on_text
                )
        except ModelError as error:
            return State(answer=await self._notice(turn, state["evidence"], error.reason))
        return State(answer=Answer(said.text, from_model=True))

    async def _notice(self, turn: Turn, evidence: Evidence, reason: str) -> Answer:
        # Searched again, because a model would have had the window and a reader of results has not.
        async with self._pool.connection() as conn:
            messages = await recall_messages(
                conn, turn.asker, evidence.query, self._budget, before=turn.question.id
            )
        recalled = replace(evidence.recalled, messages=messages)
        return Answer(search_results(Words(turn.asker.language), reason, recalled), from_model=False)

    async def save_memory(self, state: State, runtime: Runtime[Turn]) -> State:
        """One transaction, so the reply can say "remembered" only if it is."""
        asker, question = runtime.context.asker, runtime.context.question
        answer, evidence = state["answer"], state["evidence"]
        note = explicit_request(question.text) if asker.remembered and not question.forwarded else None
        note_vector = await self._vectors.for_storing(note.text) if note else None
        window = [*state["window"], short_term.entry(question, self._budget.window)]
        reply = Reply(answer.text)
        if note:
            reply = Reply(
                f"{answer.text}\n\n{Words(asker.language)('remember.noted', text=inline(note.text))}"
            )
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            await store_reply(conn, question.id, reply)
            if vector := self._vectors.reusable(evidence.query.embedding):
                await transcript.set_vector(conn, question.id, vector)
            if note:
                await keep(
                    conn, asker, note, Origin(question.sent_at, question.open, [question.id]), note_vector
                )
            if answer.from_model:
                said = await _record_answer(conn, runtime.context, state)
                window.append(short_term.entry(said, self._budget.window))
        return State(window=window, reply=reply)


def _prompt(turn: Turn, state: State, budget: Budget) -> list[BaseMessage]:
    evidence, quoted = state["evidence"], state["evidence"].replied_to
    quote_tokens = budget.question // 4 if quoted else 0
    window = [entry | {"text": fit_tokens(entry["text"], budget.window // 2)} for entry in state["window"]]
    return build_prompt(
        private=turn.asker.private,
        summary=fit_tokens(state["summary"], budget.summary),
        window=short_term.trim(window, budget.window),
        recalled=evidence.recalled.within(budget),
        replied_to=quoted and replace(quoted, text=fit_tokens(quoted.text, quote_tokens)),
        question=replace(turn.question, text=fit_tokens(turn.question.text, budget.question - quote_tokens)),
    )


async def _record_answer(conn: Connection, turn: Turn, state: State) -> Message:
    evidence, text = state["evidence"], state["answer"].text
    given = Given(
        recent=[entry["id"] for entry in state["window"]]
        + ([evidence.replied_to.id] if evidence.replied_to else []),
        segments=evidence.segments,
        messages=[found.message.id for found in evidence.recalled.messages],
        memories=[found.memory.id for found in evidence.recalled.memories],
    )
    id = await transcript.add_reply(conn, turn.asker, turn.question, text, given)
    if used := [found.memory.id for found in evidence.recalled.memories if found.relevant]:
        await mark_used(conn, used)
    return replace(turn.question, id=id, author_id=None, text=text, forwarded=False)
