"""Brings files and web pages through the reader into the library."""

import asyncio
import hashlib
import re
import stat
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn
from weakref import WeakValueDictionary

from yarl import URL

from remembot.base.contract import Attachment
from remembot.db.pool import Connection, Pool
from remembot.knowledge import documents
from remembot.knowledge.addition import Added, Hook
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions, Unread
from remembot.knowledge.documents import Document, Home, Source
from remembot.knowledge.library import Library
from remembot.knowledge.quota import PERSON, PLACE
from remembot.knowledge.reading import LARGEST_FILE, Reader
from remembot.knowledge.sources.connector import Content
from remembot.knowledge.sources.media import MEDIA_REFUSALS
from remembot.knowledge.sources.web.connectors import content_of
from remembot.knowledge.sources.web.fetcher import Fetcher, Network, NotModified, WebPage
from remembot.knowledge.sources.web.site import MOST_FAILURES_IN_A_ROW, Site, is_dead_end, is_outage
from remembot.knowledge.sources.web.urls import page_name, parse_url

PARSED_AT_ONCE = 3


@dataclass(frozen=True)
class Outcome:
    name: str
    result: Added | DocumentRefused
    minor: bool = False
    """A refusal of something that nobody asked for by name: a site's dead link, or a picture in a folder."""


@dataclass(frozen=True)
class Sent:
    """How a file came from a chat."""

    file: Attachment
    by: int | None = None


