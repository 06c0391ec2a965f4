"""Opens what every command needs: the database, the models and the library."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import psycopg

from remembot.agent.budget import Budget
from remembot.base.settings import Settings
from remembot.base.zones import machine_zone
from remembot.db.backup.lock import yielding_to_restore
from remembot.db.backup.schedule import BackupPlan, ScheduledBackups
from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from remembot.db.pool import Pool, open_pool
from remembot.erase.restore import erase_again
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.library import Library, open_library
from remembot.knowledge.reading import open_reader
from remembot.knowledge.sources.ingester import Ingester
from remembot.knowledge.sources.refresher import Refresher
from remembot.knowledge.sources.schedule import SyncSchedule
from remembot.knowledge.sources.web.fetcher import Network
from remembot.memory.consolidation import Consolidator
from remembot.models.chat import Models, open_models, reply_tokens
from remembot.models.embedder import Embedder, open_embedder
from remembot.models.speech.transcriber import Transcriber, open_transcriber
from remembot.people.limits import Limits
from remembot.people.meter import Meter
from remembot.search.vectors import Vectors
from remembot.service.operator.global_library import GlobalLibrary
from remembot.service.watch.status import StatusReader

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
    transcriber: Transcriber | None

    @property
    def budget(self) -> Budget:
        context = self.settings.context_tokens
        return Budget.within(context - reply_tokens(context)) if self.models.answering else Budget()

    @property
    def limits(self) -> Limits:
        return Limits.of(self.settings, self.meter)

    @property
    def status(self) -> StatusReader:
        return StatusReader(self.limits, BackupPlan.of(self.settings))

    @property
    def backups(self) -> ScheduledBackups | None:
        plan = BackupPlan.of(self.settings)
        return ScheduledBackups(plan, self.pool, self.settings.postgres_bin) if plan else None

    @property
    def global_library(self) -> GlobalLibrary:
        return GlobalLibrary(self.pool, self.vectors, self.library, self.ingester, self.settings.data_dir)

    @property
    def consolidator(self) -> Consolidator | None:
        model = self.models.background
        return Consolidator(self.pool, model, self.vectors) if model else None

    @property
    def refresher(self) -> Refresher | None:
        hours = self.settings.refresh_hours
        return Refresher(self.pool, self.ingester, timedelta(hours=hours)) if hours else None

    @property
    def sync_schedule(self) -> SyncSchedule:
        hours = self.settings.refresh_hours
        return SyncSchedule(self.pool, self.global_library.syncer, timedelta(hours=hours) if hours else None)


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
        pool = await stack.enter_async_context(
            open_pool(url, _CONNECTIONS, settings.timezone or machine_zone())
        )
        async with pool.connection() as conn:
            await erase_again(conn)
            vectors = await Vectors.register(conn, embedder)
        meter = Meter()
        stack.push_async_callback(_store_counts, pool, meter)
        models = await stack.enter_async_context(open_models(settings, meter.count_tokens, pool))
        library = await stack.enter_async_context(open_library(pool, url, vectors))
        reader = await stack.enter_async_context(open_reader(ocr_languages=settings.ocr_languages))
        network = Network() if settings.rate_limits else Network(pause_seconds=0)
        ingester = Ingester(pool, library, reader, read_options(settings), network)
        transcriber = await stack.enter_async_context(open_transcriber(settings))
        yield Installation(settings, pool, embedder, vectors, models, library, ingester, meter, transcriber)


async def _store_counts(pool: Pool, meter: Meter) -> None:
    with suppress(psycopg.OperationalError):
        async with pool.connection(timeout=1) as conn:
            await meter.flush(conn)
