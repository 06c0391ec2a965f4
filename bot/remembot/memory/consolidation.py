"""Turns a chat's new messages into its running summary and each participant's long-term memory."""

import logging
import re
from dataclasses import dataclass, replace

from remembot.db.pool import Pool, fetch_column, fetch_rows
from remembot.memory import offers, records
from remembot.memory.extraction import Findings, extract
from remembot.memory.grounding import Statement
from remembot.memory.reconciler import Reconciler
from remembot.memory.records import Note, Origin
from remembot.memory.repeats import keep
from remembot.memory.summaries import summarise
from remembot.models.chat import ChatModel
from remembot.models.errors import ModelError
from remembot.people.asker import Asker, load_asker
from remembot.people.audience import in_use
from remembot.people.guard import ErasedMeanwhile, ensure_unerased
from remembot.search.vectors import Vectors
from remembot.transcript import segments
from remembot.transcript.messages import Message
from remembot.transcript.questions import questions_before

log = logging.getLogger(__name__)


@dataclass
class Progress:
    finished: int = 0
    postponed: int = 0


class Consolidator:
    """Commits step by step, so it resumes where it stopped. Two may run at once: each step is written once."""

    def __init__(self, pool: Pool, model: ChatModel, vectors: Vectors) -> None:
        self._pool = pool
        self._model = model
        self._vectors = vectors
        self.reconciler = Reconciler(pool, model)

    async def consolidate_all(self) -> Progress:
        """Everything outstanding, without waiting for quiet or for a back-off to end."""
        async with self._pool.connection() as conn:
            chats = await fetch_column(
                conn,
                f"""
                select chat_id from (
                    select chat_id from messages where waiting_since is not null
                    union select chat_id from segments where due_at is not null
                ) due where {in_use("chat_id")}
                """,
            )
        results = [await self.consolidate(chat_id, only_due=False) for chat_id in chats]
        async with self._pool.connection() as conn:
            people = await fetch_column(
                conn, "select distinct person_id from memories where reconcile_at is not null"
            )
        for person_id in people:
            await self.reconciler.reconcile(person_id)
        return Progress(sum(r.finished for r in results), sum(r.postponed for r in results))

    async def consolidate(self, chat_id: int, *, only_due: bool = True) -> Progress:
        async with self._pool.connection() as conn:
            await segments.cut(conn, chat_id)
            pending = await segments.unfinished(conn, chat_id, only_due=only_due)
        progress, model_is_down = Progress(), False
        for segment_id in pending:
            try:
                if not model_is_down:
                    await self._finish(segment_id)
                    progress.finished += 1
                    continue
            except ModelError as error:
                log.warning(
                    "Segment %d will be summarised later: the model's failure was %s",
                    segment_id,
                    error.reason,
                )
                model_is_down = error.reason != "bad_output"
            except Exception:
                log.exception("Segment %d will be summarised later", segment_id)
            async with self._pool.connection() as conn:
                await segments.postpone(conn, segment_id)
            progress.postponed += 1
        return progress

    async def _finish(self, segment_id: int) -> None:
        while True:
            try:
                if not await self._step(segment_id):
                    return
            except ErasedMeanwhile:
                continue

    async def _step(self, segment_id: int) -> bool:
        """Does one person's part, or the chat's summary. False when nothing was left."""
        async with self._pool.connection() as conn:
            if not (segment := await segments.load(conn, segment_id)):
                return False
            authors = await fetch_column(
                conn,
                "select distinct author_id from messages where segment_id = %s and answers is null",
                [segment_id],
            )
            waiting = [author for author in authors if author not in segment.summarised]
            if not waiting and (segment.summary is not None or not authors):
                if not authors:
                    await segments.set_summary(conn, segment_id, "")
                await segments.mark_finished(conn, segment_id)
                return False
            # The counters are read before the text, so an erase that misses this text cannot go unnoticed.
            asker = await load_asker(conn, (waiting or authors)[0], segment.chat_id)
            messages = await segments.messages_of(conn, segment_id)
        # A group's summary says whose part is worth a call. Once it has failed, nobody's facts wait for it.
        if waiting and (len(waiting) == 1 or segment.summary is not None or segment.failures):
            await self._learn(segment_id, asker, messages)
            return True
        summary = await summarise(self._model, messages)
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            await segments.set_summary(conn, segment_id, summary.text)
            for person_id in summary.impersonal.intersection(waiting).difference(segment.extracted):
                await segments.mark_person_done(conn, segment_id, person_id)
        return True

    async def _learn(self, segment_id: int, asker: Asker, messages: list[Message]) -> None:
        own = [m for m in messages if m.author_id == asker.person_id and not m.forwarded]
        async with self._pool.connection() as conn:
            kept_on_request = await fetch_rows(
                conn,
                f"select message_id, s.value ->> 'text' from {records.MEMORIES} join memory_sources on memory_id = f.id"
                " where message_id = any(%s) and f.requested",
                [[m.id for m in own]],
            )
            questions = await questions_before(conn, asker, own)
        for message_id, fact in kept_on_request:
            own = [replace(m, text=_without_sentence(m.text, fact)) if m.id == message_id else m for m in own]
        own = [m for m in own if m.text]
        findings = Findings("", [])
        if own and asker.remembered:
            statements = [Statement(m, m.text, questions.get(m.id, "")) for m in own]
            findings = await extract(self._model, statements, asker.calendar)
        summary_vector = await self._vectors.for_storing(findings.summary) if findings.summary else None
        vectors = [await self._vectors.for_storing(note.text) for note, _ in findings.notes]
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            segment = await segments.load(conn, segment_id, lock=True)
            if not segment or asker.person_id in segment.summarised:
                return
            if findings.summary:
                origin = Origin(own[-1].sent_at, open=False, segment_id=segment_id)
                await records.add(
                    conn, asker, Note(findings.summary, "summary", importance=2), origin, summary_vector
                )
            if asker.person_id not in segment.extracted:
                for (note, sources), vector in zip(findings.notes, vectors, strict=True):
                    origin = Origin(
                        sources[-1].sent_at, all(m.open for m in sources), [m.id for m in sources]
                    )
                    if note.sensitive:
                        await offers.add(conn, asker, note, sources[-1].id)
                    else:
                        await keep(conn, asker, note, origin, vector)
            await segments.mark_person_done(conn, segment_id, asker.person_id)
        if findings.notes:
            await self.reconciler.reconcile(asker.person_id)


def _without_sentence(text: str, part: str) -> str:
    """What else a message says, besides the fact that was kept at once."""
    # The fact may have full stops of its own, as in "Dr. Patel".
    marked = " ".join(text.split()).replace(part.rstrip(".!?。！？") or part, "\0")
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])", marked)
    return " ".join(
        sentence for sentence in sentences if "\0" not in sentence and sentence.strip() not in part
    )
