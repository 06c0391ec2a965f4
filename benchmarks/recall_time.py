"""How long recall takes in a large chat, beside plain vector search, alone and among other people's messages.

The corpus takes seconds to build. A message is two LoCoMo sentences drawn at random, so words are as common
as in real talk, and its vector is the normalised sum of the two sentences' real vectors.
"""

import argparse
import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.corpus import Said, scratch_installation, store
from benchmarks.recall_data import read_conversations
from remembot.agent.recall import recall_messages
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.models.embedder import Vector
from remembot.people.asker import look_up
from remembot.search.query import Query, prepare_query
from remembot_adapters.app.installation import Installation

SENTENCES, QUESTIONS, BATCH = 4000, 100, 10_000
BEGINNING, SPAN = datetime(2022, 1, 1, tzinfo=UTC), timedelta(days=730)
PLAIN = """
    select m.text from (
        select message_id from message_vectors where chat_id = %(chat)s order by vector <#> %(vector)s::halfvec limit 50
    ) nearest join messages m on m.id = message_id
"""


class Writer:
    def __init__(
        self, sentences: list[str], vectors: Sequence[Vector], names: list[str], embedder_id: int
    ) -> None:
        self._sentences, self._vectors = sentences, np.array(vectors)
        self._names, self._embedder_id = names, embedder_id
        self._random = np.random.default_rng(0)

    async def fill(self, conn: Connection, chats: Sequence[str]) -> None:
        """One message for each entry of `chats`, in that order, over two years."""
        for start in range(0, len(chats), BATCH):
            batch = chats[start : start + BATCH]
            pairs = self._random.integers(len(self._sentences), size=(len(batch), 2))
            messages = [
                self._said(chat, pair, n / len(chats))
                for n, (chat, pair) in enumerate(zip(batch, pairs, strict=True), start)
            ]
            sums = self._vectors[pairs].sum(axis=1)
            await store(
                conn, messages, list(sums / np.linalg.norm(sums, axis=1, keepdims=True)), self._embedder_id
            )
        await conn.execute("vacuum analyze")

    def _said(self, chat: str, pair: Sequence[int], progress: float) -> Said:
        name = self._names[self._random.integers(len(self._names))]
        user = f"{chat}{name}" if "-" in chat else chat
        return Said(chat, user, name, " ".join(self._sentences[n] for n in pair), BEGINNING + progress * SPAN)


async def timed(
    conn: Connection, search: Callable[[Query], Awaitable[object]], queries: Sequence[Query]
) -> list[float]:
    """Milliseconds: the median and 95th percentile by the clock, and then by Python's and PostgreSQL's CPU time."""
    for query in queries[:15]:  # until the statements are prepared and their plans have settled
        await search(query)
    server = Path(f"/proc/{await fetch_value(conn, 'select pg_backend_pid()')}/schedstat")

    def cpu() -> float:
        return time.thread_time() + (int(server.read_text().split()[0]) / 1e9 if server.exists() else np.nan)

    spent = []
    for query in queries:
        start, began = time.perf_counter(), cpu()
        await search(query)
        spent.append((time.perf_counter() - start, cpu() - began))
    return [*1000 * np.percentile(spent, [50, 95], axis=0).T.ravel()]


async def measure(
    installation: Installation, conn: Connection, label: str, chat: str, queries: Sequence[Query]
) -> None:
    asker = await look_up(conn, chat, chat)
    ours = await timed(conn, lambda query: recall_messages(conn, asker, query, installation.budget), queries)
    plain = await timed(
        conn, lambda query: fetch_rows(conn, PLAIN, query.params | {"chat": asker.chat_id}), queries
    )
    figures = " | ".join(f"{value:.1f}" for value in (*ours, *plain[:2], ours[1] / plain[1]))
    print(f"| {label} | {figures} |", flush=True)


def material(locomo: Path) -> tuple[list[str], list[str], list[str]]:
    """Sentences, names and questions."""
    talks = read_conversations(locomo)
    said = [one for talk in talks for one in talk.messages]
    sentences = list(
        dict.fromkeys(s for one in said for s in re.split(r"(?<=[.!?]) ", one.text) if len(s) > 25)
    )
    sentences = sentences[:: max(1, len(sentences) // SENTENCES)][:SENTENCES]
    questions = [question.text for talk in talks for question in talk.questions]
    questions = questions[:: max(1, len(questions) // QUESTIONS)][:QUESTIONS]
    return sentences, sorted({one.name for one in said}), questions


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="the source of sentences and questions")
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 2000, 10_000, 100_000])
    arguments = parser.parse_args()
    sentences, names, questions = material(arguments.locomo)
    async with scratch_installation() as installation, installation.pool.connection() as conn:
        vectors = await installation.embedder.documents(sentences)
        writer = Writer(sentences, vectors, names, installation.vectors.embedder_id)
        queries = [await prepare_query(installation.vectors, question) for question in questions]
        print("| Messages in the chat | p50 | p95 | CPU p50 | CPU p95 | Plain p50 | Plain p95 | p95 ratio |")
        print("|---" * 8 + "|")
        for size in arguments.sizes:
            await conn.execute("truncate people, chats cascade")
            await writer.fill(conn, ["telegram:-1"] * size)
            await measure(installation, conn, f"{size:,}, a group alone", "telegram:-1", queries)
        await conn.execute("truncate people, chats cascade")
        await writer.fill(
            conn, ["telegram:-1", "telegram:1", *(f"telegram:-{n}" for n in range(2, 10))] * 10_000
        )
        await measure(installation, conn, "10,000, a group among 90,000 others", "telegram:-1", queries)
        await measure(installation, conn, "10,000, private, among 90,000 others", "telegram:1", queries)


if __name__ == "__main__":
    asyncio.run(main())
