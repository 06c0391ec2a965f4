"""Embeds whatever has no vector from the current embedder: replies, imports, and all after a change of model."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager

from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.models.errors import EmbedderError
from remembot.search.query import Query, int_array
from remembot.search.vectors import Embedding, Vectors, unembedded

Connect = Callable[[], AbstractAsyncContextManager[Connection]]

_BATCH = 64
# More than a window holds of one person's messages.
_MOST_ON_DEMAND = 32
_ON_DEMAND_SECONDS = 2
# For each table: the key of a row, and its text.
_TABLES = {
    "memories": (
        "id",
        "(select value ->> 'text' from store where (prefix, key) = (memories.namespace, memories.key))",
    ),
    "message_vectors": ("message_id", "(select text from messages where id = message_id)"),
}


async def vectors_missing(conn: Connection, vectors: Vectors) -> bool:
    query = "select " + " or ".join(f"exists ({unembedded(table, 'true', 1)})" for table in _TABLES)
    return bool(await fetch_value(conn, query, {"embedder": vectors.embedder_id}))


async def backfill(pool: Pool, vectors: Vectors) -> AsyncIterator[int]:
    """Yields the size of each batch as it is stored."""
    for table, (key, its_text) in _TABLES.items():
        pending = unembedded(table, f"{key}, {its_text}", _BATCH)
        while True:
            async with pool.connection() as conn:
                rows = await fetch_rows(conn, pending, {"embedder": vectors.embedder_id})
            if not rows:
                break
            await _store(
                pool.connection, table, rows, await vectors.for_documents([text for _, text in rows])
            )
            yield len(rows)


async def embed_own(
    connect: Connect,
    vectors: Vectors,
    query: Query,
    accounts: list[int],
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> None:
    """For a search that cannot wait for the background: the person's latest messages that have no vector yet."""
    if not query.embedding:
        return
    async with connect() as conn:
        rows = await fetch_rows(
            conn,
            f"""
            select id, text from messages where id = any(array(
                select message_id from message_vectors
                where embedder_id = 0 and author_id = any(%(accounts)s::bigint[]) and message_id <> all(%(skip)s::bigint[])
                and message_id < coalesce(%(before)s::bigint, message_id + 1) order by message_id + 0 desc limit {_MOST_ON_DEMAND}
            ))
            """,
            {"accounts": int_array(accounts), "before": before, "skip": int_array(list(skip))},
        )
    if not rows:
        return
    try:
        async with asyncio.timeout(_ON_DEMAND_SECONDS):
            embeddings = await vectors.for_documents([text for _, text in rows])
    except (EmbedderError, TimeoutError):
        return  # keywords still find them
    await _store(connect, "message_vectors", rows, embeddings, if_locked="skip locked")


async def _store(
    connect: Connect,
    table: str,
    rows: list[tuple[int, str]],
    embeddings: list[Embedding],
    if_locked: str = "",
) -> None:
    """Only where the text is still there: an erase may have come between, or an edit, which keeps the id."""
    key, its_text = _TABLES[table]
    async with connect() as conn, conn.cursor() as cursor:
        await cursor.executemany(
            f"""
            update {table} set embedder_id = %s, vector = %s::halfvec where {key} = (
                select {key} from {table} where {key} = %s and {its_text} = %s for no key update {if_locked}
            )
            """,
            [(e.embedder_id, e.vector, *row) for e, row in zip(embeddings, rows, strict=True)],
        )
