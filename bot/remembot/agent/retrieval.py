"""Gathers a turn's evidence beyond memory: earlier messages, attached files, and passages of documents."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.agent.attachments import AttachmentReader
from remembot.agent.budget import Budget
from remembot.agent.recall import fit_passages, recall_messages, recall_passages
from remembot.agent.state import Evidence, Files, Turn
from remembot.db.pool import Pool
from remembot.knowledge import documents
from remembot.knowledge.documents import Home, Passage
from remembot.knowledge.library import Library
from remembot.memory.window import Entry
from remembot.privacy.audience import Audience
from remembot.search.backfill import embed_own
from remembot.search.vectors import Vectors
from remembot.transcript import messages as transcript


class Retriever:
    def __init__(
        self, pool: Pool, vectors: Vectors, library: Library, attachments: AttachmentReader, budget: Budget
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._attachments = attachments
        self._budget = budget

    async def gather(self, turn: Turn, window: Sequence[Entry], evidence: Evidence) -> Evidence:
        asker, question, audience = turn.asker, turn.question, Audience.of(turn.asker)
        files = await self._attachments.read(turn)
        if turn.request_id != question.id:  # a /retry, whose files were read the first time
            async with self._pool.connection() as conn:
                files.documents += await documents.in_home(
                    conn, Home(asker.chat_id, asker.person_id, message_id=question.id)
                )
        in_window = [entry["id"] for entry in window]
        messages, replied_to = [], None
        if evidence.survey.messages:
            query = await evidence.query.prepare()
            await embed_own(
                self._pool, self._vectors, query, asker.accounts, before=question.id, skip=in_window
            )
            async with self._pool.connection() as conn:
                messages = await recall_messages(
                    conn, asker, query, self._budget, before=question.id, skip=in_window
                )
        if question.reply_to and question.reply_to not in in_window[-1:]:
            async with self._pool.connection() as conn:
                replied_to = next(
                    iter(await transcript.load_readable(conn, audience, [question.reply_to])), None
                )
        passages: list[Passage] = []
        if files.documents:
            passages = await self._from_attachments(audience, evidence, files)
        elif evidence.has_documents:
            asked_before = [entry["text"] for entry in window if entry["name"] is not None][-1:]
            earlier = asked_before + ([replied_to.text] if replied_to else [])
            passages = await recall_passages(
                self._library,
                asker,
                await evidence.query.prepare(),
                self._budget,
                evidence.recalled.memories,
                earlier,
            )
        recalled = replace(evidence.recalled, messages=messages, passages=passages)
        return replace(evidence, recalled=recalled, replied_to=replied_to, files=files)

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
