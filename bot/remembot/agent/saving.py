"""Stores a finished turn in one transaction, so its reply can say "remembered" only if that is so."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import replace

from remembot.agent.budget import Budget
from remembot.agent.state import State, Turn
from remembot.commands.definition import Call
from remembot.contract import Command, Reply
from remembot.db.pool import Connection, Pool, fetch_value
from remembot.db.steps import run_steps
from remembot.memory.explicit import explicit_request
from remembot.memory.keeping import keep
from remembot.memory.records import Note, Origin
from remembot.memory.search import mark_used
from remembot.memory.window import entry
from remembot.privacy.echoes import telling_words
from remembot.privacy.guard import ErasedMeanwhile, checking_for_erases, ensure_unerased
from remembot.search.terms import distinctive_words
from remembot.search.vectors import Embedding, Vectors
from remembot.text import inline
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Given, Message
from remembot.wording import Words
from remembot.work.requests import AlreadySettled, storing_reply

Propose = Callable[[str, Call], Awaitable[Reply]]
"""Asks the person to confirm the named command."""


class TurnSaver:
    def __init__(self, pool: Pool, vectors: Vectors, propose: Propose, budget: Budget) -> None:
        self._pool = pool
        self._vectors = vectors
        self._propose = propose
        self._budget = budget

    async def save(self, turn: Turn, state: State) -> State:
        asker, answer = turn.asker, state["answer"]
        notes = [(note, await self._vectors.for_storing(note.text)) for note in _notes(turn, state)]
        reply, footer = Reply(""), answer.footer + [line for _, line in state["evidence"].files.unread]
        # Most turns have no more to store than one statement holds, and need no transaction around it.
        has_effects = notes or answer.effects.proposal or not asker.informed
        async with self._pool.connection() as conn, conn.transaction() if has_effects else nullcontext():
            if has_effects:
                reply, remarks = await self._take_effect(conn, turn, notes, answer.effects.proposal)
                footer += remarks
            reply = replace(reply, markdown=_with_footer(answer.shown, footer))
            said = await self._store(conn, turn, state, reply)
        added = [entry(message, self._budget.window) for message in (turn.question, said) if message]
        return State(window=state["window"] + added, reply=reply)

    async def _take_effect(
        self,
        conn: Connection,
        turn: Turn,
        notes: list[tuple[Note, Embedding | None]],
        proposal: Command | None,
    ) -> tuple[Reply, list[str]]:
        """Returns a reply that has the buttons, if any, and the lines that tell what was done."""
        asker, question, say = turn.asker, turn.question, Words(turn.asker.language)
        reply, remarks = Reply(""), []
        # Before the guard, whose shared lock on the person two first turns could not both upgrade.
        first_answer = not asker.informed and await _inform(conn, turn)
        await ensure_unerased(conn, asker)
        for note, vector in notes:
            await keep(conn, asker, note, Origin(question.sent_at, question.open, [question.id]), vector)
            remarks.append(say("remember.noted", text=inline(note.text)))
        if proposal:
            call = Call(
                conn, asker, proposal.argument, turn.request_id, "", question.sent_at, ephemeral=False
            )
            reply = await self._propose(proposal.name, call)
            remarks.append(reply.markdown)
        if first_answer:
            remarks.append(say("privacy.pointer"))
        return reply, remarks

    async def _store(self, conn: Connection, turn: Turn, state: State, reply: Reply) -> Message | None:
        """Returns the part of the reply that entered the transcript."""
        question, evidence, answer = turn.question, state["evidence"], state["answer"]
        steps = [
            checking_for_erases(turn.asker),
            storing_reply(turn.request_id, reply, provided="exists (table unerased)"),
        ]
        if (query := evidence.query.prepared) and (vector := self._vectors.reusable(query.embedding)):
            steps.append(transcript.setting_vector(question.id, vector))
        if text := answer.for_transcript:
            steps.append(transcript.adding_reply(turn.asker, question, text, _given(turn, state, text)))
        outcome = (
            f"exists (table unerased), exists (table stored), {'(select id from m)' if text else 'null'}"
        )
        ((unerased, stored, id),) = await run_steps(conn, *steps, select=outcome)
        if not stored:
            raise AlreadySettled if unerased else ErasedMeanwhile
        if not text:
            return None
        if used := [f.memory.id for f in evidence.recalled.memories + answer.effects.memories if f.relevant]:
            await mark_used(conn, used)
        return replace(question, id=id, author_id=None, text=text, forwarded=False)


def _notes(turn: Turn, state: State) -> list[Note]:
    if not turn.asker.remembered or turn.question.forwarded:
        return []
    notes = [note] if (note := explicit_request(turn.question.text)) else []
    for other in state["answer"].effects.notes:
        if not any(other.text in kept.text or kept.text.rstrip(".。") in other.text for kept in notes):
            notes.append(other)
    return notes


async def _inform(conn: Connection, turn: Turn) -> bool:
    query = "update people set informed = true where id = %s and not informed returning true"
    return bool(await fetch_value(conn, query, [turn.asker.person_id]))


def _with_footer(text: str, footer: list[str]) -> str:
    if footer and sum(line.lstrip().startswith("```") for line in text.splitlines()) % 2:
        text += "\n```"  # an answer that was cut short would swallow the footer
    return "\n\n".join([text, *footer]).lstrip("\n")


def _given(turn: Turn, state: State, text: str) -> Given:
    evidence, answer = state["evidence"], state["answer"]
    memories = evidence.recalled.memories + answer.effects.memories
    messages = evidence.recalled.messages + answer.effects.messages
    # In a private chat every reply is the person's own to erase.
    words = set() if turn.asker.private else telling_words(text)

    def repeats(said: str) -> bool:
        return bool(words) and not words.isdisjoint(distinctive_words(said))

    quoted = [found.message for found in messages] + ([evidence.replied_to] if evidence.replied_to else [])
    heard = {e["id"]: e["text"] for e in state["window"]} | {m.id: m.text for m in (*quoted, turn.question)}
    return Given(
        recent=[entry["id"] for entry in state["window"]],
        segments=evidence.segments,
        messages=[message.id for message in quoted],
        memories=[found.memory.id for found in memories],
        passages=[passage.id for passage in answer.effects.passages],
        documents=list({passage.document_id for passage in answer.effects.passages}),
        repeated_messages=[id for id, said in heard.items() if repeats(said)],
        repeated_people=list({found.memory.person_id for found in memories if repeats(found.memory.text)}),
    )
