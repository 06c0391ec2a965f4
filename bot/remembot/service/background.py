"""The background jobs. Each is one entry in `background_jobs`: its stored name, when it is due, and what it does."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.commands import digest, offer
from remembot.commands.confirmations import drop_expired
from remembot.db.backup.schedule import ScheduledBackups
from remembot.db.pool import Connection, Pool
from remembot.erase.departure import drop_files_before_new, expire_transcripts
from remembot.erase.places import erase_long_left
from remembot.jobs.claims import Claim
from remembot.jobs.dispatcher import JobHandler
from remembot.jobs.queue import Queue
from remembot.jobs.scheduler import Lulls, Tick
from remembot.knowledge.documents import drop_abandoned
from remembot.knowledge.library import Library
from remembot.knowledge.sources.refresher import Refresher
from remembot.knowledge.sources.schedule import SyncSchedule
from remembot.memory.consolidation import Consolidator
from remembot.memory.decay import enforce_caps, fade
from remembot.memory.reconciler import people_due
from remembot.models.errors import EmbedderError
from remembot.outside.approvals import drop_lapsed
from remembot.people.access import forget_strangers
from remembot.people.limits import Limits
from remembot.people.meter import tidy_usage
from remembot.reminders import records as reminders
from remembot.search.backfill import backfill, vectors_missing
from remembot.search.vectors import Vectors
from remembot.service.operator.sign_in import drop_ended_sessions
from remembot.service.peers import tidy_paces
from remembot.service.watch import failed_turns
from remembot.transcript.segments import due_chats

log = logging.getLogger(__name__)

_TIDY_SECONDS = 300
_ONCE = [0]


@dataclass(frozen=True)
class Job:
    name: str
    """Queued jobs carry it, so it never changes."""
    every: float
    """Seconds between calls of `due`."""
    due: Callable[[Connection], Awaitable[Iterable[int]]]
    run: Callable[[int], Awaitable[object]]
    """Takes one of the ids that were due. It must be safe to run twice."""


def background_jobs(
    settings: Settings,
    pool: Pool,
    vectors: Vectors,
    library: Library,
    refresher: Refresher | None,
    sources: SyncSchedule,
    consolidator: Consolidator | None,
    limits: Limits,
    backups: ScheduledBackups | None,
) -> list[Job]:
    async def may_think(conn: Connection) -> bool:
        return consolidator is not None and not await limits.exhausted(conn)

    async def chats(conn: Connection) -> list[int]:
        return await due_chats(conn, settings.consolidate_idle) if await may_think(conn) else []

    async def people(conn: Connection) -> list[int]:
        return await people_due(conn) if await may_think(conn) else []

    async def unembedded(conn: Connection) -> list[int]:
        return _ONCE * (await vectors_missing(conn, vectors) or await library.vectors_missing(conn))

    async def stale_pages(conn: Connection) -> list[int]:
        return _ONCE if refresher and await refresher.is_due(conn) else []

    async def stale_sources(conn: Connection) -> list[int]:
        return _ONCE * await sources.is_due(conn)

    async def always(_: Connection) -> list[int]:
        return _ONCE

    async def if_scheduled(_: Connection) -> list[int]:
        return _ONCE if backups else []

    tick = settings.consolidate_every
    return [
        Job("embed", tick, unembedded, lambda _: _embed(pool, vectors, library)),
        Job("refresh", tick, stale_pages, (lambda _: refresher.refresh()) if refresher else _nothing),
        Job("sync", tick, stale_sources, lambda _: sources.sync()),
        Job("consolidate", tick, chats, consolidator.consolidate if consolidator else _nothing),
        Job("reconcile", tick, people, consolidator.reconciler.reconcile if consolidator else _nothing),
        Job("offer", tick, offer.people_to_ask, partial(offer.ask, pool)),
        Job("digest", tick, digest.chats_due, partial(digest.start, pool)),
        Job("tidy", _TIDY_SECONDS, always, lambda _: _tidy(pool, settings.transcript_days)),
        Job(
            "backup",
            backups.plan.check_seconds if backups else _TIDY_SECONDS,
            if_scheduled,
            (lambda _: _back_up(backups)) if backups else _nothing,
        ),
    ]


async def _nothing(_: int) -> None:
    """For a job that another process queued, with settings that this one lacks."""


async def _embed(pool: Pool, vectors: Vectors, library: Library) -> None:
    try:
        async for count in backfill(pool, vectors):
            log.debug("Embedded %d texts", count)
        await library.backfill()
    except EmbedderError:
        log.debug("Embedding waits for the next tick")


async def _back_up(backups: ScheduledBackups) -> None:
    try:
        await backups.keep_up()
    except SetupError as error:
        log.error("No backup was made: %s", error)


async def _tidy(pool: Pool, transcript_days: float | None) -> None:
    async with pool.connection() as conn:
        for chore in (
            drop_expired,
            drop_lapsed,
            forget_strangers,
            tidy_usage,
            tidy_paces,
            drop_abandoned,
            drop_files_before_new,
            erase_long_left,
            fade,
            reminders.drop_idle,
            reminders.follow_zones,  # for a change of REMEMBOT_TIMEZONE
            enforce_caps,
            failed_turns.drop_old,
            drop_ended_sessions,
        ):
            await chore(conn)
        if transcript_days:
            await expire_transcripts(conn, transcript_days)


def handlers(jobs: Sequence[Job]) -> dict[str, JobHandler]:
    lulls = Lulls()

    async def in_a_lull(job: Job, id: int, _claim: Claim) -> None:
        await lulls.wait()
        await job.run(id)

    return {job.name: partial(in_a_lull, job) for job in jobs}


def ticks(jobs: Sequence[Job], queue: Queue) -> dict[float, Tick]:
    """One for each interval."""

    async def enqueue_due(every: float, conn: Connection) -> None:
        for job in jobs:
            if job.every == every:
                await queue.enqueue_once(conn, job.name, await job.due(conn))

    return {job.every: partial(enqueue_due, job.every) for job in jobs}
