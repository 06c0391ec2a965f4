"""LangGraph checkpoints: one for each chat, never written across an erase, and always disposable."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.postgres.base import BasePostgresSaver

from remembot.db.pool import Connection, Pool, fetch_column
from remembot.people import Asker
from remembot.privacy.guard import ensure_unerased


def thread_config(asker: Asker) -> RunnableConfig:
    return {"configurable": {"thread_id": asker.chat_key, "asker": asker}}


class GuardedSaver(BasePostgresSaver):
    """Builds the stock saver on a pooled connection for each call: a shared one lets one chat through at a time."""

    def __init__(self, pool: Pool) -> None:
        super().__init__()
        self._pool = pool

    def _on(self, conn: Connection) -> AsyncPostgresSaver:
        return AsyncPostgresSaver(cast(Any, conn), serde=self.serde)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        async with self._pool.connection() as conn:
            return await self._on(conn).aget_tuple(config)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        asker: Asker = config["configurable"]["asker"]
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            await _drop_threads(conn, [asker.chat_key])
            # With the earlier blobs gone, every channel counts as new.
            return await self._on(conn).aput(config, checkpoint, metadata, checkpoint["channel_versions"])

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Keeps nothing: an interrupted turn starts again from the transcript."""


async def drop_checkpoints(conn: Connection, chat_ids: Collection[int]) -> None:
    await _drop_threads(
        conn, await fetch_column(conn, "select key from chats where id = any(%s)", [list(chat_ids)])
    )


async def _drop_threads(conn: Connection, threads: list[str]) -> None:
    await conn.execute(
        """
        with blobs as (delete from checkpoint_blobs where thread_id = any(%(threads)s))
        delete from checkpoints where thread_id = any(%(threads)s)
        """,
        {"threads": threads},
    )
