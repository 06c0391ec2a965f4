"""The documents that everyone may ask about. A chat's or a person's cannot be reached from here."""

from collections.abc import Callable
from pathlib import Path

from remembot.db.pool import Pool
from remembot.knowledge import documents
from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.documents import Document, Passage
from remembot.knowledge.ingest import Ingester, Outcome
from remembot.knowledge.library import Library
from remembot.knowledge.syncing import GLOBAL
from remembot.privacy.audience import Audience
from remembot.privacy.erase import erase_documents
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors
from remembot.text import clean

_NOBODY = Audience(accounts=[], chat_id=0, private=False)


class GlobalLibrary:
    def __init__(self, pool: Pool, vectors: Vectors, library: Library, ingester: Ingester) -> None:
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._ingester = ingester
        self.usual_options = ingester.options

    async def documents(self) -> list[Document]:
        async with self._pool.connection() as conn:
            return await documents.in_home(conn, GLOBAL)

    async def search(self, question: str) -> list[Passage]:
        query = await prepare_query(self._vectors, clean(question))
        return [found.passage for found in await self._library.search(_NOBODY, query)]

    async def upload(
        self, path: Path, name: str, options: ReadOptions, on_progress: Callable[[int], None]
    ) -> Outcome:
        """Replaces an earlier upload of that name."""
        name = (
            name.lstrip("/\\") or "upload"
        )  # A sync would take an absolute name for a file on this machine.
        try:
            added = await self._ingester.add_file(
                GLOBAL, path, name, options=options, on_progress=on_progress
            )
        except Refused as refusal:
            return Outcome(name, refusal)
        return Outcome(added.document.name, added)

    async def add_page(self, url: str) -> Outcome:
        (outcome,) = [outcome async for outcome in self._ingester.add_url(GLOBAL, url)]
        return outcome

    async def remove(self, id: int) -> Document | None:
        async with self._pool.connection() as conn:
            held = [document for document in await documents.load(conn, [id]) if document.home == GLOBAL]
            await erase_documents(conn, [document.id for document in held])
        return next(iter(held), None)
