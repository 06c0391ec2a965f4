"""Ingestion rate and peak memory, at one and at ten times a usual corpus, each in a fresh process.

python -m benchmarks.knowledge_ingestion xquad.en.json

The corpus is one text file of shuffled sentences, since a single large file is the hard case for memory.
"""

import argparse
import asyncio
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.corpus import scratch_installation
from benchmarks.knowledge_time import read_squad
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.documents import Home, Source
from remembot.knowledge.reading import open_reader


async def ingest(warm_up: Path, corpus: Path) -> tuple[int, float, float]:
    """Passages, seconds, and this process's CPU seconds."""
    async with scratch_installation() as app, open_reader() as reader:
        for path in warm_up, corpus:
            start, cpu = time.perf_counter(), time.process_time()
            chunks = partial(reader.read, path, path.name, ReadOptions())
            added = await app.library.add(Home(), Source(path.name, str(path), "", 0), chunks)
        return added.document.passages, time.perf_counter() - start, time.process_time() - cpu


def measure(sentences: list[str], kilobytes: int) -> None:
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        warm_up, corpus = Path(folder, "first.txt"), Path(folder, "corpus.txt")
        warm_up.write_text(sentences[0], encoding="utf-8")
        with corpus.open("wb") as file:
            while file.tell() < kilobytes * 1000:
                file.write(f"{' '.join(chance.sample(sentences, 4))}\n\n".encode())
        passages, seconds, cpu = asyncio.run(ingest(warm_up, corpus))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"| {kilobytes:,} kB | {passages:,} | {passages / seconds:.1f} | {1000 * cpu / passages:.0f} | {peak:.0f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="in SQuAD's format")
    parser.add_argument(
        "--kilobytes", type=int, default=300, help="the usual corpus: by default, a hundred pages"
    )
    arguments = parser.parse_args()
    articles, _ = read_squad(arguments.file.read_bytes())
    print("| Text | Passages | Passages a second | CPU ms each | Peak memory, MB |", flush=True)
    for times in 1, 10:
        given = ([sentence for article in articles for sentence in article], times * arguments.kilobytes)
        process = multiprocessing.get_context("spawn").Process(target=measure, args=given)
        process.start()
        process.join()
