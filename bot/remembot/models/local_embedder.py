"""Embedding on this machine's CPU, by fastembed."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from remembot.base.errors import SetupError
from remembot.base.settings import cache_dir
from remembot.models.errors import EmbedderError

if TYPE_CHECKING:
    from fastembed import TextEmbedding

    from remembot.models.embedder import Vector

MINILM = "Xenova/all-MiniLM-L6-v2"
TEXTS_PER_TURN = 8  # callers of `documents` take turns, so an import does not hold up a single message
_BULK_NICENESS = 5  # no lower in priority, or a local language model would starve an import

_registering = threading.Lock()


class LocalEmbedder:
    """Single texts and batches have a thread each, on one copy of the model: a query never waits for a batch."""

    _model: TextEmbedding

    def __init__(self, name: str) -> None:
        self.name = name
        self.symmetric = "jina-embeddings-v3" not in name.lower()  # which has an adapter for each side
        self._queries = ThreadPoolExecutor(1, "embed-queries")
        self._bulk = ThreadPoolExecutor(1, "embed-documents", _give_way)

    async def load(self) -> None:
        await asyncio.wrap_future(self._bulk.submit(self._check_name))
        self._model = await asyncio.wrap_future(_in_daemon_thread(self._fetch))
        await asyncio.wrap_future(self._bulk.submit(self._model.warmup))

    def _check_name(self) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from loguru import logger

        logger.disable("fastembed")  # it writes to stderr, past our logging
        with _registering:
            known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
            if MINILM.lower() not in known:
                source, file = ModelSource(hf=MINILM), "onnx/model_quantized.onnx"
                TextEmbedding.add_custom_model(MINILM, PoolingType.MEAN, True, source, 384, file)
        if self.name.lower() not in known | {MINILM.lower()}:
            raise SetupError(
                f"REMEMBOT_EMBEDDER names {self.name!r}, which fastembed does not have: "
                "use one of its models, 'multilingual', 'openai:MODEL' or 'URL#MODEL'."
            )

    def _fetch(self) -> TextEmbedding:
        from fastembed import TextEmbedding

        folder = str(cache_dir() / "embedders")
        # More threads cost more CPU than they save in time.
        return TextEmbedding(self.name, folder, threads=1, lazy_load=True)

    async def query(self, text: str) -> Vector:
        return (await asyncio.wrap_future(self._queries.submit(self._embed, [text], query=True)))[0]

    async def documents(self, texts: list[str]) -> list[Vector]:
        vectors = []
        thread = self._queries if len(texts) == 1 else self._bulk  # a turn may be waiting for a single text
        for start in range(0, len(texts), TEXTS_PER_TURN):
            some = texts[start : start + TEXTS_PER_TURN]
            vectors += await asyncio.wrap_future(thread.submit(self._embed, some, query=False))
        return vectors

    def _embed(self, texts: list[str], *, query: bool) -> list[Vector]:
        embed = self._model.query_embed if query else self._model.passage_embed
        try:
            # A quantised model scales by the whole batch, so a text's vector would depend on its neighbours.
            return [np.asarray(vector, np.float32) for vector in embed(texts, batch_size=1)]
        except Exception as error:  # ONNX Runtime's errors share no base class
            problem = type(error).__name__
        raise EmbedderError(f"The embedder {self.name} failed ({problem}): check the free memory.")

    async def close(self) -> None:
        self._queries.shutdown(wait=False)
        self._bulk.shutdown(wait=False)


def _give_way() -> None:
    """Lets turns go first when the cores are all busy. Only on Linux does a thread have a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_BULK_NICENESS)


def _in_daemon_thread(fetch: Callable[[], TextEmbedding]) -> Future[TextEmbedding]:
    """An executor's thread would hold up the exit for as long as the download is being retried."""
    future: Future[TextEmbedding] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(fetch())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="embedder-download", daemon=True).start()
    return future
