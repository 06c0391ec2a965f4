"""Stores a finished turn in one transaction, so its reply can say "remembered" only if that is so."""

import re
from contextlib import nullcontext
from dataclasses import replace

from remembot.agent.borrowed import borrowed_among
from remembot.agent.budget import Budget
from remembot.agent.state import Answer, State, Turn
from remembot.base.contract import Reply
from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.commands import outside as outside_calls
from remembot.commands.definition import Call, button
from remembot.commands.learn import keep_button
from remembot.commands.registry import Commands
from remembot.commands.remind import Setter, joined, knows_zone
from remembot.db.pool import Connection, Pool, fetch_value
from remembot.db.steps import run_steps
from remembot.jobs.queue import enqueue, post
from remembot.jobs.requests import AlreadySettled, adding_sequel, storing_reply
from remembot.knowledge.search.smalltalk import is_chatter
from remembot.memory.explicit import explicit_request
from remembot.memory.records import Note, Origin
from remembot.memory.repeats import keep
from remembot.memory.search import mark_used
from remembot.memory.window import entry
from remembot.outside import approvals
from remembot.people.audience import Audience
from remembot.people.guard import ErasedMeanwhile, checking_for_erases, ensure_unerased
from remembot.reminders import records as reminders
from remembot.reminders.records import Wish
from remembot.search.filler import telling_words
from remembot.search.terms import distinctive_words
from remembot.search.vectors import Embedding, Vectors
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Given, Message
from remembot.transcript.pictures import note_pictures
from remembot.transcript.whereabouts import ensure_unchanged

_ASKS = re.compile("[?？؟]")


class TurnSaver:
    def __init__(self, pool: Pool, vectors: Vectors, commands: Commands, budget: Budget) -> None:
        self._pool = pool
        self._vectors = vectors
        self._commands = commands
        self._budget = budget

    async def save(self, turn: Turn, state: State) -> State:
        asker, answer = turn.asker, state["answer"]
        notes = [
            (note, source, await self._vectors.for_storing(note.text)) for note, source in _notes(turn, state)
        ]
        files = state["evidence"].files
        unread = list(dict.fromkeys(line for _, line in files.unread))
        reply, footer = Reply(""), answer.footer + unread + files.partly_read
        outside = state["evidence"].outside
        footer += outside.remarks
        borrowed = _borrowed(turn, state)
        unanswered = (
            answer.cited == []
            and not (asker.private or answer.effects.speak_for_themselves)
            and _asks(turn, state)
        )
        # Most turns have no more to store than one statement holds, and need no transaction around it.
        has_effects = (
            notes
            or answer.effects.speak_for_themselves
            or not asker.informed
            or borrowed
            or unanswered
            or outside.approved
            or files.pictures
        )
        async with self._pool.connection() as conn, conn.transaction() if has_effects else nullcontext():
            if has_effects:
                reply, remarks = await self._take_effect(conn, turn, notes, answer)
                footer += remarks
                if borrowed:
                    await ensure_unchanged(conn, borrowed)
                if unanswered:
                    await conn.execute(
                        "insert into gaps values (%s) on conflict do nothing", [_gist(turn).id]
                    )
                if files.pictures:
                    await note_pictures(conn, asker, [message.id for message in turn.said], files.pictures)
                if sequel := answer.effects.sequel:
                    await enqueue(conn, asker, adding_sequel(turn.request_id, sequel), line="aside")
                if answer.effects.call:
                    await outside_calls.ask(conn, asker, turn.request_id, answer.effects.call)
                elif outside.approved and answer.for_transcript:
                    await approvals.drop_finished(conn, turn.question.id)
            if any(page.excerpts for page in outside.links):
                reply = replace(reply, buttons=[*reply.buttons, [keep_button(asker, turn.question.id)]])
            if answer.cited and not asker.private:
                unhelpful = button(asker, Words(asker.language)("gaps.button"), "unhelpful", _gist(turn).id)
                reply = replace(reply, buttons=[*reply.buttons, [unhelpful]])
            reply = replace(reply, markdown=turn.heard.above(_with_footer(answer.shown, footer)))
            said = await self._store(conn, turn, state, reply)
        added = [entry(message, self._budget.window) for message in (*turn.said, said) if message]
        return State(window=state["window"] + added, reply=reply)

    async def _take_effect(
        self,
        conn: Connection,
        turn: Turn,
        notes: list[tuple[Note, Message, Embedding | None]],
        answer: Answer,
    ) -> tuple[Reply, list[str]]:
        """Returns a reply that has the buttons, if any, and the lines that tell what was done."""
        asker, question, say = turn.asker, turn.question, Words(turn.asker.language)
        reply, remarks = Reply(""), []
        # Before the guard, whose shared lock on the person two first turns could not both upgrade.
        first_answer = not asker.informed and await _inform(conn, turn)
        await ensure_unerased(conn, asker)
        for note, source, vector in notes:
            await keep(conn, asker, note, Origin(source.sent_at, source.open, [source.id]), vector)
            remarks.append(say("remember.noted", text=inline(note.text)))
        if answer.effects.reminders.asked:
            reply = await self._set_reminders(conn, turn, answer.effects.reminders.asked)
            remarks.append(reply.markdown)
            if answer.shown:  # which a press would replace
                reply = Reply("")
        elif (offer := answer.effects.reminders.offer) and not (
            answer.effects.proposal or answer.effects.call
        ):
            offered = await self._set_reminders(conn, turn, [offer])
            if answer.shown:
                await post(conn, asker, offered)
            else:
                reply, remarks = offered, [*remarks, offered.markdown]
        if proposal := answer.effects.proposal:
            call = Call(
                self._commands.services,
                conn,
                asker,
                proposal.argument,
                turn.request_id,
                "",
                question.sent_at,
                ephemeral=False,
            )
            reply = await self._commands.propose(proposal.name, call)
            remarks.append(reply.markdown)
        if first_answer:
            remarks.append(say("privacy.pointer"))
        return reply, remarks

    async def _set_reminders(self, conn: Connection, turn: Turn, wishes: list[Wish]) -> Reply:
        """They take the place of any that an earlier answer to the same message set."""
        asker, question = turn.asker, turn.question
        zone_known = knows_zone(asker, self._commands.services.settings.timezone)
        setter = Setter(conn, asker, Audience.of(asker), zone_known)
        if any(wish.agreed for wish in wishes):
            earlier = await reminders.asked_in(conn, [message.id for message in turn.said])
            await reminders.remove(conn, [each.id for each in earlier])
        return joined([await setter.add(turn.request_id, wish, question.sent_at) for wish in wishes])

    async def _store(self, conn: Connection, turn: Turn, state: State, reply: Reply) -> Message | None:
        """Returns the part of the reply that entered the transcript."""
        question, evidence, answer = turn.question, state["evidence"], state["answer"]
        guard = checking_for_erases(turn.asker)
        steps = [guard, storing := storing_reply(turn.request_id, reply, provided=guard)]
        query = evidence.query.prepared
        if query and query.text == question.text and (vector := self._vectors.reusable(query.embedding)):
            steps.append(transcript.setting_vector(storing, question.id, vector))
        if text := answer.for_transcript:
            steps.append(transcript.adding_reply(storing, turn.asker, question, text, _given(turn, state)))
        reply_id = f"(select id from {steps[-1].gives})" if text else "null"
        outcome = f"exists (table {guard.gives}), exists (table {storing.gives}), {reply_id}"
        ((unerased, stored, id),) = await run_steps(conn, *steps, select=outcome)
        if not stored:
            raise AlreadySettled if unerased else ErasedMeanwhile
        if not text:
            return None
        if used := [f.memory.id for f in evidence.recalled.memories + answer.effects.memories if f.relevant]:
            await mark_used(conn, used)
        return replace(question, id=id, author_id=None, text=text, forwarded=False, written_at=None)


