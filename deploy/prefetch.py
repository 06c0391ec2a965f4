"""Downloads PostgreSQL's programs and the embedder into the cache folder, which can then be read-only."""

import asyncio

from remembot.db.embedded import postgres_bin
from remembot.models.embedder import open_embedder
from remembot.settings import load_settings


async def prefetch() -> None:
    await postgres_bin()
    async with open_embedder(load_settings()) as embedder:
        await embedder.ready()


asyncio.run(prefetch())
