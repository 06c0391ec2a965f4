"""The rows of a query, a document each."""

import asyncio
import hashlib
import json
import re
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from remembot.base.scratch import scratch_file
from remembot.base.text import shorten
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Document
from remembot.knowledge.reading.blocks import Row, Title
from remembot.knowledge.reading.chunker import chunks_of
from remembot.knowledge.sources.connector import Connector, Content, Item, Unchanged

_FIRST_TABLE = re.compile(r"""\bfrom\s+(?:["`\[]?\w+["`\]]?\.)*["`\[]?(\w+)""", re.IGNORECASE)

Fields = list[tuple[str, str]]


class Query(Connector):
    """A row is known by all its values, and once those have changed, by its first."""

    @property
    def root(self) -> str:
        return f"{self.address}#{digest_of(self.visit.source.query)[:12]}"

    async def items(self) -> AsyncGenerator[Item]:
        from remembot.knowledge.sources.database.connection import Download

        # The rows wait in a file, so that the database is not held while they are embedded.
        with scratch_file() as path, path.open("w+", encoding="utf-8") as file:
            digests = await Download(self.address, self.visit.login).run(self.visit.source.query, file)
            if not digests and self.visit.occasion == "add" and not self.visit.held:
                raise DocumentRefused("query_empty")
            kept = {each.digest: each.origin for each in self.visit.held.values() if each.digest in digests}
            free_origin, label = _Origins(self.root, set(kept.values())).free, self._label()
            file.seek(0)
            for line in file:
                digest, fields = digest_of(line), json.loads(line)
                key = " ".join(next(value for _, value in fields if value).split())
                fetch = partial(self._fetch, label, fields, digest, len(line))
                yield Item(kept.get(digest) or free_origin(key), f"{label}: {shorten(key, 80)}", fetch)
                await asyncio.sleep(0)  # unchanged rows wait for nothing

    def _label(self) -> str:
        table = _FIRST_TABLE.findall(self.visit.source.query)
        return table[0] if table else Path(self.address.partition("?")[0]).stem

    @asynccontextmanager
    async def _fetch(
        self, label: str, fields: Fields, digest: str, size: int, earlier: Document | None
    ) -> AsyncIterator[Content]:
        if earlier and earlier.digest == digest:
            raise Unchanged
        options, blocks = self.visit.source.options, (Title(label.replace("_", " ")), Row(fields))
        chunks = chunks_of(blocks, options.chunk_size, options.chunk_overlap)
        yield Content(await asyncio.to_thread(list, chunks), digest, size)


class _Origins:
    """Rows that share their first value are numbered."""

    def __init__(self, root: str, taken: set[str]) -> None:
        self._root = root
        self._taken = taken
        self._tried = Counter[str]()

    def free(self, key: str) -> str:
        while True:
            self._tried[key] += 1
            if (origin := f"{self._root}/{digest_of(key)[:16]}/{self._tried[key]}") not in self._taken:
                return origin


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
