"""The background jobs, and how to tell that one is due."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from remembot.commands.confirmations import drop_expired
from remembot.db.pool import Connection, Pool
from remembot.knowledge.documents import drop_abandoned
from remembot.knowledge.library import Library
from remembot.knowledge.refreshing import Refresher
from remembot.memory.consolidation import Consolidator
from remembot.memory.fading import enforce_caps, fade
from remembot.memory.reconciling import people_due
from remembot.memory.retention import expire_transcripts
from remembot.models.errors import EmbedderError
from remembot.privacy.access import forget_strangers
from remembot.search.backfill import backfill, vectors_missing
from remembot.search.vectors import Vectors
from remembot.transcript.segments import due_chats
from remembot.usage.limits import Limits
from remembot.usage.meter import tidy_usage
from remembot.work.claims import Claim
from remembot.work.dispatch import Handler
from remembot.work.lulls import Lulls
from remembot.work.queue import Queue

log = logging.getLogger(__name__)


class Background:
    def __init__(
        self,
        pool: Pool,
        queue: Queue,
        vectors: Vectors,
        library: Library,
        refresher: Refresher | None,
        consolidator: Consolidator | None,
        limits: Limits,
        idle_seconds: float,
        transcript_days: float | None = None,
    ) -> None:
        self._pool = pool
        self._queue = queue
        self._vectors = vectors
        self._library = library
        self._refresher = refresher
        self._consolidator = consolidator
        self._limits = limits
        self._idle_seconds = idle_seconds
        self._transcript_days = transcript_days
        self._lulls = Lulls()

    @property
    def handlers(self) -> dict[str, Handler]:
        jobs: dict[str, Callable[[int], Awaitable[None]]] = {
            "consolidate": self._consolidate,
            "reconcile": self._reconcile,
            "embed": self._embed,
            "refresh": self._refresh,
            "tidy": self._tidy,
        }
        return {name: partial(self._in_a_lull, job) for name, job in jobs.items()}

    async def _in_a_lull(self, job: Callable[[int], Awaitable[None]], id: int, _claim: Claim) -> None:
        await self._lulls.wait()
        await job(id)

    async def enqueue_due(self, conn: Connection) -> None:
        if await vectors_missing(conn, self._vectors) or await self._library.vectors_missing(conn):
            await self._queue.enqueue_once(conn, "embed")
        if self._refresher and await self._refresher.is_due(conn):
            await self._queue.enqueue_once(conn, "refresh")
        if self._consolidator and not await self._limits.exhausted(conn):
            await self._queue.enqueue_once(conn, "consolidate", await due_chats(conn, self._idle_seconds))
            await self._queue.enqueue_once(conn, "reconcile", await people_due(conn))

    async def enqueue_tidying(self, conn: Connection) -> None:
        await self._queue.enqueue_once(conn, "tidy")

    async def _consolidate(self, chat_id: int) -> None:
        if self._consolidator:
            await self._consolidator.consolidate(chat_id)

    async def _reconcile(self, person_id: int) -> None:
        if self._consolidator:
            await self._consolidator.reconciler.reconcile(person_id)

    async def _embed(self, _id: int) -> None:
        try:
            async for count in backfill(self._pool, self._vectors):
                log.debug("Embedded %d texts", count)
            await self._library.backfill()
        except EmbedderError:
            log.debug("Embedding waits for the next tick")

    async def _refresh(self, _id: int) -> None:
        if self._refresher:
            await self._refresher.refresh()

    async def _tidy(self, _id: int) -> None:
        async with self._pool.connection() as conn:
            await drop_expired(conn)
            await forget_strangers(conn)
            await tidy_usage(conn)
            await drop_abandoned(conn)
            await fade(conn)
            await enforce_caps(conn)
            if self._transcript_days:
                await expire_transcripts(conn, self._transcript_days)
