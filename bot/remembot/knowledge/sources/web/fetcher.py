"""One URL into a temporary file, within limits, and from public addresses only where that is asked for."""

import asyncio
import hashlib
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from remembot.base.scratch import scratch_file
from remembot.base.text import as_number
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.logins import Login
from remembot.knowledge.sources.web.addresses import is_public
from remembot.knowledge.sources.web.login_pages import is_login_page, leads_to_login
from remembot.knowledge.sources.web.urls import parse_url

AGENT = "Remembot"
MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_SILENT_SECONDS = 30
HTML = ("text/html", "application/xhtml+xml")


class BadStatus(DocumentRefused):
    def __init__(self, status: int, retry_after: int | None = None) -> None:
        reasons = {401: "page_closed", 403: "page_closed", 404: "page_gone", 410: "page_gone"}
        super().__init__(reasons.get(status, "page_failed"), status=status)
        self.status = status
        self.retry_after = retry_after


class LeftSite(DocumentRefused):
    def __init__(self, *, for_good: bool) -> None:
        super().__init__("redirect_off_site")
        self.for_good = for_good


class NotModified(Exception):
    """The answer to a conditional request whose copy is still good."""


class _NotPublic(OSError):
    pass


@dataclass(frozen=True)
class WebPage:
    url: URL
    """Where the redirects ended."""
    path: Path
    digest: str
    size: int
    media_type: str
    etag: str
    modified: str
    moved_for_good: bool
    """None of the redirects was a temporary one."""


@dataclass(frozen=True)
class Network:
    """How the web is reached."""

    resolver: AbstractResolver | None = None
    is_public: Callable[[str], bool] = is_public
    page_seconds: float = 300
    pause_seconds: float = 0.2
    """Between two requests to a site that is read whole."""

    @asynccontextmanager
    async def open(
        self, *, public_only: bool, login: Login | None = None, at: URL | None = None
    ) -> AsyncIterator["Fetcher"]:
        """`login` goes to the server of `at`, and to no other that a redirect or link may lead to."""
        connector = aiohttp.TCPConnector(
            resolver=self.resolver, socket_factory=self._public_socket if public_only else None
        )
        async with aiohttp.ClientSession(
            connector=connector,
            # A proxy would hide the real address, and .netrc holds the operator's logins.
            trust_env=not public_only,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": AGENT},
            middlewares=[_logging_in(login, at)] if login and at else [],
            timeout=aiohttp.ClientTimeout(connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS),
        ) as session:
            yield Fetcher(session, public_only, self.page_seconds)

    def _public_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, with the very address it will use: no later lookup can change it."""
        family, kind, protocol, _, address = target
        if not self.is_public(str(address[0])):
            raise _NotPublic
        return socket.socket(family, kind, protocol)


def _logging_in(login: Login, at: URL) -> aiohttp.ClientMiddlewareType:
    servers = {(at.scheme, at.raw_host, at.port)}
    if at.is_default_port():
        servers.add(("https", at.raw_host, 443))

    async def send(
        request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if (request.url.scheme, request.url.raw_host, request.url.port) in servers:
            request.headers.update(login.headers)
        return await handler(request)

    return send


class Fetcher:
    def __init__(self, session: aiohttp.ClientSession, public_only: bool, seconds: float) -> None:
        self._session = session
        self._public_only = public_only
        self._seconds = seconds

    @asynccontextmanager
    async def get(
        self,
        url: URL,
        largest: int,
        *,
        etag: str = "",
        modified: str = "",
        accept: str = "",
        may_follow: Callable[[URL], bool] = lambda _: True,
    ) -> AsyncIterator[WebPage]:
        """The file lasts as long as the block. `largest` is in bytes, after decompression."""
        wanted = {"If-None-Match": etag, "If-Modified-Since": modified, "Accept": accept}
        headers = {name: value for name, value in wanted.items() if value}
        with scratch_file() as path:
            try:
                async with asyncio.timeout(self._seconds):
                    response, for_good = await self._follow(url, headers, may_follow)
                    async with response:
                        page = await _save(response, path, largest, for_good)
            except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
                raise DocumentRefused(self._reason(error)) from None
            if page.media_type in HTML and await asyncio.to_thread(is_login_page, path, url, page.url):
                raise DocumentRefused("page_needs_login")
            yield page

    async def _follow(
        self, url: URL, headers: dict[str, str], may_follow: Callable[[URL], bool]
    ) -> tuple[aiohttp.ClientResponse, bool]:
        asked, for_good = url, True
        for _ in range(MOST_REDIRECTS + 1):
            response = await self._session.get(url, headers=headers, allow_redirects=False)
            if response.status in (200, 203):
                return response, for_good
            response.release()
            if response.status in (304, 404, 410) and leads_to_login(asked, url):
                raise DocumentRefused(
                    "page_needs_login"
                )  # what that page says is not about the one asked for
            if response.status == 304 and headers.keys() - {"Accept"}:
                raise NotModified
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise BadStatus(response.status, as_number(response.headers.get("Retry-After", "")))
            try:
                url = parse_url(response.headers["Location"], url)
            except DocumentRefused:
                raise DocumentRefused("redirect_invalid") from None
            for_good &= response.status in (301, 308)
            if not may_follow(url):
                raise (
                    DocumentRefused("page_needs_login")
                    if leads_to_login(asked, url)
                    else LeftSite(for_good=for_good)
                )
        raise DocumentRefused("redirect_loop", limit=MOST_REDIRECTS)

    def _reason(self, error: Exception) -> str:
        unknown = isinstance(error, aiohttp.ClientConnectorDNSError)
        barred = isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, _NotPublic)
        if self._public_only and (unknown or barred):
            return "host_not_public"  # one answer for both, or it would tell which internal names exist
        if unknown:
            return "host_unknown"
        if isinstance(error, TimeoutError):
            return "page_slow"
        if isinstance(error, aiohttp.ClientSSLError):
            return "host_insecure"
        if isinstance(error, aiohttp.InvalidURL | UnicodeError):
            return "url_invalid"
        return "host_unreachable" if isinstance(error, aiohttp.ClientConnectorError) else "page_broken"


async def _save(response: aiohttp.ClientResponse, path: Path, largest: int, moved_for_good: bool) -> WebPage:
    too_large = DocumentRefused("page_too_large", megabytes=largest >> 20)
    if (response.content_length or 0) > largest:
        raise too_large
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:
        async for block in response.content.iter_chunked(1 << 16):
            size += len(block)
            if size > largest:
                raise too_large
            digest.update(block)
            file.write(block)
            await asyncio.sleep(0)  # unpacking can supply blocks without ever waiting for the network
    return WebPage(
        response.url,
        path,
        digest.hexdigest(),
        size,
        response.content_type,
        _validator(response, "ETag"),
        _validator(response, "Last-Modified"),
        moved_for_good,
    )


def _validator(response: aiohttp.ClientResponse, header: str) -> str:
    """Only what can be stored and sent back."""
    value = response.headers.get(header, "")
    return value if len(value) <= 500 and value.isascii() and value.isprintable() else ""
