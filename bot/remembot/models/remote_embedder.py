"""Embedding by an OpenAI-compatible endpoint."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import SecretStr, TypeAdapter, ValidationError

from remembot.base.errors import SetupError
from remembot.base.settings import HttpUrl
from remembot.models.errors import EmbedderError, Failure

if TYPE_CHECKING:
    from openai import AsyncOpenAI

    from remembot.models.embedder import Vector

FIRST_BATCH = 64
QUERY_SECONDS, BULK_SECONDS = 10, 120
SHORTEST_CUT = 100
_NOTHING = "."


class RemoteEmbedder:
    symmetric = True
    _client: AsyncOpenAI

    def __init__(self, model: str, url: str | None, key: SecretStr | None) -> None:
        self.name = f"openai:{model}"  # without the URL: a server can move and its vectors stay good
        self._model, self._url, self._key = model, url, key
        self._batch = FIRST_BATCH
        self._connected = False

    async def load(self) -> None:
        if not self._model or not (self._url or self._key):
            raise SetupError(
                "REMEMBOT_EMBEDDER lacks a model or a server: write 'URL#MODEL', "
                "or 'openai:MODEL' with OPENAI_API_KEY or OPENAI_BASE_URL set."
            )
        if not self._connected:
            self._client = await asyncio.to_thread(self._connect)
            self._connected = True
        await self._embed(["ready"], BULK_SECONDS, when_refused=SetupError)

    def _connect(self) -> AsyncOpenAI:
        from remembot.models.connection import connect

        try:
            url = self._url and TypeAdapter(HttpUrl).validate_python(self._url)
        except ValidationError:
            raise SetupError("REMEMBOT_EMBEDDER has a bad URL: write http://host:port/v1#MODEL.") from None
        return connect(url, self._key, BULK_SECONDS)

    async def query(self, text: str) -> Vector:
        return (await self._embed([text], QUERY_SECONDS))[0]

    async def documents(self, texts: list[str]) -> list[Vector]:
        return await self._embed(texts, BULK_SECONDS)

    async def _embed(
        self, texts: list[str], seconds: float, when_refused: type[Exception] = EmbedderError
    ) -> list[Vector]:
        try:
            return await self._in_batches(texts, seconds)
        except Failure as failure:
            kind = when_refused if failure.reason == "refused" else EmbedderError
            error = kind(f"The embedder {self.name} (REMEMBOT_EMBEDDER) failed: {failure}.")
        raise error  # outside the handler, to leave the provider's text behind

    async def _in_batches(self, texts: list[str], seconds: float) -> list[Vector]:
        vectors: list[Vector] = []
        while batch := texts[len(vectors) : len(vectors) + self._batch]:
            try:
                vectors += await self._request(batch, seconds)
            except Failure as failure:
                if not _may_be_about_the_texts(failure):
                    raise
                # Whatever the server's words for it: if it takes this, it is well.
                (blank,) = await self._request([_NOTHING], seconds)
                if len(batch) > 1 and not await self._accepts([_NOTHING] * len(batch), seconds):
                    self._batch = (len(batch) + 1) // 2
                else:  # once more, since a 500 may also be a passing fault
                    again = await self._accepts(batch, seconds)
                    vectors += again or await self._around_the_refused(batch, blank, seconds)
        return vectors

    async def _around_the_refused(self, texts: list[str], blank: Vector, seconds: float) -> list[Vector]:
        """One text that is too long, or that a filter stops, must not hold up the rest."""
        if len(texts) == 1 and len(texts[0]) <= SHORTEST_CUT:
            return [blank]
        middle, vectors = len(texts) // 2, []
        for part in [texts[:middle], texts[middle:]] if middle else [[texts[0][: len(texts[0]) // 2]]]:
            vectors += await self._accepts(part, seconds) or await self._around_the_refused(
                part, blank, seconds
            )
        return vectors

    async def _accepts(self, texts: list[str], seconds: float) -> list[Vector]:
        """Their vectors, or none."""
        try:
            return await self._request(texts, seconds)
        except Failure as failure:
            if not _may_be_about_the_texts(failure):
                raise
            return []

    async def _request(self, texts: list[str], seconds: float) -> list[Vector]:
        from remembot.models.connection import as_failures, not_the_api

        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        with as_failures():
            async with asyncio.timeout(seconds):
                reply: Any = await self._client.post("/embeddings", body=body, cast_to=object)
        try:
            by_index = {item.get("index", at): item["embedding"] for at, item in enumerate(reply["data"])}
            return [np.asarray(by_index[index], np.float32) for index in range(len(texts))]
        except (AttributeError, LookupError, TypeError, ValueError):
            raise not_the_api() from None

    async def close(self) -> None:
        if self._connected:
            await self._client.close()


def _may_be_about_the_texts(failure: Failure) -> bool:
    return failure.malformed or failure.overflow or failure.status == 500 or failure.reason == "filtered"
