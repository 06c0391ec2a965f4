"""The one place that wires Remembot together."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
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
from remembot.contract import Adapter, SharedAdapter
from remembot.db.backup_lock import yielding_to_restore
from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from remembot.db.pool import Pool, open_pool
from remembot.health import Pulse
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.ingest import Ingester
from remembot.knowledge.library import Library, open_library
from remembot.knowledge.reading import open_reader
from remembot.knowledge.refreshing import Refresher
from remembot.knowledge.web.fetching import Network
from remembot.memory.checkpoints import GuardedSaver
from remembot.memory.consolidation import Consolidator
from remembot.metrics import counting_errors
from remembot.models.chat import Models, open_models
from remembot.models.embedder import Embedder, open_embedder
from remembot.models.errors import EmbedderError
from remembot.monitor import Monitor
from remembot.operating.erasing import Eraser
from remembot.operating.failures import Failures
from remembot.operating.figures import Figures
from remembot.operating.global_library import GlobalLibrary
from remembot.operating.permissions import Permissions
from remembot.operating.sign_in import Sessions
from remembot.peers import DatabasePeers, tidy_paces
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
from remembot.work.queue import BACKGROUND, RESPOND, Handler, Queue
from remembot.work.responder import Responder
from remembot.work.scheduler import Tick, run_scheduler
from remembot.work.watching import WorkerWatch, watched_tick
from remembot_adapters.roles import GATEWAY, ROLES, SCHEDULER, WORKER
from remembot_adapters.together import Part, run_together
from remembot_adapters.web.console.guard import Guard
from remembot_adapters.web.console.jobs import job_routes
from remembot_adapters.web.console.knowledge import KnowledgePages
from remembot_adapters.web.console.overview import overview_routes
from remembot_adapters.web.console.people import PeoplePages
from remembot_adapters.web.console.site import mount_console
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


async def serve(
    installation: Installation,
    adapters: Sequence[Adapter],
    access: Access,
    *,
    roles: Collection[str] = ROLES,
    routes: Sequence[web.RouteDef] = (),
    http: bool = True,
) -> None:
    """Plays these roles until cancelled, until a part fails, or until an adapter's input ends."""
    settings, pool = installation.settings, installation.pool
    queue, monitor = Queue(pool), Monitor(pool)
    commands = _commands(installation, queue, access)
    background = _background(installation, queue)
    for adapter in adapters:
        if isinstance(adapter, SharedAdapter):
            adapter.join(DatabasePeers(pool, adapter.lane))
            monitor.pulses |= adapter.pulses if GATEWAY in roles else {}
    async with AsyncExitStack() as stack:
        parts: list[Part] = []
        if http:
            stack.enter_context(counting_errors())
            site = _site(installation, access, queue, monitor)
            site.add_routes(routes if GATEWAY in roles else ())
            address = await stack.enter_async_context(
                open_server(site, settings.http_host, settings.http_port)
            )
            parts.append(monitor.run(Registration(roles, address)))
        ticks: dict[Tick, float] = {installation.meter.flush: FLUSH_SECONDS}
        if SCHEDULER in roles:
            monitor.pulses["scheduler"] = pulse = Pulse()
            ticks |= {
                watched_tick(
                    background.enqueue_due, settings.consolidate_every, pulse
                ): settings.consolidate_every,
                background.enqueue_tidying: _TIDY_SECONDS,
                tidy_paces: _TIDY_SECONDS,
            }
        parts += [run_scheduler(pool, ticks), _watch_embedder(installation.embedder)]
        if WORKER in roles:
            agent = _agent(installation, commands)
            parts.append(
                _worker(queue, monitor, BACKGROUND, background.handlers, _BACKGROUND_JOBS_AT_ONCE, 0)
            )
            for adapter in adapters:
                handlers = {RESPOND: Responder(pool, agent, commands, adapter.sender).respond}
                parts.append(_worker(queue, monitor, adapter.lane, handlers, _TURNS_AT_ONCE, _GRACE_SECONDS))
        if GATEWAY in roles:
            admission = Admission(access, installation.limits, commands)
            for adapter in adapters:
                parts.append(adapter.listen(StoringIntake(pool, queue, admission, commands, adapter.lane)))
        # With the database gone a worker cannot hand its jobs back. Another rescues them.
        await run_together(parts, 2 * _GRACE_SECONDS)


def _commands(installation: Installation, queue: Queue, access: Access) -> Commands:
    settings, vectors = installation.settings, installation.vectors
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
    return Commands(installation.pool, access, definitions)


def _background(installation: Installation, queue: Queue) -> Background:
    return Background(
        installation.pool,
        queue,
        installation.vectors,
        installation.library,
        installation.refresher,
        installation.consolidator,
        installation.settings.consolidate_idle,
        installation.settings.transcript_days,
    )


def _worker(
    queue: Queue,
    monitor: Monitor,
    lane: str,
    handlers: Mapping[str, Handler],
    at_once: int,
    grace_seconds: float,
) -> Part:
    watch = WorkerWatch(lane, at_once)
    monitor.pulses[f"{lane} worker"] = watch.pulse
    monitor.checks.append(watch.check)
    return queue.work([lane], watch.watched(handlers), concurrency=at_once, grace_seconds=grace_seconds)


def _site(installation: Installation, access: Access, queue: Queue, monitor: Monitor) -> web.Application:
    settings, pool = installation.settings, installation.pool
    site = web.Application()
    site.add_routes(health_routes(monitor, pool))
    failures = Failures(pool, queue)
    pages = [
        *overview_routes(Figures(pool), failures),
        *KnowledgePages(installation.global_library).routes,
        *PeoplePages(Permissions(pool, access, installation.limits), Eraser(pool)).routes,
        *job_routes(failures),
    ]
    mount_console(site, Guard(Sessions(pool), settings.http_host, settings.console_url), pages)
    return site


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