class Ingester:
    """One for each process. `before_commit` is the library's, and runs for every page of a site."""

    def __init__(
        self, pool: Pool, library: Library, reader: Reader, options: ReadOptions, network: Network
    ) -> None:
        self._pool = pool
        self._library = library
        self._reader = reader
        self._parsing = asyncio.Semaphore(PARSED_AT_ONCE)
        self._people = WeakValueDictionary[int, asyncio.Lock]()
        self.options = options
        self.network = network

    async def add_file(
        self,
        home: Home,
        path: Path,
        name: str,
        *,
        options: ReadOptions | None = None,
        media_type: str = "",
        before_commit: Hook | None = None,
        origin: str = "",
        sent: Sent | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Added:
        digest, size = await asyncio.to_thread(fingerprint, path)
        source = Source(name, origin or name, digest, size, options=options or self.options)
        if sent:
            source = replace(source, file_id=sent.file.id, sent_as=sent.file.sent_as, sender_id=sent.by)
        content = Content(path, digest, size, name, media_type)
        return await self.add_content(
            home, source, content, before_commit=before_commit, on_progress=on_progress
        )

    async def add_content(
        self,
        home: Home,
        source: Source,
        content: Content,
        *,
        before_commit: Hook | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Added:
        def chunks() -> AsyncGenerator[Chunk | Unread]:
            if isinstance(content.body, Path):
                return self._read(home, content.body, content.read_as, source.options, content.media_type)
            return _each(content.body)

        source = replace(
            source, digest=content.digest, size=content.size, etag=content.etag, modified=content.modified
        )
        return await self._library.add(
            home, source, chunks, before_commit=before_commit, on_progress=on_progress
        )

    async def add_url(
        self,
        home: Home,
        url: str,
        *,
        site: bool = False,
        options: ReadOptions | None = None,
        before_commit: Hook | None = None,
    ) -> AsyncGenerator[Outcome]:
        """Yields at least once. What stops a whole site comes last, under the site's name."""
        name, options = re.sub(r"://[^/]*@", "://", url), options or self.options  # never repeat a password
        try:
            start = parse_url(url)
            name = page_name(start)
            async with self._open(home) as fetcher:
                if site:
                    async with aclosing(
                        self._add_site(fetcher, home, start, options, before_commit)
                    ) as pages:
                        async for outcome in pages:
                            yield outcome
                else:
                    yield Outcome(name, await self._add_one(fetcher, home, start, options, before_commit))
        except DocumentRefused as refusal:
            yield Outcome(name, refusal)

    async def glance(self, home: Home, url: URL, largest: int) -> AsyncGenerator[Chunk | Unread]:
        """Reads a page as adding it would, and stores nothing."""
        options = replace(self.options, chunk_overlap=0)
        async with (
            self._open(home) as fetcher,
            fetcher.get(url, largest) as page,
            aclosing(self._read(home, page.path, str(page.url), options, page.media_type)) as chunks,
        ):
            async for chunk in chunks:
                yield chunk

    async def refetch(
        self, pages: Sequence[Document]
    ) -> AsyncGenerator[tuple[Document, Added | DocumentRefused]]:
        """`pages` share a chat and a root. One that is removed or changed meanwhile is left as it is."""
        async with self._open(pages[0].home) as fetcher:
            site, failures = self._site(fetcher, URL(pages[0].origin)), 0
            for document in pages:
                result: Added | DocumentRefused = DocumentRefused("site_failing", count=failures)
                if failures < MOST_FAILURES_IN_A_ROW:
                    try:
                        result = await self._refetch(fetcher, site, document)
                        failures = 0
                    except DocumentRefused as refusal:
                        result = refusal
                        failures += is_outage(refusal)
                yield document, result

    async def _refetch(self, fetcher: Fetcher, site: Site, document: Document) -> Added:
        async def still_there(conn: Connection) -> None:
            now = await documents.load(conn, [document.id])
            if [(each.home, each.added_at) for each in now] != [(document.home, document.added_at)]:
                raise DocumentRefused("removed_meanwhile")

        url, etag, modified = URL(document.origin), document.etag, document.modified
        if document.root:
            download = site.revisit(url, etag=etag, modified=modified)
        else:
            download = fetcher.get(url, LARGEST_FILE, etag=etag, modified=modified)
        return await self._update(document.home, document.source, download, still_there)

    async def _add_one(
        self, fetcher: Fetcher, home: Home, url: URL, options: ReadOptions, before_commit: Hook | None
    ) -> Added:
        async with self._pool.connection() as conn:
            earlier = await documents.in_home(conn, home, str(url))
        if len(earlier) == 1 and earlier[0].options == options:
            source = earlier[0].source
        else:
            source = _web_source(url, options)
        download = fetcher.get(url, LARGEST_FILE, etag=source.etag, modified=source.modified)
        return await self._update(home, source, download, before_commit)

    async def _update(
        self,
        home: Home,
        source: Source,
        download: AbstractAsyncContextManager[WebPage],
        before_commit: Hook | None,
    ) -> Added:
        try:
            async with download as page:
                return await self._add_page(home, source, page, before_commit)
        except NotModified:
            return await self._library.add(home, source, _no_longer_held, before_commit=before_commit)

    async def _add_site(
        self,
        fetcher: Fetcher,
        home: Home,
        start: URL,
        options: ReadOptions,
        before_commit: Hook | None,
    ) -> AsyncGenerator[Outcome]:
        async with aclosing(self._site(fetcher, start).pages()) as pages:
            async for url, page in pages:
                source = _web_source(url, options, root=str(start))
                if isinstance(page, DocumentRefused):
                    yield Outcome(source.name, page, minor=is_dead_end(page))
                    continue
                try:
                    yield Outcome(source.name, await self._add_page(home, source, page, before_commit))
                except DocumentRefused as refusal:
                    if refusal.reason in (PERSON.refusal, PLACE.refusal):
                        raise
                    yield Outcome(source.name, refusal, minor=refusal.reason in MEDIA_REFUSALS)

    async def _add_page(self, home: Home, source: Source, page: WebPage, before_commit: Hook | None) -> Added:
        return await self.add_content(home, source, content_of(page), before_commit=before_commit)

    async def _read(
        self, home: Home, path: Path, name: str, options: ReadOptions, media_type: str
    ) -> AsyncGenerator[Chunk | Unread]:
        # One at a time for each person, so that nobody can take every place.
        own = self._people.setdefault(home.person_id, asyncio.Lock()) if home.person_id else nullcontext()
        async with own, self._parsing, aclosing(self._reader.read(path, name, options, media_type)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _open(self, home: Home) -> AbstractAsyncContextManager[Fetcher]:
        return self.network.open(public_only=home.chat_id is not None)

    def _site(self, fetcher: Fetcher, start: URL) -> Site:
        return Site(fetcher, start, largest=LARGEST_FILE, pause_seconds=self.network.pause_seconds)


async def _each(chunks: list[Chunk]) -> AsyncGenerator[Chunk]:
    for chunk in chunks:
        yield chunk


def unreadable(error: OSError) -> DocumentRefused:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return DocumentRefused("path_missing")
    return DocumentRefused("cannot_open", cause=error.strerror or type(error).__name__)


def _web_source(url: URL, options: ReadOptions, root: str = "") -> Source:
    return Source(page_name(url), str(url), "", 0, url=str(url), options=options, root=root)


def _no_longer_held() -> NoReturn:
    raise DocumentRefused("removed_meanwhile")


def fingerprint(path: Path) -> tuple[str, int]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise DocumentRefused("cannot_open", cause="Not a regular file")
        if status.st_size > LARGEST_FILE:
            raise DocumentRefused("file_too_large", megabytes=LARGEST_FILE >> 20)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest(), status.st_size
    except OSError as error:
        raise unreadable(error) from None
