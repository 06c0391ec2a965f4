"""The way to put documents in and to find passages."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager

from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.knowledge.addition import BATCH, Added, Addition, Chunks, Hook
from remembot.knowledge.documents import PASSAGES, Home, Source
from remembot.knowledge.search.follow_ups import NO_THREAD, Thread
from remembot.knowledge.search.passages import FoundPassage, PassageSearch
from remembot.knowledge.search.vectors import OUTDATED_TABLES, PassageVectors, Placed, drop_outdated_tables
from remembot.knowledge.versions import searched_text
from remembot.people.audience import Audience
from remembot.search.query import Query
from remembot.search.vectors import Vectors, unembedded

__all__ = ["Added", "FoundPassage", "Library", "open_library"]

# A version that no document shows is being written or dropped, and is left alone.
_SHOWN = "(select * from passages where (select document_id from document_versions where id = version_id) is not null) shown"


class Library:
    """Every method but `vectors_missing` takes its own connections: call it holding none."""

    def __init__(self, pool: Pool, vectors: Vectors, store: PassageVectors) -> None:
        self._pool = pool
        self._vectors = vectors
        self._store = store
        self._search = PassageSearch(pool, vectors, store)

    async def add(
        self,
        home: Home,
        source: Source,
        chunks: Chunks,
        *,
        before_commit: Hook | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Added:
        """All or nothing. `chunks` is not called for an unchanged document.

        `before_commit` runs first in the last transaction, whatever the outcome, and may raise to call it off.
        `on_progress` is given the number of passages so far.
        """
        addition = Addition(self._pool, self._vectors, self._store, home, source)
        return await addition.run(chunks, before_commit, on_progress)

    async def search(
        self,
        audience: Audience,
        query: Query,
        *,
        context: Sequence[str] = (),
        thread: Thread = NO_THREAD,
        documents: Collection[int] | None = None,
        limit: int = 8,
    ) -> list[FoundPassage]:
        """Best first. `context` steers, the most telling text first. `thread` is what a follow-up goes on from.

        Unrelated passages are left out, unless `documents` says where to look.
        """
        return await self._search.find(audience, query, context, thread, documents, limit)

    async def vectors_missing(self, conn: Connection) -> bool:
        query = f"select exists ({unembedded(_SHOWN, 'true', 1)}) or exists ({OUTDATED_TABLES})"
        return bool(await fetch_value(conn, query, {"embedder": self._vectors.embedder_id}))

    async def backfill(self) -> int:
        """Embeds what the current embedder has not, and returns how many. May raise EmbedderError."""
        embedder_id, done = self._vectors.embedder_id, 0
        pending = f"""
            select p.id, p.shelf, p.version_id, d.name, d.title, p.section, p.text from {PASSAGES}
            where p.id = any(array({unembedded(_SHOWN, "id", BATCH)}))
        """
        while True:
            async with self._pool.connection() as conn:
                if not (rows := await fetch_rows(conn, pending, {"embedder": embedder_id})):
                    await drop_outdated_tables(conn, embedder_id)
                    return done
            embeddings = await self._vectors.for_documents([searched_text(*row[3:]) for row in rows])
            await self._store.add([Placed(*row[:3]) for row in rows], embeddings)
            async with self._pool.connection() as conn:
                await conn.execute(
                    "update passages set embedder_id = %s where id = any(%s)",
                    [embedder_id, [row[0] for row in rows]],
                )
            done += len(rows)


@asynccontextmanager
async def open_library(pool: Pool, database_url: str, vectors: Vectors) -> AsyncIterator[Library]:
    store = PassageVectors(pool, database_url)
    try:
        yield Library(pool, vectors, store)
    finally:
        await store.close()
