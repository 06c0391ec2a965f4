"""A whole site: the pages that its sitemap lists, or else those that its links reach."""

import asyncio
import re
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from protego import Protego
from yarl import URL

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.media import PAGE_MACHINERY, plainly_no_document
from remembot.knowledge.sources.web.fetcher import AGENT, HTML, BadStatus, Fetcher, LeftSite, WebPage
from remembot.knowledge.sources.web.links import LARGEST_SITEMAP, Sitemap, page_links, read_sitemap
from remembot.knowledge.sources.web.urls import Scope, parse_url

MOST_PAGES = 5000
MOST_HOURS = 3
MOST_SITEMAPS = 50
MOST_FAILURES_IN_A_ROW = 10
_LONGEST_WAIT = 60
_ROBOTS_READ = 500 << 10  # as RFC 9309 asks
_LOGOUT = re.compile(r"(?<![a-z])(user)?(log|sign)[-_]?(out|off)(?![a-z])", re.IGNORECASE)
_MACHINERY = (*PAGE_MACHINERY, ".svg", ".xml", ".inv")


class Site:
    """One visit, a request at a time. `in_session` keeps it from following a link that would log it out."""

    def __init__(
        self, fetcher: Fetcher, start: URL, *, largest: int, pause_seconds: float, in_session: bool = False
    ) -> None:
        self._in_session = in_session
        self._fetcher = fetcher
        self._start = start
        self._largest = largest
        self._pause_seconds = pause_seconds
        self._scope = Scope.under(start)
        self._robots = Protego.parse("")
        self._robots_read = False
        self._next_request = 0.0
        self._waiting: deque[URL] = deque()
        self._seen = {start}
        self._digests: set[str] = set()
        self._follow_links = True
        self._overflowed = False

    async def pages(self) -> AsyncGenerator[tuple[URL, WebPage | DocumentRefused]]:
        """Each page's file lasts until the next is asked for. Raises `DocumentRefused` if the visit ends early."""
        deadline = time.monotonic() + MOST_HOURS * 3600
        await self._read_robots(self._start)
        async with self._get(self._start, anywhere=True) as page:
            if await self._plan(page) and await self._is_new(page):
                yield page.url, page
        failures = 0
        while self._waiting:
            if time.monotonic() > deadline:
                raise DocumentRefused("site_slow", hours=MOST_HOURS)
            url = self._waiting.popleft()
            try:
                async with self._get(url) as page:
                    failures = 0
                    if await self._is_new(page):
                        yield page.url, page
            except DocumentRefused as refusal:
                yield url, refusal
                failures += is_outage(refusal)
                if failures == MOST_FAILURES_IN_A_ROW:
                    raise DocumentRefused("site_failing", count=failures) from None
        if self._overflowed:
            raise DocumentRefused("site_too_large", pages=MOST_PAGES)

    @asynccontextmanager
    async def revisit(self, url: URL, *, etag: str, modified: str) -> AsyncIterator[WebPage]:
        """A page found on an earlier visit. If it now leads to another, it has moved."""
        if not self._robots_read:
            await self._read_robots(url)
        if not self._robots_allow(url):
            raise DocumentRefused("robots_forbid")

        def is_same(target: URL) -> bool:
            return target.path.rstrip("/") == url.path.rstrip("/")

        # A redirect on its host is followed, since only what lies at the end tells a move from a login form.
        def may_follow(target: URL) -> bool:
            return is_same(target) or (self._scope.on_host(target) and self._robots_allow(target))

        async with self._politely(url, self._largest, may_follow, etag=etag, modified=modified) as page:
            if not is_same(page.url):
                raise LeftSite(for_good=page.moved_for_good or page.url in self._scope)
            yield page

    @asynccontextmanager
    async def _get(self, url: URL, *, anywhere: bool = False) -> AsyncIterator[WebPage]:
        """Unless `anywhere`, a redirect may not leave the site."""
        if not self._robots_allow(url):
            raise DocumentRefused("robots_forbid")

        def may_follow(target: URL) -> bool:
            return self._robots_allow(target) and (anywhere or target in self._scope)

        async with self._politely(url, self._largest, may_follow) as page:
            yield page

    @asynccontextmanager
    async def _politely(
        self, url: URL, largest: int, may_follow: Callable[[URL], bool] = lambda _: True, **conditions: str
    ) -> AsyncIterator[WebPage]:
        get = partial(self._fetcher.get, url, largest, may_follow=may_follow, **conditions)
        await asyncio.sleep(max(self._next_request - time.monotonic(), 0))
        async with AsyncExitStack() as stack:
            try:
                page = await stack.enter_async_context(get())
            except BadStatus as refusal:
                if refusal.retry_after is None or refusal.retry_after > _LONGEST_WAIT:
                    raise
                await asyncio.sleep(refusal.retry_after)
                page = await stack.enter_async_context(get())
            finally:
                asked = min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_WAIT)
                self._next_request = time.monotonic() + max(self._pause_seconds, asked)
            yield page

    async def _read_robots(self, url: URL) -> None:
        """A missing file allows everything, and a failing server nothing."""
        text = b""
        try:
            async with self._politely(url.with_path("/robots.txt"), LARGEST_SITEMAP) as page:
                with page.path.open("rb") as file:
                    text = file.read(_ROBOTS_READ)
        except DocumentRefused as refusal:
            if is_outage(refusal):
                raise
        self._robots = await asyncio.to_thread(Protego.parse, text.decode("utf-8-sig", "replace"))
        self._robots_read = True

    def _robots_allow(self, url: URL) -> bool:
        return not self._scope.on_host(url) or self._robots.can_fetch(str(url), AGENT)

    async def _plan(self, first: WebPage) -> bool:
        """Settles the scope and queues the sitemaps' pages. False if `first` is a sitemap and not a page."""
        moved = not self._scope.on_host(first.url)
        self._scope = self._scope.after_redirect(first.url)
        if moved:
            await self._read_robots(first.url)
            if not self._robots_allow(first.url):
                raise DocumentRefused("robots_forbid")
        self._seen.add(first.url)
        if given := await asyncio.to_thread(read_sitemap, first.path, first.url):
            self._scope = Scope.under(first.url.with_path("/"))
            await self._queue_sitemaps(given)
            self._follow_links = False
            if not self._waiting:
                raise DocumentRefused("sitemap_empty")
            return False
        usual = [first.url.with_path(f"{folder}sitemap.xml") for folder in (self._scope.folder, "/")]
        named = []
        for line in self._robots.sitemaps:
            with suppress(DocumentRefused):
                named.append(parse_url(line, first.url))
        await self._queue_sitemaps(Sitemap(sitemaps=[*named, *usual]))
        # Some hosts' sitemaps list only each version's front page.
        self._follow_links = not self._waiting
        return True

    async def _queue_sitemaps(self, first: Sitemap) -> None:
        await asyncio.to_thread(self._queue, first.pages)
        waiting, read = deque(first.sitemaps), set[URL]()
        while waiting and len(read) < MOST_SITEMAPS and not self._overflowed:
            url = waiting.popleft()
            if url in read or not self._scope.on_host(url):
                continue
            read.add(url)
            with suppress(DocumentRefused):
                async with self._politely(url, LARGEST_SITEMAP, self._scope.on_host) as page:
                    if sitemap := await asyncio.to_thread(read_sitemap, page.path, page.url):
                        waiting += sitemap.sitemaps[:MOST_SITEMAPS]
                        await asyncio.to_thread(self._queue, sitemap.pages)

    async def _is_new(self, page: WebPage) -> bool:
        """Queues its links too. `/` and `/index.html` are usually one page."""
        if page.digest in self._digests:
            return False
        self._digests.add(page.digest)
        self._seen.add(page.url)
        if self._follow_links and page.media_type in HTML:
            await asyncio.to_thread(lambda: self._queue(page_links(page.path, page.url)))
        return True

    def _queue(self, urls: Iterable[URL]) -> None:
        for url in urls:
            if (
                url not in self._seen
                and url in self._scope
                and not _is_asset(url)
                and not (self._in_session and _LOGOUT.search(url.path_qs))
                and self._robots_allow(url)
            ):
                if len(self._seen) >= MOST_PAGES:
                    self._overflowed = True
                    return
                self._seen.add(url)
                self._waiting.append(url)


def _is_asset(url: URL) -> bool:
    return url.suffix.lower() in _MACHINERY or plainly_no_document(url.name)


def is_gone(refusal: DocumentRefused) -> bool:
    """The server works, and a known page is no longer part of its site."""
    if isinstance(refusal, LeftSite):
        return refusal.for_good  # a passing redirect may lead to a notice of maintenance
    return refusal.reason in ("page_gone", "robots_forbid")


def is_dead_end(refusal: DocumentRefused) -> bool:
    """Of a link that leads to no page of the site, which is nobody's failure."""
    return is_gone(refusal) or refusal.reason in ("redirect_off_site", "page_needs_login")


def is_outage(refusal: DocumentRefused) -> bool:
    if isinstance(refusal, BadStatus):
        return refusal.status >= 500 or refusal.status == 429
    return refusal.reason.startswith("host_") or refusal.reason in ("page_slow", "page_broken")
