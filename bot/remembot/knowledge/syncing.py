"""The operator's global library, kept in step with its files, folders and sites."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from remembot.db.pool import Pool
from remembot.knowledge import documents
from remembot.knowledge.adding import Added
from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.documents import Document, Home
from remembot.knowledge.folders import origin_of, path_of, walk
from remembot.knowledge.ingest import Ingester, Outcome, is_gone
from remembot.knowledge.media import MEDIA_REFUSALS, plainly_no_document
from remembot.text import clean

GLOBAL = Home()


@dataclass(frozen=True)
class Removed:
    name: str


class Sources:
    """For one command. `on_progress` is given the name of the file being read, and its passages so far."""

    def __init__(
        self,
        pool: Pool,
        ingester: Ingester,
        data_dir: Path,
        held: list[Document],
        on_progress: Callable[[str, int], None],
    ) -> None:
        self._pool = pool
        self._ingester = ingester
        self._data_dir = data_dir
        self._on_progress = on_progress
        self._held = {document.origin: document for document in held}
        self._names = {document.name for document in held}

    @classmethod
    async def load(
        cls, pool: Pool, ingester: Ingester, data_dir: Path, on_progress: Callable[[str, int], None]
    ) -> Self:
        async with pool.connection() as conn:
            return cls(pool, ingester, data_dir, await documents.in_home(conn, GLOBAL), on_progress)

    async def add(self, target: str, options: ReadOptions, *, site: bool) -> AsyncIterator[Outcome]:
        if "://" in target:
            self._on_progress(target, 0)
            async for outcome in self._ingester.add_url(GLOBAL, target, site=site, options=options):
                yield outcome
            return
        path = path_of(origin_of(Path(target)))
        if not target:  # an unset shell variable must not publish the working folder
            yield Outcome(target, Refused("path_missing"))
        elif await asyncio.to_thread(_is_folder, path):
            async for outcome in self._add_folder(path, lambda _: options):
                yield outcome
        else:
            yield await self._add_file(path, options)

    async def sync(self) -> AsyncIterator[Outcome | Removed]:
        """A new file or page is read with the options that most of its folder or site has."""
        groups = defaultdict(list)
        for document in self._held.values():
            groups[document.root or document.origin].append(document)
        for group in groups.values():
            if group[0].url:
                sync = self._sync_site if group[0].root else self._sync_pages
            else:
                sync = self._sync_folder if group[0].root else self._sync_file
            async for change in sync(group):
                yield change

    async def _add_folder(
        self, root: Path, options_for: Callable[[Path], ReadOptions]
    ) -> AsyncIterator[Outcome]:
        found = await asyncio.to_thread(lambda: list(walk(root, self._data_dir)))
        any_document = False
        for path, refusal in found:
            if refusal:
                outcome = Outcome(origin_of(path), refusal, minor=refusal.reason == "link_leaves_folder")
            else:
                outcome = await self._add_file(path, options_for(path), root)
            any_document |= not outcome.minor
            yield outcome
        if not any_document:
            yield Outcome(origin_of(root), Refused("folder_empty"))

    async def _add_file(self, path: Path, options: ReadOptions, root: Path | None = None) -> Outcome:
        origin = origin_of(path)
        earlier = self._held.get(origin)
        name = earlier.name if earlier else self._free_name(path, root)
        self._on_progress(name, 0)
        try:
            added = await self._ingester.add_file(
                GLOBAL,
                path,
                name,
                options=options,
                origin=origin,
                root=origin_of(root) if root else earlier.root if earlier else "",
                on_progress=partial(self._on_progress, name),
            )
        except Refused as refusal:
            is_media = refusal.reason in MEDIA_REFUSALS or plainly_no_document(name)
            return Outcome(origin, refusal, minor=is_media and bool(root) and not earlier)
        self._held[origin] = added.document
        self._names.add(added.document.name)
        return Outcome(added.document.name, added)

    def _free_name(self, path: Path, root: Path | None) -> str:
        """Everyone sees the name, so it shows no more of the path than it takes to tell files apart."""
        shortest = len(path.relative_to(root).parts) if root else 1
        names = (clean("/".join(path.parts[-count:])) for count in range(shortest, len(path.parts)))
        return next((name for name in names if name not in self._names), origin_of(path))

    async def _sync_file(self, group: list[Document]) -> AsyncIterator[Outcome | Removed]:
        for document in group:
            if not (path := path_of(document.origin)).is_absolute():  # an upload, with no file to look at
                continue
            outcome = await self._add_file(path, document.options)
            if not isinstance(outcome.result, Refused) or outcome.result.reason != "path_missing":
                yield outcome
            elif await asyncio.to_thread(_is_folder, path.parent):
                yield await self._remove(document)
            else:
                yield Outcome(outcome.name, Refused("folder_unreachable"))

    async def _sync_folder(self, group: list[Document]) -> AsyncIterator[Outcome | Removed]:
        root, usual = path_of(group[0].root), _usual_options(group)

        def options_for(path: Path) -> ReadOptions:
            earlier = self._held.get(origin_of(path))
            return earlier.options if earlier else usual

        async for outcome in self._add_folder(root, options_for):
            if isinstance(outcome.result, Refused) and outcome.result.reason == "folder_empty":
                # A drive that is not mounted looks just like this.
                yield Outcome(outcome.name, Refused("folder_unreachable"))
                return
            if not outcome.minor:
                yield outcome
        for document in await asyncio.to_thread(lambda: list(filter(_has_vanished, group))):
            yield await self._remove(document)

    async def _sync_site(self, group: list[Document]) -> AsyncIterator[Outcome | Removed]:
        root, unheard, failed = group[0].root, {document.id: document for document in group}, set()
        self._on_progress(root, 0)
        async for outcome in self._ingester.add_url(GLOBAL, root, site=True, options=_usual_options(group)):
            if isinstance(outcome.result, Added):
                unheard.pop(outcome.result.document.id, None)
            elif outcome.minor:
                continue
            else:
                failed.add(outcome.name)
            yield outcome
        # A server that is half set up answers every request with "not found", or with a login page.
        if len(unheard) == len(group):
            yield Outcome(root, Refused("site_unreachable"))
        elif rest := [document for document in unheard.values() if document.name not in failed]:
            async for change in self._sync_pages(rest):
                yield change

    async def _sync_pages(self, group: list[Document]) -> AsyncIterator[Outcome | Removed]:
        self._on_progress(group[0].name, 0)
        async for document, result in self._ingester.refetch(group):
            if isinstance(result, Refused) and is_gone(result):
                yield await self._remove(document)
            else:
                yield Outcome(document.name, result)

    async def _remove(self, document: Document) -> Removed:
        async with self._pool.connection() as conn:
            await documents.remove(conn, [document.id])
        self._held.pop(document.origin, None)
        self._names.discard(document.name)
        return Removed(document.name)


def _usual_options(group: list[Document]) -> ReadOptions:
    return Counter(document.options for document in group).most_common(1)[0][0]


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # reading it as a file will name the cause
        return False


def _has_vanished(document: Document) -> bool:
    try:
        return not path_of(document.origin).is_file()
    except OSError:
        return False
