"""The documents that everyone may ask about. A chat's or a person's cannot be reached from here."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from remembot.base.text import clean
from remembot.db.pool import Connection, Pool
from remembot.erase.erase import erase_documents
from remembot.knowledge import documents
from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.documents import Document, Passage
from remembot.knowledge.library import Library
from remembot.knowledge.sources import table
from remembot.knowledge.sources.file_names import FileNames
from remembot.knowledge.sources.ingester import Ingester, Outcome, fingerprint
from remembot.knowledge.sources.kinds import source_meant, without_secrets
from remembot.knowledge.sources.sync import GLOBAL, Syncer
from remembot.knowledge.sources.table import KnownSource
from remembot.knowledge.sources.web.urls import page_name, parse_url
from remembot.knowledge.versions import take_turn
from remembot.people.audience import Audience
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors

NAME_TAKEN = "name_taken"
REPLACE, KEEP_BOTH = "replace", "keep"
_NOBODY = Audience(accounts=[], chat_id=0, private=False)


class GlobalLibrary:
    def __init__(
        self, pool: Pool, vectors: Vectors, library: Library, ingester: Ingester, data_dir: Path
    ) -> None:
        self._data_dir = data_dir
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._ingester = ingester
        self.usual_options = ingester.options

    async def documents(self) -> list[Document]:
        async with self._pool.connection() as conn:
            return await documents.in_home(conn, GLOBAL)

    async def sources(self) -> list[KnownSource]:
        async with self._pool.connection() as conn:
            return await table.every(conn)

    async def syncer(self, on_progress: Callable[[str, int], None] = lambda *_: None) -> Syncer:
        async with self._pool.connection() as conn:
            names = FileNames(await documents.global_names(conn))
        erase_vanished = partial(erase_documents, for_good=False)
        return Syncer(self._pool, self._ingester, erase_vanished, self._data_dir, names, on_progress)

    async def search(self, question: str) -> list[Passage]:
        query = await prepare_query(self._vectors, clean(question))
        return [found.passage for found in await self._library.search(_NOBODY, query)]

    async def upload(
        self, path: Path, name: str, options: ReadOptions, same_name: str, on_progress: Callable[[int], None]
    ) -> Outcome:
        """Another upload of that name is refused as NAME_TAKEN, unless `same_name` is REPLACE or KEEP_BOTH."""
        # A sync would take an absolute name for a file on this machine.
        name = name.lstrip("/\\") or "upload"

        async def is_taken(conn: Connection) -> bool:
            present = await documents.in_home(conn, GLOBAL, name)
            return same_name != REPLACE and any(
                (it.digest, it.options) != (digest, options) for it in present
            )

        async def require_free(conn: Connection) -> None:
            await take_turn(conn)  # another upload may have come first while this one was being read
            if await is_taken(conn):
                raise DocumentRefused(NAME_TAKEN)

        try:
            digest, _ = await asyncio.to_thread(fingerprint, path)
            async with self._pool.connection() as conn:
                given, numbers = PurePosixPath(name), count(2)
                while await is_taken(conn):
                    if same_name != KEEP_BOTH:
                        raise DocumentRefused(NAME_TAKEN)
                    name = str(given.with_stem(f"{given.stem} ({next(numbers)})"))
            added = await self._ingester.add_file(
                GLOBAL, path, name, options=options, before_commit=require_free, on_progress=on_progress
            )
        except DocumentRefused as refusal:
            return Outcome(name, refusal)
        return Outcome(added.document.name, added)

    async def add_from_web(self, url: str, *, whole_site: bool) -> Outcome | KnownSource:
        """A page is read at once. Anything larger is left to the schedule, and its source is returned."""
        try:
            address = str(parse_url(url))  # never a path on this machine
            source, _ = source_meant(address, "site" if whole_site else None)
        except DocumentRefused as refusal:
            return Outcome(without_secrets(url), refusal)
        source = replace(source, options=self.usual_options)
        if source.is_one_document:
            changes = [change async for change in (await self.syncer()).add(source)]
            outcome = next(change for change in changes if isinstance(change, Outcome))
            return replace(outcome, name=page_name(parse_url(url)))
        async with self._pool.connection() as conn:
            stored = await table.as_stored(conn, source)
            await table.want_sync(conn, stored.id or await table.store(conn, source))
        return source

    async def want_sync(self, id: int) -> KnownSource | None:
        async with self._pool.connection() as conn:
            await table.want_sync(conn, id)
            return await table.load(conn, id)

    async def remove_source(self, id: int) -> tuple[KnownSource | None, list[Document]]:
        async with self._pool.connection() as conn, conn.transaction():
            await table.lock(conn, [id])
            source, held = await table.load(conn, id), await documents.from_source(conn, id)
            await erase_documents(conn, held)
            await table.drop_emptied(conn, [id])
        return source, held

    async def remove(self, id: int) -> Document | None:
        async with self._pool.connection() as conn:
            held = [document for document in await documents.load(conn, [id]) if document.home == GLOBAL]
            await erase_documents(conn, held)
        return next(iter(held), None)
