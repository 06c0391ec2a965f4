"""Taking one document into the library."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Literal

import psycopg

from remembot.base.masking import mask_secrets
from remembot.base.text import clean
from remembot.db.pool import Connection, Pool
from remembot.knowledge import documents
from remembot.knowledge.chunks import Chunk, DocumentRefused, Unread
from remembot.knowledge.documents import Document, Home, Source
from remembot.knowledge.quota import Room, room_in
from remembot.knowledge.reading.tesseract import awaits_ocr
from remembot.knowledge.search.prefixes import index_beginnings
from remembot.knowledge.search.similarity import is_english
from remembot.knowledge.search.vectors import PassageVectors
from remembot.knowledge.versions import Draft, discard, searched_text, take_turn
from remembot.models.errors import EmbedderError
from remembot.search.terms import index_terms
from remembot.search.vectors import Embedding, Vectors

log = logging.getLogger(__name__)

Chunks = Callable[[], AsyncGenerator[Chunk | Unread, None]]
Hook = Callable[[Connection], Awaitable[None]]

BATCH = 32
_EMBEDDING_PATIENCE = 300  # seconds for a batch, which may have to wait for a download or for other uploads
_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]*PRIVATE KEY[A-Z ]*-----")
_KEY_BODY = re.compile(r"\s*[A-Za-z0-9+/=]*\s*(?:[A-Za-z0-9+/=]{40}|-----END )")


@dataclass(frozen=True)
class Added:
    document: Document
    outcome: Literal["added", "replaced", "unchanged"]


class Addition:
    def __init__(
        self, pool: Pool, vectors: Vectors, store: PassageVectors, home: Home, source: Source
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._store = store
        self._home = home
        # A file's name may hold bytes that are not text, and two such names must stay apart.
        self._source = replace(
            source,
            name=_safe(source.name),
            origin=_storable(source.origin),
            root=_storable(source.root),
            etag=clean(source.etag),
            modified=clean(source.modified),
        )
        self._title = ""
        self._passages = 0
        self._unread: list[Unread] = []
        self._embedder_works = True
        self._open_key = ""
        self._to_discard: list[int] = []

    async def run(
        self, chunks: Chunks, before_commit: Hook | None, on_progress: Callable[[int], None] | None
    ) -> Added:
        async with self._pool.connection() as conn:
            earlier = await self._present(conn)
            if self._is_same(earlier):
                return await self._confirm(conn, earlier[0], before_commit)
            room = await room_in(conn, self._home, [document.id for document in earlier])
        room.check(1)
        try:
            draft = await self._write(chunks, room, on_progress)
            async with self._pool.connection() as conn, conn.transaction():
                if before_commit:
                    await before_commit(conn)
                return await self._publish(conn, draft, was_present=bool(earlier))
        except psycopg.errors.ForeignKeyViolation:  # its message or request has been erased
            raise DocumentRefused("removed_meanwhile") from None
        finally:
            await asyncio.shield(self._clear_up())

    async def _present(self, conn: Connection) -> list[Document]:
        return await documents.in_home(conn, self._home, self._source.origin)

    def _is_same(self, present: list[Document]) -> bool:
        if any(one.would_read_better for one in present):
            return False
        return [(one.digest, one.options) for one in present] == [(self._source.digest, self._source.options)]

    def _source_for(self, unread: list[Unread]) -> Source:
        """A server that is asked whether a file has changed would not send it again for tesseract to read."""
        return replace(self._source, etag="", modified="") if awaits_ocr(unread) else self._source

    async def _confirm(self, conn: Connection, document: Document, before_commit: Hook | None) -> Added:
        async with conn.transaction():
            if before_commit:
                await before_commit(conn)
            await conn.execute(
                """
                update documents set checked_at = now(), etag = %(etag)s, modified = %(modified)s,
                    url = %(url)s, root = coalesce(nullif(%(root)s, ''), root),
                    source_id = coalesce(%(source_id)s, source_id)
                where id = %(id)s and digest = %(digest)s
                """,
                vars(self._source_for(document.unread)) | {"id": document.id},
            )
            if not (found := await documents.load(conn, [document.id])):
                raise DocumentRefused("removed_meanwhile")
            return Added(found[0], "unchanged")

    async def _write(self, chunks: Chunks, room: Room, on_progress: Callable[[int], None] | None) -> Draft:
        draft = None
        async with aclosing(chunks()) as stream, aclosing(_batches(stream, self._unread)) as batches:
            async for batch in batches:
                self._passages += len(batch)
                room.check(self._passages)
                batch, texts, terms = await asyncio.to_thread(self._prepare, batch)
                embeddings = await self._embed(texts)
                async with self._pool.connection() as conn:
                    if not draft:
                        draft = await Draft.begin(conn, self._home)
                        self._to_discard.append(draft.id)
                    placed = await draft.append(
                        conn, batch, terms, embeddings[0].embedder_id if embeddings else 0
                    )
                if embeddings:
                    await self._store.add(placed, embeddings)
                if on_progress:
                    on_progress(self._passages)
        if not draft:
            raise DocumentRefused("no_passages")
        return draft

    def _prepare(self, batch: list[Chunk]) -> tuple[list[Chunk], list[str], list[list[int]]]:
        self._title = self._title or _safe(next((chunk.title for chunk in batch if chunk.title), ""))
        safe = [
            replace(
                chunk, text=self._masked(chunk.text), section=_safe(chunk.section), anchor=_safe(chunk.anchor)
            )
            for chunk in batch
        ]
        texts = [searched_text(self._source.name, self._title, chunk.section, chunk.text) for chunk in safe]
        return safe, texts, [passage_terms(text) for text in texts]

    def _masked(self, text: str) -> str:
        """A private key is longer than a chunk, and known only by its first line, which is carried over."""
        text = clean(text)
        if self._open_key and _KEY_BODY.match(text):
            text = f"{self._open_key}\n{text}"
        edges = list(_KEY_EDGE.finditer(text))
        self._open_key = edges[-1][0] if edges and edges[-1][1] == "BEGIN" else ""
        return mask_secrets(text)

    async def _embed(self, texts: list[str]) -> list[Embedding]:
        """After one failure the rest is left to the background."""
        if self._embedder_works:
            try:
                async with asyncio.timeout(_EMBEDDING_PATIENCE):
                    return await self._vectors.for_documents(texts)
            except (EmbedderError, TimeoutError):
                self._embedder_works = False
        return []

    async def _publish(self, conn: Connection, draft: Draft, *, was_present: bool) -> Added:
        await take_turn(conn)
        present = await self._present(conn)
        if was_present and not present:  # or a slow refresh would undo a removal
            raise DocumentRefused("removed_meanwhile")
        if self._is_same(present):
            return Added(present[0], "unchanged")
        replacing = [document.id for document in present]
        (await room_in(conn, self._home, replacing)).check(self._passages)
        unread = [_safe_part(part) for part in self._unread]
        id, retired = await draft.publish(
            conn, self._source_for(unread), self._title, self._passages, unread, replacing
        )
        self._to_discard += retired
        return Added((await documents.load(conn, [id]))[0], "replaced" if present else "added")

    async def _clear_up(self) -> None:
        try:
            async with self._pool.connection() as conn:
                await discard(conn, self._to_discard)
        except psycopg.OperationalError:
            log.warning("An unused version of a document is left for the next tidying")


async def _batches(
    chunks: AsyncIterator[Chunk | Unread], unread: list[Unread]
) -> AsyncGenerator[list[Chunk], None]:
    batch = []
    async for chunk in chunks:
        if isinstance(chunk, Unread):
            unread.append(chunk)
            continue
        batch.append(chunk)
        if len(batch) == BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def passage_terms(text: str) -> list[int]:
    return index_terms(text) + ([] if is_english(text) else index_beginnings(text))


def _safe(text: str) -> str:
    return mask_secrets(clean(text))


def _safe_part(part: Unread) -> Unread:
    values = {name: _safe(value) if isinstance(value, str) else value for name, value in part.values.items()}
    return Unread(part.reason, values, _safe(part.within))


def _storable(path: str) -> str:
    return clean(path.encode(errors="backslashreplace").decode())
