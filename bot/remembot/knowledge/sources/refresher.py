"""Fetching the pages that were added in chats again once they are old."""

import logging
from datetime import timedelta

from remembot.db.pool import Connection, Pool, fetch_column, fetch_value
from remembot.knowledge import documents
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.ingester import Ingester

log = logging.getLogger(__name__)

_PAGES_AT_A_TIME = 50
_DUE = "url is not null and source_id is null and message_id is null and checked_at < %(before)s"


class Refresher:
    """All of it is one job, so it takes one of the background's places however much is due."""

    def __init__(self, pool: Pool, ingester: Ingester, every: timedelta) -> None:
        self._pool = pool
        self._ingester = ingester
        self._every = every

    async def is_due(self, conn: Connection) -> bool:
        query = f"select exists (select from documents where {_DUE})"
        return bool(await fetch_value(conn, query, await self._cutoff(conn)))

    async def refresh(self) -> None:
        async with self._pool.connection() as conn:
            cutoff = await self._cutoff(conn)
        while pages := await self._claim(cutoff):
            async for document, result in self._ingester.refetch(pages):
                if isinstance(result, DocumentRefused):
                    log.info(
                        "Document %d was not refreshed, and stays as it was: %s", document.id, result.reason
                    )

    async def _cutoff(self, conn: Connection) -> dict[str, object]:
        return {"before": await fetch_value(conn, "select now() - %s", [self._every])}

    async def _claim(self, cutoff: dict[str, object]) -> list[documents.Document]:
        """The oldest page, with more of its site. Marked first, so that one that fails waits for its next turn."""
        query = f"""
            with oldest as (select id, chat_id, root from documents where {_DUE} order by checked_at limit 1)
            select d.id from documents d, oldest
            where {_DUE} and (
                d.id = oldest.id or d.root <> '' and d.root = oldest.root and d.chat_id is not distinct from oldest.chat_id
            )
            order by checked_at limit {_PAGES_AT_A_TIME}
        """
        async with self._pool.connection() as conn:
            ids = await fetch_column(conn, query, cutoff)
            await documents.mark_checked(conn, ids)
            return await documents.load(conn, ids)
