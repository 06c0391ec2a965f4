"""Embeds whatever has no vector from the current embedder: replies, imports, and all after a change of model."""

from collections.abc import AsyncIterator, Collection

from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.search.query import int_array
from remembot.search.vectors import Vectors, embedding_params

_BATCH = 64
# More than a window holds of one person's messages.
_MOST_ON_DEMAND = 32
# Two ranges and not `<>`, so that the index serves.
_STALE = "(v.embedder_id < %(embedder)s or v.embedder_id > %(embedder)s)"
# For each table: the key of a row, and the texts that lack a vector.
_TABLES = {
    "memories": (
        "id",
        f"select v.id, s.value ->> 'text' from memories v"
        f" join store s on (s.prefix, s.key) = (v.namespace, v.key) where {_STALE}",
    ),
    "message_vectors": (
        "message_id",
        f"select m.id, m.text from message_vectors v join messages m on m.id = v.message_id where {_STALE}",
    ),
}


async def vectors_missing(conn: Connection, vectors: Vectors) -> bool:
    query = "select " + " or ".join(f"exists (select from {table} v where {_STALE})" for table in _TABLES)
    return bool(await fetch_value(conn, query, {"embedder": vectors.embedder_id}))


async def backfill(pool: Pool, vectors: Vectors) -> AsyncIterator[int]:
    """Yields the size of each batch as it is stored."""
    for table, (key, pending) in _TABLES.items():
        while True:
            async with pool.connection() as conn:
                rows = await fetch_rows(conn, f"{pending} limit {_BATCH}", {"embedder": vectors.embedder_id})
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
