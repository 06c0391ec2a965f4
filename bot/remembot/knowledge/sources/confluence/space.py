"""A space's current pages, without those that only some people may view."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from yarl import URL

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.sources.confluence.api import Api, Entry
from remembot.knowledge.sources.confluence.storage import as_html
from remembot.knowledge.sources.confluence.tree import Restrictions
from remembot.knowledge.sources.connector import (
    Connector,
    Content,
    Item,
    LeftOut,
    Unchanged,
    settled,
    written,
)

MOST_PAGES = 100_000
_SPACE = re.compile(r"(.*?)/(?:spaces|display)/([^/]+)(/.*)?")


def space_address(url: URL) -> str:
    """One spelling for every address within a space."""
    found = _SPACE.fullmatch(url.path)
    key = found and (url.query.get("key") if found[2].endswith(".action") else found[2])
    if not (found and key):
        raise DocumentRefused("confluence_url_invalid")
    return str(url.with_path(f"{found[1]}/spaces/{key}"))


def is_space_front(url: URL) -> bool:
    found = _SPACE.fullmatch(url.path.rstrip("/"))
    return bool(found and found[3] in (None, "/overview", "/pages"))


class Space(Connector):
    """Restrictions are asked for at every sync, since setting one gives a page no new version."""

    async def items(self) -> AsyncGenerator[Item]:
        url, visit = URL(self.address), self.visit
        async with visit.network.open(public_only=False, login=visit.login, at=url) as fetcher:
            api = Api(fetcher, url.parent.parent, visit.network.pause_seconds)
            await api.open_space(url.name, logged_in=bool(visit.login))
            pages = await self._pages(api, url.name)
            restrictions = Restrictions(_Tree(api, pages).look_up)
            for page in pages.values():
                origin = f"{self.address}/pages/{page.id}"
                if await restrictions.apply_to(page.id):
                    yield Item(
                        origin, f"page {page.id}", settled(LeftOut(DocumentRefused("page_restricted")))
                    )
                else:
                    yield Item(origin, page.title or page.id, partial(_fetch, api, page), api.link_to(page))

    async def _pages(self, api: Api, key: str) -> dict[str, Entry]:
        pages = {}
        async for page in api.pages(key):
            pages[page.id] = page
            if len(pages) > MOST_PAGES:
                raise DocumentRefused("confluence_too_large", pages=MOST_PAGES)
        if not pages:
            raise DocumentRefused("confluence_empty")
        # A listing can miss a page when another is deleted while it runs.
        for id in (origin.rpartition("/")[2] for origin in self.visit.held):
            missed = None if id in pages else await api.entry(id)
            if missed and (missed.status, missed.space) == ("current", api.space_id):
                pages[id] = missed
        return pages


class _Tree:
    """Above a page there may also be folders, archived pages and the like, which no listing has."""

    def __init__(self, api: Api, pages: dict[str, Entry]) -> None:
        self._api = api
        self._pages = pages
        self._types: dict[str | None, str | None] = {}

    async def look_up(self, id: str) -> tuple[bool, str | None]:
        entry = self._pages.get(id) or await self._api.entry(id, self._types.get(id))
        if not entry:
            return True, None
        self._types[entry.parent] = entry.parent_type
        return await self._api.is_restricted(id), entry.parent


@asynccontextmanager
async def _fetch(api: Api, page: Entry, earlier: Document | None) -> AsyncIterator[Content]:
    if earlier and page.version and (earlier.etag, earlier.url) == (page.version, api.link_to(page)):
        raise Unchanged
    if (storage := await api.body(page.id)) is None:
        raise LeftOut(DocumentRefused("page_gone", status=404))
    with written(await asyncio.to_thread(as_html, page.title, storage), "page.html", page.version) as content:
        yield content
