"""LangGraph checkpoints: one for each chat, never written across an erase, and always disposable."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_serializable_checkpoint_metadata,
)
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.postgres.base import BasePostgresSaver
from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, Pool, fetch_column
from remembot.db.steps import Step, run_steps
from remembot.people.asker import Asker
from remembot.people.guard import ErasedMeanwhile, checking_for_erases

# It does not wait for the disk: a checkpoint lost in a crash is topped up from the transcript.
_REPLACE = """
    allowed as (select set_config('synchronous_commit', 'off', true) from {guard}),
    blobs as (
        select * from unnest(%(channels)s::text[], %(versions)s::text[], %(types)s::text[], %(blobs)s::bytea[])
            as b (channel, version, type, blob)
    ), old_blobs as (
        delete from checkpoint_blobs using allowed
        where thread_id = %(thread)s and (channel, version) not in (select channel, version from blobs)
    ), old as (
        delete from checkpoints using allowed where thread_id = %(thread)s and checkpoint_id <> %(id)s
    ), new_blobs as (
        insert into checkpoint_blobs (thread_id, channel, version, type, blob)
        select %(thread)s, blobs.* from allowed, blobs on conflict do nothing
    ), new as (
        insert into checkpoints (thread_id, checkpoint_id, checkpoint, metadata)
        select %(thread)s, %(id)s, %(checkpoint)s, %(metadata)s from allowed
        on conflict (thread_id, checkpoint_ns, checkpoint_id) do update set checkpoint = excluded.checkpoint
    )
"""


def thread_config(asker: Asker) -> RunnableConfig:
    return {"configurable": {"thread_id": asker.chat_key, "asker": asker}}


class GuardedSaver(BasePostgresSaver):
    """Reads through a stock saver built for each call, since a shared one lets one chat through at a time."""

    def __init__(self, pool: Pool) -> None:
        super().__init__()
        self._pool = pool

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        async with self._pool.connection() as conn:
            return await AsyncPostgresSaver(cast(Any, conn), serde=self.serde).aget_tuple(config)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        """Writes the stock saver's rows, but in one statement that also checks for an erase and prunes."""
        asker: Asker = config["configurable"]["asker"]
        values = checkpoint["channel_values"]
        inline = {
            name: value for name, value in values.items() if isinstance(value, str | int | float | None)
        }
        blobs = [
            (name, str(checkpoint["channel_versions"][name]), *self.serde.dumps_typed(value))
            for name, value in values.items()
            if name not in inline
        ]
        params = {
            "thread": asker.chat_key,
            "id": checkpoint["id"],
            "checkpoint": Jsonb(checkpoint | {"channel_values": inline}),
            "metadata": Jsonb(get_serializable_checkpoint_metadata(config, metadata)),
            **{
                name: [blob[n] for blob in blobs]
                for n, name in enumerate(("channels", "versions", "types", "blobs"))
            },
        }
        async with self._pool.connection() as conn:
            guard = checking_for_erases(asker)
            replacing = Step(_REPLACE.format(guard=guard.gives), params)
            if not await run_steps(conn, guard, replacing, select=f"from {guard.gives}"):
                raise ErasedMeanwhile
        return {
            "configurable": {
                "thread_id": asker.chat_key,
                "checkpoint_ns": "",
                "checkpoint_id": checkpoint["id"],
            }
        }

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Keeps nothing: an interrupted turn starts again from the transcript."""


async def drop_checkpoints(conn: Connection, chat_ids: Collection[int]) -> None:
    threads = await fetch_column(conn, "select key from chats where id = any(%s)", [list(chat_ids)])
    await AsyncPostgresSaver(cast(Any, conn)).aprune(threads, strategy="delete")
