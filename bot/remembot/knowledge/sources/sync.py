"""Keeps the global library in step with a source of any kind."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from remembot.base.masking import mask_secrets
from remembot.base.text import clean
from remembot.base.wording import Words
from remembot.db.pool import Connection, Pool
from remembot.knowledge import documents
from remembot.knowledge.addition import Added
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document, Home, Source
from remembot.knowledge.sources import table
from remembot.knowledge.sources.connector import Connector, Item, LeftOut, Occasion, Unchanged, Visit
from remembot.knowledge.sources.file_names import FileNames
from remembot.knowledge.sources.ingester import Ingester, Outcome
from remembot.knowledge.sources.kinds import CONNECTORS
from remembot.knowledge.sources.logins import Login, read_login
from remembot.knowledge.sources.media import MEDIA_REFUSALS, plainly_no_document
from remembot.knowledge.sources.table import KnownSource

GLOBAL = Home()
_ERASED_AT_A_TIME = 500


@dataclass(frozen=True)
class Removed:
    name: str


Change = Outcome | Removed


@dataclass(frozen=True)
class Syncer:
    """For one command, or one round of the schedule."""

    pool: Pool
    ingester: Ingester
    erase: Callable[[Connection, list[Document]], Awaitable[None]]
    data_dir: Path
    file_names: FileNames
    on_progress: Callable[[str, int], None]
    """Is given the name of what is being read, and its passages so far."""

    async def add(self, source: KnownSource, login: Login | None = None) -> AsyncIterator[Change]:
        """It is stored once it has given something. `login` is for this time only."""
        async with self.pool.connection() as conn:
            source = await table.as_stored(conn, source)
        async for change in _Sync(self, source, "add").run(login):
            yield change

    async def sync(self, id: int, occasion: Occasion = "sync") -> AsyncIterator[Change]:
        async with self.pool.connection() as conn:
            source = await table.load(conn, id)
        if source:
            async for change in _Sync(self, source, occasion).run():
                if isinstance(change, Removed) or not change.minor:
                    yield change


class _Sync:
    """Of one source. Adding takes documents over from other sources; later syncs leave theirs alone."""

    def __init__(self, syncer: Syncer, source: KnownSource, occasion: Occasion) -> None:
        self._syncer = syncer
        self._pool = syncer.pool
        self._source = source
        self._occasion = occasion
        self._adding = occasion == "add"
        self._id = source.id
        self._is_stored = not self._adding
        self._cursor = source.cursor
        self._is_listed = True
        self._held: dict[str, Document] = {}
        self._gone: dict[str, Document] = {}
        self._unchanged: list[int] = []
        self._former_sources: set[int | None] = set()

    async def run(self, login: Login | None = None) -> AsyncIterator[Change]:
        self._syncer.on_progress(self._source.address, 0)
        failures, latest = 0, ""
        async with aclosing(self._read(login)) as outcomes:
            async for outcome in outcomes:
                if isinstance(outcome.result, DocumentRefused) and not outcome.minor:
                    failures += 1
                    latest = self._described(outcome.name, outcome.result)
                yield outcome
        gone = list(self._gone.values())
        for start in range(0, len(gone), _ERASED_AT_A_TIME):
            async with self._pool.connection() as conn:
                await self._syncer.erase(conn, batch := gone[start : start + _ERASED_AT_A_TIME])
            for document in batch:
                self._syncer.file_names.release(document.origin)
                yield Removed(document.name)
        await self._finish(f"{failures:,} failures. The last: {latest}" if failures > 1 else latest)

    async def _read(self, login: Login | None) -> AsyncGenerator[Outcome]:
        source, syncer = self._source, self._syncer
        if self._id:
            async with self._pool.connection() as conn:
                self._held = {each.origin: each for each in await documents.from_source(conn, self._id)}
        unlisted = dict(self._held)
        try:
            login = login or (read_login(source.login) if source.login else None)
            network, names = syncer.ingester.network, syncer.file_names
            visit = Visit(source, self._occasion, self._held, login, network, names, syncer.data_dir)
            connector = CONNECTORS[source.kind](visit)
            async with aclosing(connector.items()) as items:
                async for item in items:
                    unlisted.pop(item.origin, None)
                    if outcome := await self._take(connector, item):
                        yield outcome
        except Unchanged:
            for document in self._held.values():
                yield self._confirmed(document)
        except DocumentRefused as refusal:
            self._is_listed = False
            yield Outcome(source.address, refusal)
        else:
            self._gone |= unlisted
            self._cursor = connector.cursor

    async def _take(self, connector: Connector, item: Item) -> Outcome | None:
        place, alone = item.place or item.name, self._source.is_one_document
        earlier = self._held.get(item.origin)
        if not earlier:
            async with self._pool.connection() as conn:
                earlier = next(iter(await documents.in_home(conn, GLOBAL, item.origin)), None)
                if not (earlier or alone) and await documents.is_passed_over(conn, item.origin):
                    return Outcome(place, DocumentRefused("removed_before"), minor=True)
            if earlier and not self._adding:
                return None
        self._syncer.on_progress(item.name, 0)
        try:
            return await self._fetch(connector, item, earlier)
        except LeftOut as left_out:
            if item.origin in self._held:
                self._gone[item.origin] = self._held[item.origin]
            return Outcome(place, left_out.why, minor=True)
        except DocumentRefused as refusal:
            if refusal.reason == "removed_meanwhile" and self._id:
                async with self._pool.connection() as conn:
                    if not await table.load(conn, self._id):
                        raise
            is_media = refusal.reason in MEDIA_REFUSALS or plainly_no_document(item.name)
            return Outcome(place, refusal, minor=is_media and not alone and not earlier)

    async def _fetch(self, connector: Connector, item: Item, earlier: Document | None) -> Outcome:
        options = earlier.options if earlier and not self._adding else self._source.options
        read_alike = earlier and earlier.options == options and not earlier.would_read_better
        keepable = earlier if read_alike and item.origin in self._held else None
        try:
            async with item.fetch(keepable) as content:
                found = (content.digest, content.etag, content.modified, item.url)
                if keepable and found == (keepable.digest, keepable.etag, keepable.modified, keepable.url):
                    raise Unchanged
                if (
                    earlier and earlier.root and self._source.is_one_document
                ):  # it stays with its folder or site
                    source_id, root, url = earlier.source_id, earlier.root, earlier.url
                else:
                    source_id, root, url = await self._stored(), connector.root, item.url
                added = await self._syncer.ingester.add_content(
                    GLOBAL,
                    Source(item.name, item.origin, "", 0, url, options, root=root, source_id=source_id),
                    content,
                    before_commit=partial(_require, earlier) if earlier else None,
                    on_progress=partial(self._syncer.on_progress, item.name),
                )
        except Unchanged:
            assert keepable
            await self._stored()
            return self._confirmed(keepable)
        if earlier and earlier.source_id != source_id:
            self._former_sources.add(earlier.source_id)
        self._syncer.file_names.take(item.origin, added.document.name)
        return Outcome(added.document.name, added)

    async def _stored(self) -> int | None:
        """Late, so that a mistyped address leaves nothing and a mistyped login replaces none."""
        if not self._is_stored:
            async with self._pool.connection() as conn:
                self._id, self._is_stored = await table.store(conn, self._source), True
        return self._id

    def _confirmed(self, document: Document) -> Outcome:
        self._unchanged.append(document.id)
        return Outcome(document.name, Added(document, "unchanged"))

    def _described(self, name: str, refusal: DocumentRefused) -> str:
        address = self._source.address
        where = (
            "" if name == address or self._source.is_one_document else f"{name.removeprefix(f'{address}/')}: "
        )
        return mask_secrets(clean(where + refusal.explain(Words("en"))))

    async def _finish(self, error: str) -> None:
        if not (self._id and self._is_stored):
            return
        complete = self._is_listed and not (error and self._source.is_one_document)
        # With nobody watching, a file or page that is gone is kept on the list, in case it comes back.
        if not self._source.id or (self._source.is_one_document and self._occasion == "sync"):
            self._former_sources.add(self._id)
        async with self._pool.connection() as conn:
            await documents.mark_checked(conn, self._unchanged)
            await table.note_sync(conn, self._id, error, complete=complete, cursor=self._cursor)
            await table.drop_emptied(conn, self._former_sources)


async def _require(document: Document, conn: Connection) -> None:
    """A long sync must not undo a removal that was made since it began."""
    if not await documents.load(conn, [document.id]):
        raise DocumentRefused("removed_meanwhile")
