"""Wires adapters, commands, the graph and the workers together, and runs them."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack, suppress

from aiohttp import web

from remembot.agent.answering import Answerer
from remembot.agent.attachments import AttachmentReader
from remembot.agent.graph import Agent
from remembot.agent.loading import MemoryLoader
from remembot.agent.retrieval import Retriever
from remembot.agent.saving import TurnSaver
from remembot.commands import administering, conversation, inspecting, linking
from remembot.commands.browsing import BrowseCommands
from remembot.commands.forgetting import ForgetCommands
from remembot.commands.learning import DocumentCommands
from remembot.commands.owning import OwnerCommands
from remembot.commands.privacy import PrivacyCommands
from remembot.commands.registry import Commands
from remembot.commands.remembering import RememberCommands
from remembot.commands.usage import UsageCommands
from remembot.contract import Adapter, SharedAdapter
from remembot.health import Pulse
from remembot.memory.checkpoints import GuardedSaver
from remembot.metrics import counting_errors
from remembot.models.embedder import Embedder
from remembot.models.errors import EmbedderError
from remembot.monitor import Monitor
from remembot.peers import DatabasePeers, tidy_paces
from remembot.privacy.access import Access
from remembot.processes import Registration
from remembot.usage.meter import FLUSH_SECONDS
from remembot.work.admission import Admission
from remembot.work.background import Background
from remembot.work.dispatch import Handler
from remembot.work.intake import StoringIntake
from remembot.work.queue import BACKGROUND, RESPOND, Queue
from remembot.work.responder import Responder
from remembot.work.scheduler import Tick, run_scheduler
from remembot.work.watching import WorkerWatch, watched_tick
from remembot_adapters.installation import Installation
from remembot_adapters.roles import GATEWAY, ROLES, SCHEDULER, WORKER
from remembot_adapters.together import Part, run_together
from remembot_adapters.web.server import open_server
from remembot_adapters.web.site import build_site

_TURNS_AT_ONCE = 256
_GRACE_SECONDS = 5
_TIDY_SECONDS = 300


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
    commands = _commands(installation, access)
    background = _background(installation, queue)
    for adapter in adapters:
        if isinstance(adapter, SharedAdapter):
            adapter.join(DatabasePeers(pool, adapter.lane))
            monitor.pulses |= adapter.pulses if GATEWAY in roles else {}
    async with AsyncExitStack() as stack:
        parts: list[Part] = []
        if http:
            stack.enter_context(counting_errors())
            site = build_site(installation, access, queue, monitor)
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
            parts.append(_warm_up(installation))
            parts.append(
                _worker(queue, monitor, BACKGROUND, background.handlers, settings.background_jobs, 0)
            )
            for adapter in adapters:
                handlers = {RESPOND: Responder(pool, agent, commands, adapter.sender).respond}
                parts.append(_worker(queue, monitor, adapter.lane, handlers, _TURNS_AT_ONCE, _GRACE_SECONDS))
        if GATEWAY in roles:
            admission = Admission(access, installation.limits, commands)
            for adapter in adapters:
                parts.append(adapter.listen(StoringIntake(pool, admission, commands, adapter.lane)))
        # With the database gone a worker cannot hand its jobs back. Another rescues them.
        await run_together(parts, 2 * _GRACE_SECONDS)


def _commands(installation: Installation, access: Access) -> Commands:
    settings, vectors = installation.settings, installation.vectors
    definitions = [
        *RememberCommands(vectors).definitions,
        *BrowseCommands(vectors).definitions,
        *ForgetCommands(vectors).definitions,
        *conversation.DEFINITIONS,
        *DocumentCommands(installation.ingester).definitions,
        *inspecting.DEFINITIONS,
        *PrivacyCommands(settings).definitions,
        *linking.DEFINITIONS,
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
        installation.limits,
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
        Retriever(pool, vectors, library, attachments, budget),
        Answerer(pool, vectors, library, installation.models, budget),
        TurnSaver(pool, vectors, commands.propose, budget),
        GuardedSaver(pool),
        installation.meter,
    )


async def _warm_up(installation: Installation) -> None:
    """Loads the model's client while messages are already being taken in."""
    if model := installation.models.answering:
        await model.prepare()
    await asyncio.Event().wait()


async def _watch_embedder(embedder: Embedder) -> None:
    """A misspelt embedder stops the bot. One that is merely unavailable leaves search to keywords for now."""
    with suppress(EmbedderError):
        await embedder.ready()
    await asyncio.Event().wait()
