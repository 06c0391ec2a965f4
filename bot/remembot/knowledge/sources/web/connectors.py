"""A web page, and a whole site, as sources."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from yarl import URL

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.reading import LARGEST_FILE
from remembot.knowledge.sources.connector import Connector, Content, Fetch, Item, LeftOut, Unchanged, settled
from remembot.knowledge.sources.web.fetcher import Fetcher, NotModified, WebPage
from remembot.knowledge.sources.web.site import MOST_FAILURES_IN_A_ROW, Site, is_dead_end, is_gone, is_outage
from remembot.knowledge.sources.web.urls import page_name


class Page(Connector):
    async def items(self) -> AsyncGenerator[Item]:
        url = URL(self.address)
        async with self.visit.network.open(public_only=False, login=self.visit.login, at=url) as fetcher:
            yield _item(url, partial(self._fetch, fetcher, url))

    @asynccontextmanager
    async def _fetch(self, fetcher: Fetcher, url: URL, earlier: Document | None) -> AsyncIterator[Content]:
        etag, modified = (earlier.etag, earlier.modified) if earlier else ("", "")
        try:
            async with fetcher.get(url, LARGEST_FILE, etag=etag, modified=modified) as page:
                yield content_of(page)
        except NotModified:
            raise Unchanged from None
        except DocumentRefused as refusal:
            # Many servers answer "not found" to a token that has expired.
            if is_gone(refusal) and self.visit.occasion != "add" and not self.visit.login:
                raise LeftOut(refusal) from None
            raise


class WholeSite(Connector):
    """A crawl, and then a look at each known page that it did not come across."""

    async def items(self) -> AsyncGenerator[Item]:
        start, network = URL(self.address), self.visit.network
        in_session = bool(self.visit.login and self.visit.login.header.lower() == "cookie")
        unheard, any_known_read, stopped_by = dict(self.visit.held), False, None
        async with network.open(public_only=False, login=self.visit.login, at=start) as fetcher:
            site = Site(
                fetcher,
                start,
                largest=LARGEST_FILE,
                pause_seconds=network.pause_seconds,
                in_session=in_session,
            )
            try:
                async with aclosing(site.pages()) as pages:
                    async for url, page in pages:
                        if isinstance(page, WebPage):
                            any_known_read |= bool(unheard.pop(str(url), None))
                            yield _item(url, settled(content_of(page)))
                        elif str(url) not in self.visit.held:
                            yield _item(url, settled(LeftOut(page) if is_dead_end(page) else page))
            except DocumentRefused as refusal:
                stopped_by = refusal
            if any_known_read:
                async with aclosing(_revisited(site, list(unheard.values()))) as items:
                    async for item in items:
                        yield item
        if stopped_by:
            raise stopped_by
        # A server that is half set up answers every request with "not found".
        if unheard and not any_known_read:
            raise DocumentRefused("site_unreachable")


async def _revisited(site: Site, known: list[Document]) -> AsyncGenerator[Item]:
    failures = 0

    @asynccontextmanager
    async def fetch(url: URL, earlier: Document | None) -> AsyncIterator[Content]:
        nonlocal failures
        etag, modified = (earlier.etag, earlier.modified) if earlier else ("", "")
        before, failures = failures, 0
        try:
            async with site.revisit(url, etag=etag, modified=modified) as page:
                yield content_of(page)
        except NotModified:
            raise Unchanged from None
        except DocumentRefused as refusal:
            failures = before + is_outage(refusal)
            raise (LeftOut(refusal) if is_gone(refusal) else refusal) from None

    for document in known:
        yield _item(url := URL(document.origin), partial(fetch, url))
        if failures == MOST_FAILURES_IN_A_ROW:
            raise DocumentRefused("site_failing", count=failures)


def content_of(page: WebPage) -> Content:
    return Content(
        page.path, page.digest, page.size, str(page.url), page.media_type, page.etag, page.modified
    )


def _item(url: URL, fetch: Fetch) -> Item:
    return Item(str(url), page_name(url), fetch, url=str(url))
