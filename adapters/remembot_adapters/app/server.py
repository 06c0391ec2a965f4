"""Wires adapters, commands, the graph and the workers together, and runs them."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

from remembot.agent.answer import Answerer
from remembot.agent.attachments import AttachmentReader
from remembot.agent.graph import Agent
from remembot.agent.load_memory import MemoryLoader
from remembot.agent.retrieve import Retriever
from remembot.agent.save_memory import TurnSaver
from remembot.base.contract import Adapter, SharedAdapter
from remembot.base.health import Pulse
from remembot.base.metrics import counting_errors
from remembot.commands.definition import Services
from remembot.commands.registry import Commands
from remembot.jobs.dispatcher import JobHandler
from remembot.jobs.queue import BACKGROUND, RESPOND, Queue
from remembot.jobs.scheduler import Tick, run_scheduler
from remembot.jobs.watch import WorkerWatch, watched_tick
from remembot.memory.checkpoints import GuardedSaver
from remembot.models.embedder import Embedder
from remembot.models.errors import EmbedderError
from remembot.outside.reach import Outside, mcp_servers
from remembot.people.access import Access
from remembot.people.meter import FLUSH_SECONDS
from remembot.reminders.ringing import keep_ringing
from remembot.service import background
from remembot.service.admission import Admission
from remembot.service.history import backfill
from remembot.service.intake import StoringIntake
from remembot.service.listener import Listener
from remembot.service.monitor import Monitor
from remembot.service.peers import DatabasePeers
from remembot.service.processes import Registration
from remembot.service.responder import Responder
from remembot.service.watch import alerts
from remembot.service.watch.lookout import Lookout
from remembot_adapters.app.installation import Installation
from remembot_adapters.app.roles import GATEWAY, ROLES, SCHEDULER, WORKER
from remembot_adapters.shared.together import Part, run_together

_TURNS_AT_ONCE = 256
_GRACE_SECONDS = 5

Http = Callable[[Installation, Access, Queue, Monitor, Sequence[Adapter]], AbstractAsyncContextManager[str]]
"""Serves health, the console and the routes of these adapters, and gives its address."""


async def serve(
    installation: Installation,
    adapters: Sequence[Adapter],
    access: Access,
    *,
    roles: Collection[str] = ROLES,
    http: Http | None = None,
) -> None:
    """Plays these roles until cancelled, until a part fails, or until an adapter's input ends."""
    settings, pool = installation.settings, installation.pool
    servers = mcp_servers(settings) if WORKER in roles else []
    outside = Outside(settings, pool, access, installation.ingester, servers)
    lookout = Lookout(
        pool,
        installation.models,
        installation.embedder,
        installation.transcriber,
        installation.limits,
        outside,
    )
    queue, monitor = Queue(pool), Monitor(pool, lookout.report)
    commands = Commands(
        pool,
        Services(
            settings,
            pool,
            installation.models,
            access,
            installation.limits,
            installation.vectors,
            installation.library,
            installation.ingester,
            outside,
        ),
        backfill.DEFINITION,
    )
    jobs = background.background_jobs(
        settings,
        pool,
        installation.vectors,
        installation.library,
        installation.refresher,
        installation.sync_schedule,
        installation.consolidator,
        installation.limits,
        installation.backups,
    )
    for adapter in adapters:
        if isinstance(adapter, SharedAdapter):
            adapter.join(DatabasePeers(pool, adapter.lane))
            monitor.pulses |= adapter.pulses if GATEWAY in roles else {}
    async with AsyncExitStack() as stack:
        parts: list[Part] = []
        if http:
            stack.enter_context(counting_errors())
            listening = adapters if GATEWAY in roles else ()
            address = await stack.enter_async_context(http(installation, access, queue, monitor, listening))
            parts.append(monitor.run(Registration(roles, address)))
        ticks: dict[Tick, float] = {installation.meter.flush: FLUSH_SECONDS}
        if SCHEDULER in roles:
            monitor.pulses["scheduler"] = pulse = Pulse()
            due, watched = background.ticks(jobs, queue), settings.consolidate_every
            due[watched] = watched_tick(due[watched], watched, pulse)
            ticks |= {tick: seconds for seconds, tick in due.items()}
            parts.append(keep_ringing(pool))
            if http:
                ticks[alerts.Alerts(installation.status, access).review] = alerts.REVIEW_SECONDS
        parts += [run_scheduler(pool, ticks), _watch_embedder(installation.embedder)]
        if WORKER in roles:
            agent = _agent(installation, commands)
            parts += [server.run() for server in servers]
            parts += [_warm_up(installation), *([lookout.run()] if http else [])]
            parts.append(
                _worker(queue, monitor, BACKGROUND, background.handlers(jobs), settings.background_jobs, 0)
            )
            for adapter in adapters:
                listener = Listener(
                    pool, adapter.sender, installation.transcriber, installation.limits, installation.meter
                )
                handlers = {
                    RESPOND: Responder(
                        pool, agent, commands, adapter.sender, listener, lookout.replies
                    ).respond
                }
                parts.append(_worker(queue, monitor, adapter.lane, handlers, _TURNS_AT_ONCE, _GRACE_SECONDS))
        if GATEWAY in roles:
            admission = Admission(access, installation.limits, commands)
            for adapter in adapters:
                parts.append(adapter.listen(StoringIntake(pool, admission, commands, adapter.lane)))
        # With the database gone a worker cannot hand its jobs back. Another rescues them.
        await run_together(parts, 2 * _GRACE_SECONDS)


def _worker(
    queue: Queue,
    monitor: Monitor,
    lane: str,
    handlers: Mapping[str, JobHandler],
    at_once: int,
    grace_seconds: float,
) -> Part:
    watch = WorkerWatch(lane, at_once)
    monitor.pulses[f"{lane} worker"] = watch.pulse
    monitor.checks.append(watch.check)
    return queue.work([lane], watch.watched(handlers), concurrency=at_once, grace_seconds=grace_seconds)


def _agent(installation: Installation, commands: Commands) -> Agent:
    pool, vectors, library = installation.pool, installation.vectors, installation.library
    budget = installation.budget
    attachments = AttachmentReader(
        pool, installation.ingester, can_see=installation.models.vision is not None
    )
    return Agent(
        MemoryLoader(pool, vectors, installation.limits, budget),
        Retriever(
            pool,
            vectors,
            library,
            attachments,
            commands.services.outside,
            budget,
            has_model=installation.models.answering is not None,
        ),
        Answerer(pool, vectors, library, installation.models, budget, installation.settings.timezone),
        TurnSaver(pool, vectors, commands, budget),
        GuardedSaver(pool),
        installation.meter,
    )


async def _warm_up(installation: Installation) -> None:
    """Loads the model's client while messages are already being taken in."""
    if model := installation.models.answering:
        await model.prompt_tokens()
    if installation.transcriber:
        await installation.transcriber.warm_up()
    await asyncio.Event().wait()


async def _watch_embedder(embedder: Embedder) -> None:
    """A misspelt embedder stops the bot. One that is merely unavailable leaves search to keywords for now."""
    with suppress(EmbedderError):
        await embedder.ready()
    await asyncio.Event().wait()
