import asyncio
import threading

import numpy as np
import pytest
from fastembed import TextEmbedding

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.models import embedder as embedding
from remembot.models.embedder import MULTILINGUAL, open_embedder
from remembot.models.errors import EmbedderError
from remembot.models.local_embedder import LocalEmbedder
from tests.standins.model import PROVIDER_DETAIL, Status
from tests.waiting import until


async def works(embedder):
    try:
        await embedder.query("hello")
    except EmbedderError:
        return False
    return True


async def test_the_default_model_finds_meaning_and_ignores_its_batch():
    texts = ["I adore pizza", "The train leaves at noon", "", "\x00\ud800", "long " * 100_000]
    async with open_embedder(Settings()) as embedder:
        vectors = await embedder.documents(texts)
        question = await embedder.query("What food do I like?")
        assert embedder.symmetric
        assert np.array_equal(await embedder.query(texts[0]), vectors[0])
    assert np.argmax(np.array(vectors) @ question) == 0
    assert {(vector.shape, vector.dtype.name) for vector in vectors} == {((384,), "float32")}
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)


async def test_a_query_does_not_wait_for_bulk_work(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(TextEmbedding, "passage_embed", lambda *_, **__: release.wait(30) and [np.ones(3)])
    async with open_embedder(Settings()) as embedder:
        await embedder.ready()
        bulk = asyncio.create_task(embedder.documents(["slow"]))
        await embedder.query("quick")
        assert not bulk.done()
        release.set()
        await bulk


async def test_a_slow_then_failed_download_is_survived(monkeypatch):
    monkeypatch.setattr(embedding, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(embedding, "QUERY_PATIENCE", 0.01)
    give_up = threading.Event()

    def offline(self):
        give_up.wait(30)
        raise ValueError("no network")

    async with open_embedder(Settings()) as embedder:
        with monkeypatch.context() as network:
            network.setattr(LocalEmbedder, "_fetch", offline)
            assert not await works(embedder)
            give_up.set()
            with pytest.raises(EmbedderError, match="network"):
                await embedder.ready()
        await until(lambda: works(embedder))


@pytest.mark.parametrize(
    "name", ["no/such-model", "openai:", "openai:missing", "{url}", "http://127.0.0.1:port#embed"]
)
async def test_a_wrong_name_is_a_setup_error(server, name):
    async with open_embedder(
        Settings(embedder=name.format(url=server.url), openai_url=server.url)
    ) as embedder:
        with pytest.raises(SetupError, match="REMEMBOT_EMBEDDER"):
            await embedder.ready()
        assert not await works(embedder)


def test_fastembed_knows_the_multilingual_model():
    assert TextEmbedding.get_embedding_size(MULTILINGUAL) == 384


async def test_an_endpoint_gets_batches_and_texts_of_a_size_it_accepts(server):
    server.embedding_batch, server.embedding_characters = 10, 600
    texts = [f"text number {n}" for n in range(70)] + ["", "long " * 400]
    async with open_embedder(Settings(embedder=f"{server.url}#embed", openai_key="sk-other")) as embedder:
        vectors = await embedder.documents(texts)
        for text, vector in zip(texts, vectors, strict=True):
            assert np.array_equal(vector, await embedder.query(text))
        server.embedding_calls.clear()
        await embedder.documents(texts[:40])
    assert {len(call["input"]) for call in server.embedding_calls} == {8}
    assert "Bearer sk-other" not in server.keys


async def test_a_model_trained_with_prefixes_gets_them(server):
    async with open_embedder(Settings(embedder="openai:nomic-embed-text", openai_url=server.url)) as embedder:
        await embedder.query("q")
        await embedder.documents(["d"])
        assert not embedder.symmetric
    assert [call["input"] for call in server.embedding_calls[1:]] == [
        ["search_query: q"],
        ["search_document: d"],
    ]


async def test_a_failing_endpoint_is_left_alone_and_then_tried_again(server, monkeypatch, caplog):
    monkeypatch.setattr(embedding, "FIRST_PAUSE", 0.05)
    async with open_embedder(Settings(embedder=f"{server.url}#embed")) as embedder:
        await embedder.ready()
        server.status = 500
        with pytest.raises(EmbedderError) as caught:
            await embedder.query("hello")
        assert caught.value.__context__ is None
        assert PROVIDER_DETAIL not in str(caught.value) + caplog.text
        assert not await works(embedder)
        assert len(server.embedding_calls) == 3
        server.status = 200
        await until(lambda: works(embedder))


@pytest.mark.parametrize("message", ["input (612 tokens) is too large to process", "failed to decode"])
async def test_no_text_holds_up_the_others(server, message):
    server.embedding_characters, server.too_long_to_embed = 500, Status(500, message)
    server.filters = "zorblak", "Content Exists Risk"
    texts = ["cat", "dog " * 400, "zorblak", *["cat"] * 20]
    async with open_embedder(Settings(embedder=f"{server.url}#embed")) as embedder:
        vectors = await embedder.documents(texts)
        assert vectors[1] @ await embedder.query("dog") > 0.9 and len(vectors) == len(texts)
        await embedder.documents(["cat"] * 23)
    assert len(server.embedding_calls[-1]["input"]) == 23
