"""One URL into a temporary file, within limits, and from public addresses only where that is asked for."""

import asyncio
import hashlib
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from remembot.knowledge.chunks import Refused
from remembot.knowledge.web.addresses import is_public
from remembot.knowledge.web.urls import parse_url
from remembot.text import as_number

AGENT = "Remembot"
MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_SILENT_SECONDS = 30


class BadStatus(Refused):
    def __init__(self, status: int, retry_after: int | None = None) -> None:
        reasons = {401: "page_closed", 403: "page_closed", 404: "page_gone", 410: "page_gone"}
        super().__init__(reasons.get(status, "page_failed"), status=status)
        self.status = status
        self.retry_after = retry_after


class NotModified(Exception):
    """The answer to a conditional request whose copy is still good."""


class _NotPublic(OSError):
    pass


@dataclass(frozen=True)
class Page:
    url: URL
    """Where the redirects ended."""
    path: Path
    digest: str
    size: int
    media_type: str
    charset: str | None
    etag: str
    modified: str


@dataclass(frozen=True)
class Network:
    """How the web is reached."""

    resolver: AbstractResolver | None = None
    is_public: Callable[[str], bool] = is_public
    page_seconds: float = 300
    pause_seconds: float = 0.2
    """Between two requests to a site that is read whole."""

    @asynccontextmanager
    async def open(self, *, public_only: bool) -> AsyncIterator["Fetcher"]:
        connector = aiohttp.TCPConnector(
            resolver=self.resolver, socket_factory=self._public_socket if public_only else None
        )
        async with aiohttp.ClientSession(
            connector=connector,
            # A proxy would hide the real address, and .netrc holds the operator's logins.
            trust_env=not public_only,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": AGENT},
            timeout=aiohttp.ClientTimeout(connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS),
        ) as session:
            yield Fetcher(session, public_only, self.page_seconds)

    def _public_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, with the very address it will use: no later lookup can change it."""
        family, kind, protocol, _, address = target
        if not self.is_public(str(address[0])):
            raise _NotPublic
        return socket.socket(family, kind, protocol)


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
        may_follow: Callable[[URL], bool] = lambda _: True,
    ) -> AsyncIterator[Page]:
        """The file lasts as long as the block. `largest` is in bytes, after decompression."""
        conditions = {"If-None-Match": etag, "If-Modified-Since": modified}
        headers = {name: value for name, value in conditions.items() if value}
        with TemporaryDirectory(prefix="remembot-") as folder:
            try:
                async with (
                    asyncio.timeout(self._seconds),
                    await self._follow(url, headers, may_follow) as response,
                ):
                    page = await _save(response, Path(folder) / "page", largest)
            except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
                raise Refused(self._reason(error)) from None
            yield page

    async def _follow(
        self, url: URL, headers: dict[str, str], may_follow: Callable[[URL], bool]
    ) -> aiohttp.ClientResponse:
        for _ in range(MOST_REDIRECTS + 1):
            response = await self._session.get(url, headers=headers, allow_redirects=False)
            if response.status in (200, 203):
                return response
            response.release()
            if response.status == 304 and headers:
                raise NotModified
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise BadStatus(response.status, as_number(response.headers.get("Retry-After", "")))
            try:
                url = parse_url(response.headers["Location"], url)
            except Refused:
                raise Refused("redirect_invalid") from None
            if not may_follow(url):
                raise Refused("redirect_off_site")
        raise Refused("redirect_loop", limit=MOST_REDIRECTS)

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


async def _save(response: aiohttp.ClientResponse, path: Path, largest: int) -> Page:
    too_large = Refused("page_too_large", megabytes=largest >> 20)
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
    return Page(
        response.url,
        path,
        digest.hexdigest(),
        size,
        response.content_type,
        response.charset,
        _validator(response, "ETag"),
        _validator(response, "Last-Modified"),
    )


def _validator(response: aiohttp.ClientResponse, header: str) -> str:
    """Only what can be stored and sent back."""
    value = response.headers.get(header, "")
    return value if len(value) <= 500 and value.isascii() and value.isprintable() else ""
