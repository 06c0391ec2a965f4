"""Passages' vectors, in langchain-postgres's PGVectorStore.

Each embedder has a table of its own, so two models are never compared and any dimension can be indexed.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import psycopg

from remembot.db.pool import SILENCING, Connection, Pool, fetch_column, fetch_value
from remembot.knowledge.search.scope import Scope
from remembot.search.vectors import Embedding

if TYPE_CHECKING:
    from langchain_postgres import PGEngine, PGVectorStore

# Comparing with every vector in scope cannot miss one, and up to here it is about as fast as the index.
EXACT_UP_TO = 15_000
_MOST_INDEXED_DIMENSIONS = 4000  # pgvector's limit
_CONNECTIONS = 3
_CREATING = 0x766563746F72

# The tables of other embedders that no passage needs any more.
OUTDATED_TABLES = """
    select tablename::text from pg_tables, substring(tablename::text from '^passage_vectors_([0-9]+)_[0-9]+$') embedder
    where schemaname = current_schema() and embedder::integer <> %(embedder)s
        and not exists (select from passages where embedder_id = embedder::integer)
"""


@dataclass(frozen=True)
class Placed:
    """A passage, with what searches filter it by."""

    id: int
    shelf: int
    version_id: int


@dataclass(frozen=True)
class _Settings:
    """Serves as the store's QueryOptions, which it sets for the length of one search."""

    settings: tuple[str, ...]

    def to_parameter(self) -> list[str]:
        return list(self.settings)


_EXACT = _Settings(("enable_indexscan = off",))
_INDEXED = _Settings(("enable_sort = off",))
_SESSION = """
    set hnsw.iterative_scan = relaxed_order; set hnsw.ef_search = 200; set hnsw.scan_mem_multiplier = 4;
    set jit = off; set max_parallel_workers_per_gather = 0; set enable_seqscan = off;
    -- The store commits each row. The commit that makes them count comes later, and flushes them all.
    set synchronous_commit = off
"""


def table_for(embedding: Embedding) -> str:
    return f"passage_vectors_{embedding.embedder_id}_{len(embedding.vector)}"


async def create_table(conn: Connection, sample: Embedding) -> None:
    table, dimensions = table_for(sample), len(sample.vector)
    exists = "select exists (select from pg_tables where tablename = %s and schemaname = current_schema())"
    if await fetch_value(conn, exists, [table]):
        return
    async with conn.transaction():
        await conn.execute("select pg_advisory_xact_lock(%s)", [_CREATING])
        if await fetch_value(conn, exists, [table]):
            return
        await conn.execute(
            f"""
            create table {table} (
                passage_id bigint primary key references passages on delete cascade,
                shelf bigint not null,
                version_id bigint not null,
                -- The store requires this column. It stays empty: the text is kept once, in `passages`.
                content text not null,
                embedding halfvec({dimensions}) not null
            );
            create index on {table} (shelf);
            create index on {table} (version_id)
            """
        )
        if dimensions <= _MOST_INDEXED_DIMENSIONS:
            await conn.execute(f"create index {table}_hnsw on {table} using hnsw (embedding halfvec_ip_ops)")


async def drop_outdated_tables(conn: Connection, embedder_id: int) -> None:
    for table in await fetch_column(conn, OUTDATED_TABLES, {"embedder": embedder_id}):
        # Searches would queue behind a drop that waits, so it gives way and is tried again later.
        with suppress(psycopg.errors.LockNotAvailable):
            async with conn.transaction():
                await conn.execute(f"set local lock_timeout = '200ms'; drop table if exists {table}")


class PassageVectors:
    """Imports and connects nothing until it is first used."""

    def __init__(self, pool: Pool, database_url: str) -> None:
        self._pool = pool
        self._url = database_url
        self._engine: PGEngine | None = None
        self._stores: dict[tuple[str, _Settings], PGVectorStore] = {}
        self._opening = asyncio.Lock()

    async def add(self, passages: Sequence[Placed], embeddings: Sequence[Embedding]) -> None:
        """Skips a passage that has been deleted in the meantime."""
        async with self._pool.connection() as conn:
            await create_table(conn, embeddings[0])
        store = await self._store(table_for(embeddings[0]), _EXACT)
        for passage, embedding in zip(passages, embeddings, strict=True):
            place = {"shelf": passage.shelf, "version_id": passage.version_id}
            with suppress(psycopg.errors.ForeignKeyViolation), _driver_errors():
                await store.aadd_embeddings([""], [embedding.vector.tolist()], [place], [str(passage.id)])

    async def nearest(self, embedding: Embedding, scope: Scope, count: int) -> list[int]:
        if scope.passages > EXACT_UP_TO:
            found = await self._search(embedding, scope, count, _INDEXED)
            # Fewer means that the index gave up before it reached this scope's part of the space.
            if len(found) == count:
                return found
        return await self._search(embedding, scope, count, _EXACT)

    async def close(self) -> None:
        if self._engine:
            await self._engine.close()

    async def _search(self, embedding: Embedding, scope: Scope, count: int, how: _Settings) -> list[int]:
        store = await self._store(table_for(embedding), how)
        with _driver_errors():
            found = await store.asimilarity_search_by_vector(embedding.vector.tolist(), count, scope.filter)
        return [int(document.id or 0) for document in found]

    async def _store(self, table: str, how: _Settings) -> PGVectorStore:
        async with self._opening:
            if (table, how) not in self._stores:
                self._stores[table, how] = await self._open(table, how)
            return self._stores[table, how]

    async def _open(self, table: str, how: _Settings) -> PGVectorStore:
        await asyncio.to_thread(import_module, "langchain_postgres")  # a second, in which chats go on
        from langchain_postgres import PGEngine, PGVectorStore
        from langchain_postgres.v2.indexes import DistanceStrategy
        from sqlalchemy.ext.asyncio import create_async_engine

        self._engine = self._engine or PGEngine.from_engine(
            create_async_engine(
                "postgresql+psycopg://",
                async_creator=self._connect,
                pool_size=_CONNECTIONS,
                max_overflow=0,
                pool_pre_ping=True,
                hide_parameters=True,
                use_native_hstore=False,
                query_cache_size=0,  # the store names its parameters at random, so no query comes twice
            )
        )
        async with self._pool.connection() as conn:
            schema = await fetch_value(conn, "select current_schema()::text")
        with _driver_errors():
            return await PGVectorStore.create(
                self._engine,
                cast(Any, None),  # it is only ever given finished vectors
                table,
                schema_name=schema,
                id_column="passage_id",
                metadata_columns=["shelf", "version_id"],
                distance_strategy=DistanceStrategy.INNER_PRODUCT,
                index_query_options=cast(Any, how),
            )

    async def _connect(self) -> Connection:
        # Nothing is prepared, or exact and indexed searches would share one plan.
        conn = await psycopg.AsyncConnection.connect(self._url, connect_timeout=10, prepare_threshold=None)
        await conn.execute(f"{SILENCING}; {_SESSION}")
        await conn.commit()
        return conn


@contextmanager
def _driver_errors() -> Iterator[None]:
    """Callers know psycopg's errors, and tell by them what is worth another try."""
    from sqlalchemy.exc import DBAPIError

    try:
        yield
    except DBAPIError as error:
        raise (error.orig or error) from None
