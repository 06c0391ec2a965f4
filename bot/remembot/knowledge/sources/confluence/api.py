"""The few calls that a space takes. Cloud lists pages in version 2 of the API, and Data Center has only version 1."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError
from yarl import URL

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading import LARGEST_FILE
from remembot.knowledge.sources.web.fetcher import BadStatus, Fetcher
from remembot.knowledge.sources.web.urls import parse_url

LONGEST_WAIT = 300
_RETRIES = 5
_EMPTY_PAGES_IN_A_ROW = 5
_CLOUD_PATHS = {"folder": "folders", "whiteboard": "whiteboards", "database": "databases", "embed": "embeds"}


class _Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Entry(_Answer):
    """A page, or something else in the tree of pages, in either version's form."""

    id: str = Field(pattern=r"^\w+$")
    title: str = ""
    status: str
    version: str = Field("", validation_alias=AliasPath("version", "number"))
    space: str = Field("", validation_alias=AliasChoices("spaceId", AliasPath("space", "id")))
    parent: str | None = Field(
        None, pattern=r"^\w+$", validation_alias=AliasChoices("parentId", AliasPath("ancestors", -1, "id"))
    )
    parent_type: str | None = Field(None, validation_alias="parentType")
    link: str = Field("", validation_alias=AliasPath("_links", "webui"))


class _Body(_Answer):
    storage: str = Field(validation_alias=AliasPath("body", "storage", "value"))


class _Space(_Answer):
    id: str


class _User(_Answer):
    type: str


class _Readers(_Answer):
    """Both lists are required, so that an answer in another form cannot pass for "no restriction"."""

    users: list[Any] = Field(validation_alias=AliasPath("restrictions", "user", "results"))
    groups: list[Any] = Field(validation_alias=AliasPath("restrictions", "group", "results"))


A = TypeVar("A", bound=_Answer)


class _Listing(_Answer, Generic[A]):
    results: list[A]
    next: str | None = Field(None, validation_alias=AliasPath("_links", "next"))
    base: str | None = Field(None, validation_alias=AliasPath("_links", "base"))


@dataclass
class Api:
    fetcher: Fetcher
    base: URL
    pause_seconds: float
    is_cloud: bool = False
    space_id: str = ""
    _site: str | None = None
    _has_answered: bool = False

    async def open_space(self, key: str, *, logged_in: bool) -> None:
        # Some servers take an expired token for none, and then show only what is public.
        if logged_in and (
            (user := await self._get(_User, "rest/api/user/current")) and user.type == "anonymous"
        ):
            raise DocumentRefused("confluence_login_refused")
        spaces = (
            await self._get(_Listing[_Space], "api/v2/spaces", keys=key) if self.base.name == "wiki" else None
        )
        self.is_cloud = spaces is not None
        space = (
            next(iter(spaces.results), None) if spaces else await self._get(_Space, f"rest/api/space/{key}")
        )
        if not space:
            raise DocumentRefused("confluence_no_space", key=key)
        self.space_id = space.id

    async def pages(self, key: str) -> AsyncIterator[Entry]:
        if self.is_cloud:
            path, query = "api/v2/pages", {"space-id": self.space_id, "limit": "250"}
        else:
            path = "rest/api/content"
            query = {"spaceKey": key, "type": "page", "expand": "version,ancestors", "limit": "100"}
        query["status"] = "current"
        followed, empty = set[str](), 0
        while empty < _EMPTY_PAGES_IN_A_ROW:  # Data Center can offer a next page for ever
            if not (listing := await self._get(_Listing[Entry], path, **query)):
                raise DocumentRefused("confluence_no_space", key=key)
            self._site = listing.base or self._site
            for entry in listing.results:
                yield entry
            if not listing.next:
                return
            if listing.next in followed:
                raise DocumentRefused("confluence_garbled")
            followed.add(listing.next)
            empty = 0 if listing.results else empty + 1
            # Only its query is taken: its path is relative to one thing on Cloud, and to another elsewhere.
            query |= parse_url(listing.next, self.base).query

    async def entry(self, id: str, type: str | None = None) -> Entry | None:
        """None if it is gone, or hidden from this account."""
        if self.is_cloud:
            return await self._get(Entry, f"api/v2/{_CLOUD_PATHS.get(type or '', 'pages')}/{id}")
        return await self._get(Entry, f"rest/api/content/{id}", expand="version,ancestors,space")

    async def body(self, id: str) -> str | None:
        if self.is_cloud:
            found = await self._get(_Body, f"api/v2/pages/{id}", **{"body-format": "storage"})
        else:
            found = await self._get(_Body, f"rest/api/content/{id}", expand="body.storage")
        return found.storage if found else None

    async def is_restricted(self, id: str) -> bool:
        path = f"rest/api/content/{id}/restriction/byOperation/read"
        readers = await self._get(_Readers, path, expand="restrictions.user,restrictions.group")
        if not readers and await self.entry(id):
            raise DocumentRefused(
                "confluence_garbled"
            )  # the page is there, so it is the call that is missing
        return not readers or bool(readers.users or readers.groups)

    def link_to(self, entry: Entry) -> str:
        path = entry.link or f"/pages/viewpage.action?pageId={entry.id}"
        return str(parse_url((self._site or str(self.base)).rstrip("/") + path))

    async def _get(self, form: type[A], path: str, /, **query: str) -> A | None:
        """None for "not found"."""
        url = (self.base / path).with_query(query)
        for attempt in range(_RETRIES + 1):
            await asyncio.sleep(self.pause_seconds)
            try:
                async with self.fetcher.get(url, LARGEST_FILE, accept="application/json") as answer:
                    parsed = form.model_validate_json(await asyncio.to_thread(answer.path.read_bytes))
            except ValidationError:
                raise DocumentRefused("confluence_garbled") from None
            except BadStatus as refusal:
                if refusal.status == 404:
                    return None
                await asyncio.sleep(self._wait_after(refusal, attempt))
            else:
                self._has_answered = True
                return parsed
        raise AssertionError("the last attempt is not waited after")

    def _wait_after(self, refusal: BadStatus, attempt: int) -> float:
        """Raises unless it is worth another try. Data Center may say 403 where it means "too many requests"."""
        busy = refusal.status in (429, 503) or refusal.retry_after is not None
        passing = busy or refusal.status in (500, 502, 504) or (refusal.status == 403 and self._has_answered)
        wait = refusal.retry_after or self.pause_seconds * 10 * 2**attempt
        if passing and attempt < _RETRIES and wait <= LONGEST_WAIT:
            return wait
        if busy:
            raise DocumentRefused("confluence_busy")
        raise DocumentRefused("confluence_login_refused") if refusal.status in (401, 403) else refusal
