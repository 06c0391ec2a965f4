"""A ZIP of documents, such as Notion and Confluence export. Nothing is unpacked under a name that it gives."""

import asyncio
import hashlib
import lzma
import re
import shutil
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import ExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from remembot.base.scratch import scratch_file
from remembot.base.text import clean
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.reading import LARGEST_FILE
from remembot.knowledge.sources.confluence.exported import Entities, html_page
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
from remembot.knowledge.sources.file_names import path_of
from remembot.knowledge.sources.ingester import fingerprint, unreadable
from remembot.knowledge.sources.media import is_hidden, machinery_among, plainly_no_document

MOST_FILES = 100_000
LARGEST_UNPACKED = 20 << 30
_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeError)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_NOTION_ID = re.compile(r" ([0-9a-f]{32})(?:_all)?(?=$|/|\.\w+$)")
_NOTION_PART = re.compile(r"[^/]*Part-\d+\.zip")
_NOTION_TOP = re.compile(r"^Export(Block)?-[0-9a-f-]{36}[^/]*/")


def is_export(path: Path) -> bool:
    """Office files and e-books are ZIPs too, and one may have been given the wrong extension."""
    try:
        if path.suffix.lower() != ".zip" or not path.is_file():
            return False
        with ZipFile(path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist())
    except (*_DAMAGE, OSError):  # reading it names the cause
        return True


@dataclass(frozen=True)
class _Member:
    archive: ZipFile
    info: ZipInfo

    def open(self, largest: int = LARGEST_UNPACKED) -> IO[bytes]:
        if self.info.flag_bits & _ENCRYPTED:
            raise DocumentRefused("encrypted")
        # zipfile stops at the stated size, so a false one gains nothing.
        if self.info.file_size > largest:
            raise DocumentRefused("file_too_large", megabytes=largest >> 20)
        return self.archive.open(self.info)

    def read(self) -> bytes:
        with self.open(LARGEST_FILE) as packed:
            return packed.read()

    def copy_to(self, path: Path, largest: int = LARGEST_FILE) -> None:
        with _unpacking(), self.open(largest) as packed, path.open("wb") as file:
            shutil.copyfileobj(packed, file)


class Export(Connector):
    """The cursor is the file's digest. An export is a snapshot, so it may be deleted once it has been read."""

    async def items(self) -> AsyncGenerator[Item]:
        path = path_of(self.address)
        with _unpacking(), ExitStack() as stack:
            if self.visit.occasion != "add" and not await asyncio.to_thread(path.exists):
                raise Unchanged
            digest = await asyncio.to_thread(_digest, path)
            if digest == self.cursor and not any(each.would_read_better for each in self.visit.held.values()):
                raise Unchanged
            self.cursor, is_empty = digest, True
            members = await asyncio.to_thread(_members, path, stack)
            async with aclosing(await asyncio.to_thread(self._listing, members)) as items:
                async for item in items:
                    is_empty = False
                    yield item
        if is_empty:
            raise DocumentRefused("export_empty")

    def _listing(self, members: dict[str, _Member]) -> AsyncGenerator[Item]:
        def beside(name: str, other: str) -> list[str]:
            paths = (PurePosixPath(each) for each in members)
            return [str(it) for it in paths if it.name == name and str(it.parent / other) in members]

        if (
            entities := beside("entities.xml", "exportDescriptor.properties")
            or {"entities.xml"} & members.keys()
        ):
            return self._confluence_xml(members[min(entities)])
        front_pages = beside("index.html", "styles/site.css")
        if front_pages and all(b"Confluence" in members[name].read() for name in front_pages):
            return self._confluence_html(members, {PurePosixPath(name).parent for name in front_pages})
        return self._files(members)

    async def _files(self, members: dict[str, _Member]) -> AsyncGenerator[Item]:
        from_notion, machinery = any(map(_NOTION_ID.search, members)), machinery_among(members)
        for name, member in members.items():
            # Notion writes a table twice, as it is filtered and whole, and adds a list of all the pages.
            repeated = f"{name.removesuffix('.csv')}_all.csv" in members or name == "index.html"
            if not (plainly_no_document(name) or name in machinery or (from_notion and repeated)):
                own_id = _NOTION_ID.search(PurePosixPath(name).name)
                url = f"https://www.notion.so/{own_id[1]}" if own_id else None
                fetch = partial(_unpacked, member, name)
                yield Item(f"{self.address}/{name}", _NOTION_ID.sub("", name), fetch, url)

    async def _confluence_html(
        self, members: dict[str, _Member], spaces: set[PurePosixPath]
    ) -> AsyncGenerator[Item]:
        for name, member in members.items():
            path = PurePosixPath(name)
            if path.parent in spaces and path.suffix == ".html" and path.name != "index.html":
                title, html = await asyncio.to_thread(
                    html_page, await asyncio.to_thread(member.read), path.stem
                )
                with written(html, "page.html") as content:
                    yield Item(f"{self.address}/{name}", title, settled(content))

    async def _confluence_xml(self, member: _Member) -> AsyncGenerator[Item]:
        entities = Entities(member.open)
        await asyncio.to_thread(entities.survey)
        restrictions, bodies = Restrictions(entities.look_up), entities.bodies()
        while found := await asyncio.to_thread(next, bodies, None):
            id, html = found
            origin = f"{self.address}/{id}"
            if await restrictions.apply_to(id):
                yield Item(origin, f"page {id}", settled(LeftOut(DocumentRefused("page_restricted"))))
            else:
                with written(html, "page.html") as content:
                    yield Item(origin, entities.titles[id], settled(content))


def _members(path: Path, stack: ExitStack) -> dict[str, _Member]:
    """By name. Notion packs a large export as ZIPs within the ZIP."""
    members, unpacked = dict[str, _Member](), 0
    archives = [outer := stack.enter_context(ZipFile(path))]
    for archive in archives:
        unpacked += sum(info.file_size for info in archive.infolist())
        if unpacked > LARGEST_UNPACKED or len(members) + len(archive.infolist()) > MOST_FILES:
            raise DocumentRefused("export_too_large", files=MOST_FILES, gigabytes=LARGEST_UNPACKED >> 30)
        for info in archive.infolist():
            name, member = _name(info), _Member(archive, info)
            if archive is outer and _NOTION_PART.fullmatch(name):
                member.copy_to(part := stack.enter_context(scratch_file()), LARGEST_UNPACKED)
                archives.append(stack.enter_context(ZipFile(part)))
            elif not (info.is_dir() or any(map(is_hidden, PurePosixPath(name).parts))):
                members[name] = member
    return members


def _name(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return _NOTION_TOP.sub("", clean(name).replace("\\", "/").removeprefix("./"))


@asynccontextmanager
async def _unpacked(member: _Member, name: str, _earlier: Document | None) -> AsyncIterator[Content]:
    with scratch_file() as path:
        await asyncio.to_thread(member.copy_to, path)
        yield Content(path, *await asyncio.to_thread(fingerprint, path), read_as=PurePosixPath(name).name)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise DocumentRefused("damaged", format="ZIP") from None
    except OSError as error:
        raise unreadable(error) from None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
