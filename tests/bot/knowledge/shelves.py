"""A library on a real database, for the tests of keeping and of searching."""

import zlib
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

import numpy as np

from remembot.base.contract import Chat, Person
from remembot.db.pool import fetch_value, open_pool
from remembot.knowledge.chunks import Chunk
from remembot.knowledge.documents import Home, Source
from remembot.knowledge.library import open_library
from remembot.models.embedder import Embedder
from remembot.models.errors import EmbedderError
from remembot.models.local_embedder import MINILM, LocalEmbedder
from remembot.people.asker import meet
from remembot.people.audience import Audience
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors
from tests.harness import _loaded_once

GLOBAL = Home()
STRANGER = Audience([], 0, private=False)


class WordEmbedder:
    """Stands in for a model of any size: the sum of a fixed random vector for each word."""

    symmetric = True

    def __init__(self, dimensions=64):
        self.name, self.dimensions, self.down, self.watch = f"words-{dimensions}", dimensions, False, None

    async def query(self, text):
        if self.down:
            raise EmbedderError("down")
        seeds = [zlib.crc32(word.encode()) for word in text.lower().split()]
        return sum(np.random.default_rng(seed).normal(size=self.dimensions) for seed in seeds)

    async def documents(self, texts):
        if self.watch:
            await self.watch()
        return [await self.query(text) for text in texts]

    async def load(self): ...
    async def close(self): ...


def chunks_of(*texts):
    """An exception among them is raised, and a coroutine function awaited, when its turn comes."""

    async def chunks():
        for text in texts:
            if isinstance(text, Exception):
                raise text
            if callable(text):
                await text()
            else:
                yield text if isinstance(text, Chunk) else Chunk(text)

    return chunks


def home_of(asker, message_id=None):
    return Home(asker.chat_id, asker.person_id, asker.open, message_id)


class Shelves:
    def __init__(self, pool, conn, backend, vectors, library):
        self.pool, self.conn, self.backend, self.vectors, self.library = pool, conn, backend, vectors, library

    async def add(self, name, *texts, home=GLOBAL, source=None, **hooks):
        given = {"digest": str(zlib.crc32(repr(texts).encode())), "size": 1} | (source or {})
        return await self.library.add(home, Source(name, name, **given), chunks_of(*texts), **hooks)

    async def search(self, question, audience=STRANGER, **options):
        found = await self.library.search(audience, await prepare_query(self.vectors, question), **options)
        return [one.passage for one in found]

    async def sources(self, question, audience=STRANGER, **options):
        return [passage.source for passage in await self.search(question, audience, **options)]

    async def meet(self, person, chat, private=False, **place):
        return await meet(self.conn, Person(person, person), Chat(chat, private, **place))

    async def message(self, asker):
        query = "insert into messages (chat_id, author_id, author_name, text, sent_at) values (%s, %s, '', '', now()) returning id"
        return await fetch_value(self.conn, query, [asker.chat_id, asker.person_id])

    async def count(self, table):
        return await fetch_value(self.conn, f"select count(*) from {table}")


@asynccontextmanager
async def open_shelves(url, backend=None):
    """With the default embedder, unless given another."""
    async with AsyncExitStack() as stack:
        stack.enter_context(patch.object(LocalEmbedder, "_fetch", lambda local: _loaded_once(local.name)))
        backend = backend or LocalEmbedder(MINILM)
        embedder = Embedder(backend)
        stack.push_async_callback(embedder.close)
        await embedder.ready()
        pool = await stack.enter_async_context(open_pool(url, 5))
        conn = await stack.enter_async_context(pool.connection())
        vectors = await Vectors.register(conn, embedder)
        library = await stack.enter_async_context(open_library(pool, url, vectors))
        yield Shelves(pool, conn, backend, vectors, library)
