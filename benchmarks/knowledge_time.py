"""Search time in a large library, and what a scope filter costs the vector index.

python -m benchmarks.knowledge_time xquad.en.json

To spare hours of embedding, a passage is a few sentences drawn from one article and a few from anywhere, and
its vector is the mean of theirs. Rows are copied in, and the HNSW index is built afterwards.
"""

import argparse
import asyncio
import json
import re
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.corpus import scratch_installation
from remembot.base.contract import Chat, Person
from remembot.db.pool import Connection, fetch_value
from remembot.knowledge.chunks import Chunk
from remembot.knowledge.documents import Home, Source
from remembot.knowledge.search import vectors
from remembot.knowledge.search.follow_ups import Thread
from remembot.knowledge.search.scope import find_scope
from remembot.knowledge.versions import Draft
from remembot.people.asker import meet
from remembot.people.audience import Audience
from remembot.search.query import Query, prepare_query
from remembot.search.terms import index_terms
from remembot.search.vectors import Embedding
from remembot_adapters.app.installation import Installation

PER_DOCUMENT = 25
QUESTIONS = 200
NEAREST = 24
# The share of the library that each of four people owns.
SHARES = {"most": 0.58, "some": 0.25, "few": 0.165, "one": 0.005}


async def fill(app: Installation, articles: list[list[str]], passages: int) -> dict[str, Audience]:
    sentences = [sentence for article in articles for sentence in article]
    embeddings = await app.vectors.for_documents(sentences)
    matrix, terms = np.array([one.vector for one in embeddings]), [index_terms(text) for text in sentences]
    starts, chance = np.cumsum([0, *map(len, articles)]), np.random.default_rng(0)
    table, audiences = vectors.table_for(embeddings[0]), {}

    async def add_document(conn: Connection, home: Home, name: str, article: int) -> None:
        own = chance.integers(starts[article], starts[article + 1], (PER_DOCUMENT, 3))
        picks = np.hstack([own, chance.integers(0, len(sentences), (PER_DOCUMENT, 3))])
        chunks = [Chunk(" ".join(sentences[n] for n in pick)) for pick in picks]
        held = [[term for n in pick for term in terms[n]] for pick in picks]
        draft = await Draft.begin(conn, home)
        placed = await draft.append(conn, chunks, held, app.vectors.embedder_id)
        async with conn.cursor().copy(f"copy {table} from stdin (format binary)") as copy:
            copy.set_types(["int8", "int8", "int8", "text", "bytea"])
            for one, total in zip(placed, matrix[picks].sum(axis=1), strict=True):
                unit = (total / np.linalg.norm(total)).astype(">f2")
                halfvec = np.array([len(unit), 0], ">u2").tobytes() + unit.tobytes()
                await copy.write_row((one.id, one.shelf, one.version_id, "", halfvec))
        await draft.publish(conn, Source(name, name, name, 0), "", PER_DOCUMENT, [], [])

    async with app.pool.connection() as conn:
        await vectors.create_table(conn, embeddings[0])
        index = await fetch_value(conn, "select pg_get_indexdef(%s::regclass)", [f"{table}_hnsw"])
        await conn.execute(f"drop index {table}_hnsw")
        count, done = passages // PER_DOCUMENT, 0
        for key, share in SHARES.items():
            asker = await meet(conn, Person(key, key), Chat(key, private=True))
            audiences[f"{share:.1%}"] = Audience.of(asker)
            async with conn.transaction():
                # Articles go in order, so that each scope has subjects of its own: the hard case for an index.
                for n in range(done, done := done + round(count * share)):
                    await add_document(
                        conn, Home(asker.chat_id, asker.person_id), str(n), n * len(articles) // count
                    )
        await conn.execute("set maintenance_work_mem = '256MB'; set max_parallel_maintenance_workers = 0")
        await conn.execute(index)
        await conn.execute("vacuum analyze")
    everyone = [account for audience in audiences.values() for account in audience.accounts]
    return {"100%": replace(Audience.of(asker), accounts=everyone)} | audiences


async def milliseconds(app: Installation, audience: Audience, queries: list[Query], *, steered: bool) -> str:
    times = []
    for before, query in zip([queries[-1], *queries], queries, strict=False):
        start = time.perf_counter()
        await app.library.search(audience, query, thread=Thread([before.text] if steered else []))
        times.append(1000 * (time.perf_counter() - start))
    return "{:.0f} / {:.0f}".format(*np.percentile(times, [50, 95]))


async def index_losses(app: Installation, audience: Audience, embeddings: list[Embedding]) -> str:
    async with app.pool.connection() as conn:
        scope = await find_scope(conn, audience, None, None)
    assert scope
    store = app.library._store
    found = [await store.nearest(one, scope, NEAREST) for one in embeddings]
    with patch.object(vectors, "EXACT_UP_TO", scope.passages):
        exact = [await store.nearest(one, scope, NEAREST) for one in embeddings]
    kept = np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(found, exact, strict=True)])
    best = np.mean([b[0] in a for a, b in zip(found, exact, strict=True)])
    return f"{min(map(len, found))} of {NEAREST} | {best:.1%} | {kept:.1%}"


async def report(app: Installation, audiences: dict[str, Audience], questions: list[str]) -> None:
    queries = [
        await prepare_query(app.vectors, text) for text in questions[:: len(questions) // QUESTIONS + 1]
    ]
    await milliseconds(app, audiences["100%"], queries[:20], steered=True)
    print("| Readable | p50 / p95, ms | With context | Fewest vectors returned | Nearest found | All found |")
    for name, audience in audiences.items():
        cells = [await milliseconds(app, audience, queries, steered=steered) for steered in (False, True)]
        cells.append(
            await index_losses(app, audience, [one.embedding for one in queries[::4] if one.embedding])
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def read_squad(squad: bytes) -> tuple[list[list[str]], list[str]]:
    """The sentences of each article, and the questions."""
    articles = [article["paragraphs"] for article in json.loads(squad)["data"]]
    texts = [" ".join(paragraph["context"] for paragraph in article) for article in articles]
    questions = [
        item["question"] for article in articles for paragraph in article for item in paragraph["qas"]
    ]
    return [re.split(r"(?<=\w\w[.?!]) |(?<=[。？！])(?=.)", text) for text in texts], questions


async def main(squad: bytes, passages: int) -> None:
    articles, questions = read_squad(squad)
    async with scratch_installation() as app:
        await report(app, await fill(app, articles, passages), questions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="in SQuAD's format")
    parser.add_argument("--passages", type=int, default=50_000)
    arguments = parser.parse_args()
    asyncio.run(main(arguments.file.read_bytes(), arguments.passages))
