"""Gathers a turn's evidence beyond memory: earlier messages, attached files, and passages of documents."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.agent import outside as from_outside
from remembot.agent.attachments import AttachmentReader
from remembot.agent.borrowed import as_passages, borrowed_among
from remembot.agent.budget import Budget
from remembot.agent.recall import fit_passages, recall_messages, recall_passages
from remembot.agent.state import Evidence, Files, Turn
from remembot.db.pool import Connection, Pool
from remembot.knowledge import documents
from remembot.knowledge.documents import Document, Home, Passage
from remembot.knowledge.library import Library
from remembot.knowledge.notes import with_notes
from remembot.knowledge.overview import overview_of
from remembot.knowledge.search.follow_ups import Thread
from remembot.memory.window import Entry
from remembot.outside.reach import Outside
from remembot.people.asker import calendars_of
from remembot.people.audience import Audience
from remembot.search.backfill import embed_own
from remembot.search.vectors import Vectors
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Message
from remembot.transcript.quotes import selected_by


class Retriever:
    def __init__(
        self,
        pool: Pool,
        vectors: Vectors,
        library: Library,
        attachments: AttachmentReader,
        outside: Outside,
        budget: Budget,
        *,
        has_model: bool,
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._attachments = attachments
        self._outside = outside
        self._has_model = has_model
        self._budget = budget

    async def gather(self, turn: Turn, window: Sequence[Entry], evidence: Evidence) -> Evidence:
        asker, question, audience = turn.asker, turn.question, Audience.of(turn.asker)
        files = await self._attachments.read(turn)
        if turn.request_id != question.id:  # it is answered again, and its files were read the first time
            files.documents = await self._attached(turn)
        for_a_model = self._has_model and not evidence.survey.spent_budget
        outside = await from_outside.gather(self._pool, self._outside, turn, for_a_model=for_a_model)
        evidence = replace(evidence, outside=outside)
        in_window = [entry["id"] for entry in window] + [message.id for message in turn.fragments]
        messages = []
        if evidence.survey.messages:
            query = await evidence.query.prepare()
            await embed_own(
                self._pool.connection,
                self._vectors,
                query,
                asker.accounts,
                before=question.id,
                skip=in_window,
            )
            async with self._pool.connection() as conn:
                messages = await recall_messages(
                    conn, asker, query, self._budget, before=question.id, skip=in_window
                )
        replied_to, selected = await self._replied_to(turn, window)
        passages: list[Passage] = []
        if files.documents:
            passages = await self._from_attachments(audience, evidence, files)
        elif evidence.has_documents:
            async with self._pool.connection() as conn:
                thread = await _thread(conn, window, replied_to, selected)
                evidence = replace(evidence, library=await overview_of(conn, audience))
            passages = await recall_passages(
                self._library,
                asker,
                await evidence.query.prepare(),
                self._budget,
                evidence.recalled.memories,
                thread,
            )
            if passages and evidence.survey.notes:
                async with self._pool.connection() as conn:
                    passages = await with_notes(conn, audience, turn.text, passages)
                passages = fit_passages(passages, self._budget.passages)
        borrowed = []
        if foreign := borrowed_among(turn, [found.message for found in messages]):
            async with self._pool.connection() as conn:
                borrowed = await as_passages(conn, turn, foreign)
        recalled = replace(evidence.recalled, messages=messages, passages=passages, borrowed=borrowed)
        shown = [*(found.message for found in messages), *filter(None, [replied_to])]
        authors = [*(entry["author_id"] for entry in window), *(message.author_id for message in shown)]
        calendars = {}
        if others := {id for id in authors if id and id not in asker.accounts}:
            async with self._pool.connection() as conn:
                calendars = await calendars_of(conn, others)
        return replace(
            evidence,
            recalled=recalled,
            replied_to=replied_to,
            selected=selected,
            files=files,
            calendars=calendars,
        )

    async def _attached(self, turn: Turn) -> list[Document]:
        homes = [Home(turn.asker.chat_id, turn.asker.person_id, message_id=m.id) for m in turn.said]
        async with self._pool.connection() as conn:
            return [document for home in homes for document in await documents.in_home(conn, home)]

    async def _replied_to(self, turn: Turn, window: Sequence[Entry]) -> tuple[Message | None, str]:
        """With the part selected. A reply to the whole of the last message needs no telling."""
        if not ((reply := turn.reply) and reply.reply_to):
            return None, ""
        async with self._pool.connection() as conn:
            span = await selected_by(conn, reply.id)
            if span or not window or reply.reply_to != window[-1]["id"]:
                for quoted in await transcript.load_readable(conn, Audience.of(turn.asker), [reply.reply_to]):
                    return quoted, quoted.text[span] if span else ""
        return None, ""

    async def _from_attachments(self, audience: Audience, evidence: Evidence, files: Files) -> list[Passage]:
        """Whole if they fit, or else how each begins and then what bears on the question."""
        async with self._pool.connection() as conn:
            each = [await documents.passages_of(conn, audience, document.id) for document in files.documents]
        whole = [passage for passages in each for passage in passages]
        if len(fit_passages(whole, self._budget.passages)) == len(whole):
            return whole
        found = await self._library.search(
            audience, await evidence.query.prepare(), documents=[d.id for d in files.documents], limit=12
        )
        best = [f.passage for f in found]
        chosen = dict.fromkeys(best[:1] + [passages[0] for passages in each if passages] + best)
        return fit_passages(list(chosen), self._budget.passages)


async def _thread(
    conn: Connection, window: Sequence[Entry], replied_to: Message | None, selected: str
) -> Thread:
    """A reply goes on from the message that it quotes, and any other question from the latest turn."""
    if replied_to:
        return Thread([selected or replied_to.text], await transcript.passages_behind(conn, replied_to.id))
    asked = [entry["text"] for entry in window if entry["name"] is not None]
    answers = [entry["id"] for entry in window if entry["name"] is None]
    return Thread(asked, await transcript.passages_behind(conn, answers[-1]) if answers else [])
