"""The URLs in a page or a sitemap. These functions block: call them in a thread."""

import gzip
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from lxml import etree
from yarl import URL

from remembot.base.text import encoding_of
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading.text_file import LEGACY
from remembot.knowledge.sources.web.urls import LONGEST_URL, parse_url

# The limits of the sitemap protocol.
LARGEST_SITEMAP = 50 << 20
_MOST_ENTRIES = 50_000

_HTML_SEARCHED = 5 << 20
_MOST_LINKS = 10_000
_BLOCK = 1 << 16


def parse_page(path: Path) -> Any:
    """Its root element, or None."""
    with path.open("rb") as file:
        html = file.read(_HTML_SEARCHED)
    try:
        return etree.HTML(
            html.decode(encoding_of(html, LEGACY), "replace").encode(), etree.HTMLParser(encoding="utf-8")
        )
    except etree.LxmlError:
        return None


def page_links(path: Path, url: URL) -> list[URL]:
    if (root := parse_page(path)) is None:
        return []
    if (base := root.find(".//base[@href]")) is not None:
        with suppress(DocumentRefused):
            url = parse_url(base.get("href", ""), url)
    links: dict[str, None] = {}
    for anchor in root.iter("a", "area", "frame"):
        target = (anchor.get("href") or anchor.get("src") or "").partition("#")[0]
        if target and "nofollow" not in anchor.get("rel", "").lower():
            links[target] = None
            if len(links) == _MOST_LINKS:
                break
    return _resolved(links, url)


@dataclass(frozen=True)
class Sitemap:
    pages: list[URL] = field(default_factory=list)
    sitemaps: list[URL] = field(default_factory=list)


def read_sitemap(path: Path, url: URL) -> Sitemap | None:
    """None for any other kind of file. A damaged or overlong sitemap gives the entries before the fault."""
    entries = _Entries()
    with (
        path.open("rb") as raw,
        suppress(_Enough, expat.ExpatError, OSError, EOFError, zlib.error, ValueError, LookupError),
    ):
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        block = file.read(_BLOCK).lstrip()
        while block and file.tell() <= LARGEST_SITEMAP:
            entries.parser.Parse(block)
            block = file.read(_BLOCK)
        entries.parser.Parse(b"", True)
    if entries.kind == "urlset":
        return Sitemap(pages=_resolved(entries.locations, url))
    if entries.kind == "sitemapindex":
        return Sitemap(sitemaps=_resolved(entries.locations, url))
    return None


class _Enough(Exception):
    pass


class _Entries:
    def __init__(self) -> None:
        self.kind = ""
        self.locations: list[str] = []
        self._depth = 0
        self._text = ""
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartDoctypeDeclHandler = self._stop  # without a doctype there is no entity to expand
        self.parser.StartElementHandler = self._start
        self.parser.CharacterDataHandler = self._characters
        self.parser.EndElementHandler = self._end

    def _stop(self, *_: object) -> None:
        raise _Enough

    def _start(self, name: str, _attributes: object) -> None:
        self.kind = self.kind or name.rpartition(" ")[2]
        self._depth += 1
        self._text = ""
        if self.kind not in ("urlset", "sitemapindex") or self._depth > 20:
            raise _Enough

    def _characters(self, text: str) -> None:
        if len(self._text) <= LONGEST_URL:
            self._text += text

    def _end(self, name: str) -> None:
        if self._depth == 3 and name.rpartition(" ")[2] == "loc":  # a deeper one is an image's
            self.locations.append(self._text)
            if len(self.locations) == _MOST_ENTRIES:
                raise _Enough
        self._depth -= 1


def _resolved(links: Iterable[str], base: URL) -> list[URL]:
    urls = []
    for link in links:
        with suppress(DocumentRefused):
            urls.append(parse_url(link, base))
    return urls