def _notes(turn: Turn, state: State) -> list[tuple[Note, Message]]:
    """Each with the message that it is from."""
    if not turn.asker.remembered:
        return []
    notes = [(note, m) for m in turn.said if not m.forwarded and (note := explicit_request(m.text))]
    for other in state["answer"].effects.notes:
        known = any(other.text in kept.text or kept.text.rstrip(".。") in other.text for kept, _ in notes)
        if not known and (source := turn.source_of(other.text)):
            notes.append((other, source))
    return notes


async def _inform(conn: Connection, turn: Turn) -> bool:
    query = "update people set informed = true where id = %s and not informed returning true"
    return bool(await fetch_value(conn, query, [turn.asker.person_id]))


def _with_footer(text: str, footer: list[str]) -> str:
    if footer and sum(line.lstrip().startswith("```") for line in text.splitlines()) % 2:
        text += "\n```"  # an answer that was cut short would swallow the footer
    return "\n\n".join([text, *footer]).lstrip("\n")


def _asks(turn: Turn, state: State) -> bool:
    """What opens a server's thread is a request for help, with a question mark or without."""
    opens = turn.asker.server and turn.asker.parent and not state["window"]
    return bool((opens or _ASKS.search(turn.text)) and not is_chatter(turn.text))


def _gist(turn: Turn) -> Message:
    """The one that is to stand for them all in a list of questions."""
    return max(turn.said, key=lambda message: len(message.text))


def _borrowed(turn: Turn, state: State) -> list[Message]:
    found = state["evidence"].recalled.messages + state["answer"].effects.messages
    return borrowed_among(turn, [each.message for each in found])


def _given(turn: Turn, state: State) -> Given:
    evidence, answer = state["evidence"], state["answer"]
    memories = evidence.recalled.memories + answer.effects.memories
    messages = evidence.recalled.messages + answer.effects.messages
    quoted = [found.message for found in messages] + ([evidence.replied_to] if evidence.replied_to else [])
    said = distinctive_words(answer.for_transcript or "") if evidence.library.titles else set()
    named = [id for id, title in evidence.library.titles.items() if said & telling_words(title)]
    passages = [passage for passage in answer.effects.passages if passage.document_id]
    return Given(
        recent=[entry["id"] for entry in state["window"]] + [message.id for message in turn.fragments],
        segments=evidence.segments,
        messages=[message.id for message in quoted],
        memories=[found.memory.id for found in memories],
        passages=[passage.id for passage in passages],
        documents=list({*named, *(passage.document_id for passage in passages)}),
        cited=[passage.id for passage in answer.cited or [] if passage.document_id],
        borrowed=[message.id for message in _borrowed(turn, state)],
        glimpsed=list(turn.above),
        tools=list(dict.fromkeys(answer.effects.tools)),
        reminders=[reminder.id for reminder in evidence.reminders],
    )
