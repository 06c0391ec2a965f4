"""Opens what every command needs: the database, the models and the library."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import psycopg

from remembot.agent.budget import Budget
from remembot.db.backup_lock import yielding_to_restore
from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from remembot.db.pool import Pool, open_pool
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.ingest import Ingester
from remembot.knowledge.library import Library, open_library
from remembot.knowledge.reading import open_reader
from remembot.knowledge.refreshing import Refresher
from remembot.knowledge.web.fetching import Network
from remembot.memory.consolidation import Consolidator
from remembot.models.chat import Models, open_models
from remembot.models.embedder import Embedder, open_embedder
from remembot.operating.global_library import GlobalLibrary
from remembot.search.vectors import Vectors
from remembot.settings import Settings
from remembot.usage.limits import Limits
from remembot.usage.meter import Meter

_CONNECTIONS = 10


@dataclass(frozen=True)
class Installation:
    """What is open while any command runs. Only the wiring and the command line see it whole."""

    settings: Settings
    pool: Pool
    embedder: Embedder
    vectors: Vectors
    models: Models
    library: Library
    ingester: Ingester
    meter: Meter

    @property
    def budget(self) -> Budget:
        model = self.models.answering
        return Budget.within(self.settings.context_tokens - model.reply_tokens) if model else Budget()

    @property
    def limits(self) -> Limits:
        settings = self.settings
        return Limits(
            self.meter,
            enforced=settings.rate_limits,
            per_minute=settings.messages_per_minute,
            per_person=settings.daily_tokens_per_person,
            total=settings.daily_tokens,
        )

    @property
    def global_library(self) -> GlobalLibrary:
        return GlobalLibrary(self.pool, self.vectors, self.library, self.ingester)

    @property
    def consolidator(self) -> Consolidator | None:
        model = self.models.background
        return Consolidator(self.pool, model, self.vectors) if model else None

    @property
    def refresher(self) -> Refresher | None:
        hours = self.settings.refresh_hours
        return Refresher(self.pool, self.ingester, timedelta(hours=hours)) if hours else None


def read_options(settings: Settings) -> ReadOptions:
    return ReadOptions(chunk_size=settings.chunk_size, chunk_overlap=settings.chunk_overlap)


@asynccontextmanager
async def open_installation(settings: Settings) -> AsyncIterator[Installation]:
    async with AsyncExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            url = await stack.enter_async_context(embedded_database(settings.data_dir, settings.postgres_bin))
        await stack.enter_async_context(yielding_to_restore(url))
        embedder = await stack.enter_async_context(open_embedder(settings))
        await migrate(url)
        pool = await stack.enter_async_context(open_pool(url, _CONNECTIONS))
        async with pool.connection() as conn:
            vectors = await Vectors.register(conn, embedder)
        meter = Meter()
        stack.push_async_callback(_store_counts, pool, meter)
        models = await stack.enter_async_context(open_models(settings, meter.count_tokens))
        library = await stack.enter_async_context(open_library(pool, url, vectors))
        reader = await stack.enter_async_context(open_reader())
        network = Network() if settings.rate_limits else Network(pause_seconds=0)
        ingester = Ingester(pool, library, reader, read_options(settings), network)
        yield Installation(settings, pool, embedder, vectors, models, library, ingester, meter)


async def _store_counts(pool: Pool, meter: Meter) -> None:
    with suppress(psycopg.OperationalError):
        async with pool.connection(timeout=1) as conn:
            await meter.flush(conn)
