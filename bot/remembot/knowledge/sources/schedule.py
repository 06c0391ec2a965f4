"""Syncing the sources while the bot runs."""

import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta

from remembot.db.pool import Connection, Pool, is_passing
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources import table
from remembot.knowledge.sources.ingester import Outcome
from remembot.knowledge.sources.sync import Syncer

log = logging.getLogger(__name__)

_BUG = "The sync stopped because of a bug. The bot's log has the details."


class SyncSchedule:
    """All of it is one job, so it takes one of the background's places however much is due."""

    def __init__(
        self, pool: Pool, new_syncer: Callable[[], Awaitable[Syncer]], every: timedelta | None
    ) -> None:
        self._pool = pool
        self._new_syncer = new_syncer
        self._every = every

    async def is_due(self, conn: Connection) -> bool:
        return bool(await table.due(conn, self._every))

    async def sync(self) -> None:
        """A source is marked when its sync ends, so one that a restart cuts short is taken up again."""
        async with self._pool.connection() as conn:
            due = await table.due(conn, self._every)
        syncer = await self._new_syncer()
        for id in due:
            try:
                await _sync_one(syncer, id)
            except Exception as error:
                if is_passing(error):
                    raise
                log.exception("The sync of source s%d stopped because of a bug", id)
                async with self._pool.connection() as conn:
                    await table.note_sync(conn, id, _BUG)


async def _sync_one(syncer: Syncer, id: int) -> None:
    reasons = {
        change.result.reason
        async for change in syncer.sync(id, "schedule")
        if isinstance(change, Outcome) and isinstance(change.result, DocumentRefused)
    }
    if reasons:
        log.warning(
            "Source s%d was not fully synced (%s): see `remembot docs list`", id, ", ".join(sorted(reasons))
        )
