"""Embeds whatever has no vector from the current embedder: replies, imports, and all after a change of model."""

from collections.abc import AsyncIterator, Collection

from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.search.query import int_array
from remembot.search.vectors import Vectors, embedding_params, unembedded

_BATCH = 64
# More than a window holds of one person's messages.
_MOST_ON_DEMAND = 32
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
            embeddings = await vectors.for_documents([text for _, text in rows])
            # An update, so a row erased in the meantime stays erased.
            async with pool.connection() as conn, conn.cursor() as cursor:
                await cursor.executemany(
                    f"update {table} set embedder_id = %s, vector = %s::halfvec where {key} = %s",
                    [(e.embedder_id, e.vector, id) for e, (id, _) in zip(embeddings, rows, strict=True)],
                )
            yield len(rows)


async def embed_own(
    pool: Pool,
    vectors: Vectors,
    accounts: list[int],
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> None:
    """For a search that cannot wait for the background: the person's latest messages that have no vector yet."""
    async with pool.connection() as conn:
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
    for id, text in rows:
        if not (embedding := await vectors.for_storing(text)):
            return
        async with pool.connection() as conn:
            await conn.execute(
                """
                update message_vectors set embedder_id = %(embedder)s, vector = %(vector)s::halfvec where message_id = (
                    select message_id from message_vectors where message_id = %(id)s for no key update skip locked
                )
                """,
                {"id": id} | embedding_params(embedding),
            )
