"""The one place that wires Remembot together."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import psycopg
from aiohttp import web

from remembot.agent.answering import Answerer
from remembot.agent.attachments import AttachmentReader
from remembot.agent.budget import Budget
from remembot.agent.graph import Agent
from remembot.agent.loading import MemoryLoader
from remembot.agent.retrieval import Retriever
from remembot.agent.saving import TurnSaver
from remembot.commands import administering, conversation, inspecting
from remembot.commands.browsing import BrowseCommands
from remembot.commands.forgetting import ForgetCommands
from remembot.commands.learning import DocumentCommands
from remembot.commands.linking import LinkCommands
from remembot.commands.owning import OwnerCommands
from remembot.commands.privacy import PrivacyCommands
from remembot.commands.registry import Commands
from remembot.commands.remembering import RememberCommands
from remembot.commands.usage import UsageCommands
from remembot.contract import Adapter
from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from remembot.db.pool import Pool, open_pool
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.ingest import Ingester
from remembot.knowledge.library import Library, open_library
from remembot.knowledge.reading import open_reader
from remembot.knowledge.refreshing import Refresher
from remembot.knowledge.web.fetching import Network
from remembot.memory.checkpoints import GuardedSaver
from remembot.memory.consolidation import Consolidator
from remembot.models.chat import Models, open_models
from remembot.models.embedder import Embedder, open_embedder
from remembot.models.errors import EmbedderError
from remembot.monitor import Monitor
from remembot.privacy.access import Access
from remembot.processes import Registration
from remembot.search.vectors import Vectors
from remembot.settings import Settings
from remembot.usage.limits import Limits
from remembot.usage.meter import FLUSH_SECONDS, Meter
from remembot.work.admission import Admission
from remembot.work.background import Background
from remembot.work.intake import StoringIntake
from remembot.work.outbox import Outbox
from remembot.work.queue import BACKGROUND, RESPOND, Queue
from remembot.work.responder import Responder
from remembot.work.scheduler import run_scheduler
from remembot_adapters.web.health import health_routes
from remembot_adapters.web.server import open_server

_CONNECTIONS = 10
_TURNS_AT_ONCE = 256
_BACKGROUND_JOBS_AT_ONCE = 3
_GRACE_SECONDS = 5
_TIDY_SECONDS = 300


@dataclass(frozen=True)
class Installation:
    """What is open while any command runs. Only this module and the command line see it whole."""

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


async def serve(
    installation: Installation, adapters: Sequence[Adapter], access: Access, *, http: bool = True
) -> None:
    """Runs adapters, workers and scheduler until cancelled, until one fails, or until an adapter's input ends."""
    settings, pool, vectors = installation.settings, installation.pool, installation.vectors
    queue = Queue(pool)
    definitions = [
        *RememberCommands(vectors).definitions,
        *BrowseCommands(vectors).definitions,
        *ForgetCommands(vectors).definitions,
        *conversation.DEFINITIONS,
        *DocumentCommands(installation.ingester).definitions,
        *inspecting.DEFINITIONS,
        *PrivacyCommands(settings).definitions,
        *LinkCommands(Outbox(queue)).definitions,
        *UsageCommands(installation.limits, access).definitions,
        *administering.DEFINITIONS,
        *OwnerCommands(access).definitions,
    ]
    commands = Commands(pool, access, definitions)
    agent = _agent(installation, commands)
    background = Background(
        pool,
        queue,
        vectors,
        installation.library,
        installation.refresher,
        installation.consolidator,
        settings.consolidate_idle,
        settings.transcript_days,
    )
    parts = [
        _watch_embedder(installation.embedder),
        queue.work([BACKGROUND], background.handlers, concurrency=_BACKGROUND_JOBS_AT_ONCE, grace_seconds=0),
        run_scheduler(
            pool,
            {
                background.enqueue_due: settings.consolidate_every,
                background.enqueue_tidying: _TIDY_SECONDS,
                installation.meter.flush: FLUSH_SECONDS,
            },
        ),
    ]
    for adapter in adapters:
        handlers = {RESPOND: Responder(pool, agent, commands, adapter.sender).respond}
        parts.append(
            queue.work([adapter.lane], handlers, concurrency=_TURNS_AT_ONCE, grace_seconds=_GRACE_SECONDS)
        )
        parts.append(
            adapter.listen(
                StoringIntake(
                    pool, queue, Admission(access, installation.limits, commands), commands, adapter.lane
                )
            )
        )
    async with AsyncExitStack() as stack:
        if http:
            monitor = Monitor(pool)
            site = _site(installation, access, monitor)
            address = await stack.enter_async_context(
                open_server(site, settings.http_host, settings.http_port)
            )
            parts.append(monitor.run(Registration(["gateway", "worker", "scheduler"], address)))
        await _run_together(parts)


def _site(installation: Installation, access: Access, monitor: Monitor) -> web.Application:
    """Everything served over HTTP. Mount a sub-application here, with `site.add_subapp`."""
    site = web.Application()
    site.add_routes(health_routes(monitor))
    return site


async def _run_together(parts: Sequence[Coroutine[None, None, None]]) -> None:
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        # With the database gone a worker cannot hand its jobs back. They are rescued at the next start.
        await asyncio.wait(tasks, timeout=2 * _GRACE_SECONDS)


def _agent(installation: Installation, commands: Commands) -> Agent:
    pool, vectors, library, budget = (
        installation.pool,
        installation.vectors,
        installation.library,
        installation.budget,
    )
    attachments = AttachmentReader(installation.ingester, can_see=installation.models.vision is not None)
    return Agent(
        MemoryLoader(pool, vectors, installation.limits, budget),
        Retriever(pool, library, attachments, budget),
        Answerer(pool, vectors, library, installation.models, budget),
        TurnSaver(pool, vectors, commands.propose, budget),
        GuardedSaver(pool),
        installation.meter,
    )


async def _watch_embedder(embedder: Embedder) -> None:
    """A misspelt embedder stops the bot. One that is merely unavailable leaves search to keywords for now."""
    with suppress(EmbedderError):
        await embedder.ready()
    await asyncio.Event().wait()
