"""Turns text into vectors, with a local model or an OpenAI-compatible endpoint."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from remembot.base.condition import Condition
from remembot.base.errors import SetupError
from remembot.base.settings import Settings, cache_dir
from remembot.base.text import clean
from remembot.models.errors import EmbedderError

log = logging.getLogger(__name__)

Vector = NDArray[np.float32]

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

MAX_CHARACTERS = 2000
QUERY_PATIENCE = 20  # seconds after the start for which a query waits for the model to load
FIRST_PAUSE, LONGEST_PAUSE = 5.0, 300.0

# Models trained with a prefix on queries and on documents. Neither fastembed nor a server adds them.
_PREFIXES = {
    r"\be5-(small|base|large)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"mxbai-embed-large|arctic-embed(?!.*2)": (
        "Represent this sentence for searching relevant passages: ",
        "",
    ),
    r"qwen3-embedding": ("Instruct: Given a question, retrieve passages that answer it\nQuery:", ""),
}


class Backend(Protocol):
    name: str
    symmetric: bool

    async def load(self) -> None: ...
    async def query(self, text: str) -> Vector: ...
    async def documents(self, texts: list[str]) -> list[Vector]: ...
    async def close(self) -> None: ...


class Embedder:
    """After a failure, calls raise EmbedderError at once until a later attempt to load has worked."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.name = backend.name
        self.condition = Condition()
        prefixes = (pair for pattern, pair in _PREFIXES.items() if re.search(pattern, self.name.lower()))
        self._query_prefix, self._document_prefix = next(prefixes, ("", ""))
        self.symmetric = backend.symmetric and self._query_prefix == self._document_prefix
        self._problem: EmbedderError | SetupError | None = None
        self._settled = asyncio.Event()
        self._patience_ends = time.monotonic() + QUERY_PATIENCE
        self._loading = asyncio.create_task(self._load())

    async def ready(self) -> None:
        """Raises SetupError if the setting is wrong, and EmbedderError if the trouble may pass."""
        await self._settled.wait()
        if self._problem:
            raise type(self._problem)(str(self._problem))

    async def query(self, text: str) -> Vector:
        if not self._settled.is_set():
            try:
                await asyncio.wait_for(self._settled.wait(), self._patience_ends - time.monotonic())
            except TimeoutError:
                raise EmbedderError(f"The embedder {self.name} is still loading.") from None
        self._check()
        try:
            with self.condition.watching(EmbedderError):
                return _normalised(await self._backend.query(self._query_prefix + _prepared(text)))
        except EmbedderError as error:
            # Or every turn would wait for a server that is down.
            if self._loading.done():
                self._fail(error)
                self._loading = asyncio.create_task(self._load())
            raise

    async def documents(self, texts: Sequence[str]) -> list[Vector]:
        if not texts:
            return []
        await self._settled.wait()
        self._check()
        with self.condition.watching(EmbedderError):
            vectors = await self._backend.documents(
                [self._document_prefix + _prepared(text) for text in texts]
            )
            return [_normalised(vector) for vector in vectors]

    async def close(self) -> None:
        self._loading.cancel()
        await asyncio.wait([self._loading])
        self._problem = EmbedderError("The embedder is closed.")
        self._settled.set()
        await self._backend.close()

    def _check(self) -> None:
        if self._problem:
            raise EmbedderError(str(self._problem))

    def _fail(self, problem: EmbedderError | SetupError) -> None:
        if str(problem) != str(self._problem):
            log.warning("%s Searching by keyword until then.", problem)
        self._problem = problem
        self.condition.failed(str(problem))
        self._settled.set()

    async def _load(self) -> None:
        pause = FIRST_PAUSE
        while True:
            if self._problem:
                await asyncio.sleep(pause)
                pause = min(pause * 2, LONGEST_PAUSE)
            try:
                await self._backend.load()
            except (EmbedderError, SetupError) as problem:
                self._fail(problem)
            except Exception as error:  # a download, ONNX Runtime and the disk each fail in their own way
                advice = f"check the network and that {cache_dir()} is writable"
                self._fail(EmbedderError(f"Could not load {self.name} ({type(error).__name__}): {advice}."))
            else:
                if self._problem:
                    log.info("The embedder %s works again", self.name)
                self._problem = None
                self.condition.worked()
                self._settled.set()
                return


def _prepared(text: str) -> str:
    return clean(text.strip()[:MAX_CHARACTERS]).strip() or "."  # servers refuse an empty text


def _normalised(vector: Vector) -> Vector:
    length = float(np.linalg.norm(vector))
    if vector.ndim != 1 or not vector.size or not np.isfinite(length):
        raise EmbedderError("The embedder returned something that is not a vector: check REMEMBOT_EMBEDDER.")
    return (vector / (length or 1)).astype(np.float32, copy=False)


def _backend(settings: Settings) -> Backend:
    choice = settings.embedder
    if not choice.startswith(("openai:", "http://", "https://")):
        from remembot.models.local_embedder import LocalEmbedder

        return LocalEmbedder(MULTILINGUAL if choice == "multilingual" else choice)

    from remembot.models.remote_embedder import RemoteEmbedder

    if choice.startswith("openai:"):
        key = settings.embedder_key or settings.openai_key
        return RemoteEmbedder(choice.removeprefix("openai:"), settings.openai_url, key)
    url, _, model = choice.partition("#")
    return RemoteEmbedder(model, url, settings.embedder_key)


@asynccontextmanager
async def open_embedder(settings: Settings) -> AsyncIterator[Embedder]:
    embedder = Embedder(_backend(settings))
    try:
        yield embedder
    finally:
        await embedder.close()
