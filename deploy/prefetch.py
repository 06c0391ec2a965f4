"""Downloads PostgreSQL's programs and the local models into the cache folder, which can then be read-only."""

import asyncio

from remembot.db.embedded import postgres_bin
from remembot.models.embedder import open_embedder
from remembot.models.speech.transcriber import open_transcriber
from remembot_adapters.app.platforms import load_settings


async def prefetch() -> None:
    await postgres_bin()
    settings = load_settings()
    async with open_embedder(settings) as embedder:
        await embedder.ready()
    async with open_transcriber(settings) as transcriber:
        if transcriber and transcriber.is_local:
            await transcriber.check()


asyncio.run(prefetch())
