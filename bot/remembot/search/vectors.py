"""Vectors, each tagged with the embedder that made it so that two models' are never compared."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from remembot.db.pool import Connection, fetch_value
from remembot.models.embedder import Embedder, Vector
from remembot.models.errors import EmbedderError

log = logging.getLogger(__name__)

# Longer than loading a cached model takes, shorter than downloading one may.
_PATIENCE_SECONDS = 10
_SILENT = f"no answer within {_PATIENCE_SECONDS} seconds; check its server, or wait for its download"


@dataclass(frozen=True)
class Embedding:
    embedder_id: int
    vector: Vector


def embedding_params(embedding: Embedding | None) -> dict[str, Any]:
    """For `%(embedder)s` and `%(vector)s::halfvec`. Embedder 0 stands for no vector."""
    if embedding is None:
        return {"embedder": 0, "vector": None}
    return {"embedder": embedding.embedder_id, "vector": embedding.vector}


def similarity(alias: str) -> str:
    """SQL for the cosine between a row and the query: null unless one embedder made both."""
    return f"case when {alias}.embedder_id = %(embedder)s then -({alias}.vector <#> %(vector)s::halfvec) end"


def unembedded(table: str, columns: str, most: int) -> str:
    """SQL for up to `most` rows with no vector from `%(embedder)s`. Only in this form is the index sure to serve."""
    ranges = (
        f"(select {columns} from {table} where embedder_id {side} %(embedder)s order by embedder_id limit {most})"
        for side in "<>"
    )
    return f"{' union all '.join(ranges)} limit {most}"


class Vectors:
    def __init__(self, embedder: Embedder, embedder_id: int) -> None:
        self._embedder = embedder
        self.embedder_id = embedder_id

    @classmethod
    async def register(cls, conn: Connection, embedder: Embedder) -> Self:
        query = "insert into embedders (name) values (%s) on conflict (name) do update set name = excluded.name returning id"
        return cls(embedder, await fetch_value(conn, query, [embedder.name]))

    async def for_query(self, text: str) -> Embedding | None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return Embedding(self.embedder_id, await self._embedder.query(text))
        except TimeoutError:
            self._embedder.condition.failed(_SILENT)
        except EmbedderError:
            log.debug("No vector for a query; searching by keyword")
        return None

    async def for_storing(self, text: str) -> Embedding | None:
        """None is stored as a gap, which the background fills."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return (await self.for_documents([text]))[0]
        except (EmbedderError, TimeoutError):
            return None

    async def for_documents(self, texts: Sequence[str]) -> list[Embedding]:
        return [Embedding(self.embedder_id, vector) for vector in await self._embedder.documents(list(texts))]

    def reusable(self, embedding: Embedding | None) -> Embedding | None:
        """A query's vector, if this embedder would give its text the same one as a document."""
        return embedding if self._embedder.symmetric else None
