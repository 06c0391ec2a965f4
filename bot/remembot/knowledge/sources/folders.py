"""A file, and a folder of them."""

import asyncio
import os
import socket
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.sources.connector import Connector, Content, Fetch, Item, LeftOut, settled
from remembot.knowledge.sources.file_names import origin_of, path_of
from remembot.knowledge.sources.git import Checkout, is_top
from remembot.knowledge.sources.ingester import fingerprint, unreadable
from remembot.knowledge.sources.media import is_hidden, machinery_among, plainly_no_document

Found = tuple[Path, Checkout | None, DocumentRefused | LeftOut | None]
"""A path, the checkout that it is in, and why it is not to be read."""


class File(Connector):
    """The cursor says in which folder, on which machine, it was last seen."""

    async def items(self) -> AsyncGenerator[Item]:
        path, occasion = path_of(self.address), self.visit.occasion
        folder = await asyncio.to_thread(_identity, path.parent)
        if occasion == "add" or not await asyncio.to_thread(_has_vanished, path):
            self.cursor = folder
            yield Item(
                self.address, self.visit.file_names.of(path, path.parent), _fetch(path), place=self.address
            )
        elif not folder:
            raise DocumentRefused("folder_unreachable")
        elif occasion == "schedule" and folder != self.cursor:  # another container has a /tmp too
            raise DocumentRefused("file_not_here")


class Folder(Connector):
    async def items(self) -> AsyncGenerator[Item]:
        root = path_of(self.address)
        found = await asyncio.to_thread(lambda: list(self._contents(root)))
        # A checkout is there for its code.
        machinery = machinery_among([origin_of(path) for path, checkout, _ in found if not checkout])
        for path, checkout, problem in found:
            if path == root and isinstance(problem, DocumentRefused):
                raise problem
            if (origin := origin_of(path)) in machinery and origin not in self.visit.held:
                continue
            name, url = self.visit.file_names.of(path, root), checkout.url_of(path) if checkout else None
            yield Item(origin, name, settled(problem) if problem else _fetch(path), url, place=origin)
        if all(isinstance(problem, LeftOut) or plainly_no_document(path.name) for path, _, problem in found):
            # A drive that is not mounted looks just like this.
            raise DocumentRefused("folder_empty" if self.visit.occasion == "add" else "folder_unreachable")

    def _contents(self, root: Path) -> Iterator[Found]:
        unread: dict[Path, DocumentRefused] = {}
        for path, checkout, problem in _walk(root, self.visit.data_dir):
            if isinstance(problem, DocumentRefused):
                unread[path] = problem
            yield path, checkout, problem
        # What lies in a folder that could not be listed is not known to be gone.
        for path in map(path_of, self.visit.held if unread else ()):
            if problem := next(filter(None, map(unread.get, path.parents)), None):
                yield path, None, problem


def _walk(root: Path, skipped: Path) -> Iterator[Found]:
    """Each file once, and each thing that could not be looked at. `skipped` is the data folder."""
    inside, skipped = Path(os.path.realpath(root)), Path(os.path.realpath(skipped))
    seen: set[Path] = set()
    ignored: set[Path] = set()
    waiting, links = (
        deque[tuple[Path, Checkout | None]]([(root, None)]),
        deque[tuple[Path, Checkout | None]](),
    )
    while waiting or links:
        # Links come last, so that a file goes by its own name.
        path, checkout = (waiting or links).popleft()
        real = Path(os.path.realpath(path))
        if real in seen or (real.is_relative_to(skipped) and skipped.is_relative_to(inside)):
            continue
        seen.add(real)
        # Whoever can write to a shared folder must not be able to publish the operator's other files.
        if not real.is_relative_to(inside) or _is_private(real.relative_to(inside), root, ignored):
            yield path, None, LeftOut(DocumentRefused("link_leaves_folder"))
            continue
        try:
            if path.is_dir():
                if path == root or is_top(path):
                    checkout = Checkout.around(path)
                    ignored |= checkout.ignored if checkout else set()
                for entry in sorted(path.iterdir()):
                    if not is_hidden(entry.name) and entry not in ignored:
                        (links if entry.is_symlink() else waiting).append((entry, checkout))
            elif path.is_file() and not (checkout and path.stat().st_size == 0):  # code has empty files
                yield path, checkout, None
        except OSError as error:
            yield path, None, unreadable(error)
        except DocumentRefused as refusal:
            yield path, None, refusal


def _is_private(relative: Path, root: Path, ignored: set[Path]) -> bool:
    # Kubernetes mounts files as links into a folder whose name starts with two dots.
    hidden = any(part.startswith(".") and not part.startswith("..") for part in relative.parts)
    return hidden or any(root / part in ignored for part in (relative, *relative.parents) if part.name)


def _fetch(path: Path) -> Fetch:
    return partial(_fingerprinted, path)


@asynccontextmanager
async def _fingerprinted(path: Path, _earlier: Document | None) -> AsyncIterator[Content]:
    yield Content(path, *await asyncio.to_thread(fingerprint, path), read_as=path.name)


def _identity(folder: Path) -> str:
    """Empty if there is no such folder."""
    try:
        return f"{socket.gethostname()} {folder.stat().st_ino}" if folder.is_dir() else ""
    except OSError:
        return ""


def _has_vanished(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError:  # reading it will name the cause
        return False
