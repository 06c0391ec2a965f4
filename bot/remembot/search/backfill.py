"""Embeds whatever has no vector from the current embedder: replies, imports, and all after a change of model."""

from collections.abc import AsyncIterator

from remembot.db.pool import Connection, Pool, fetch_rows, fetch_value
from remembot.search.vectors import Vectors

_BATCH = 64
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
