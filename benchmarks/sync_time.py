"""What a sync costs for each document, at one and at ten times a usual source, each in a fresh installation.

python -m benchmarks.sync_time

The documents are a sentence long, so that the figures are of syncing and not of reading or embedding.
"""

import argparse
import asyncio
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psutil

from benchmarks.corpus import scratch_installation
from remembot.knowledge.sources.kinds import source_meant
from remembot.knowledge.sources.sync import Removed


def write_source(kind: str, folder: Path, numbers: range) -> tuple[str, str | None]:
    """Returns its address and query."""
    texts = {f"door{n}.txt": f"The code of door {n} is {n * 7919 % 10007}." for n in numbers}
    if kind == "database":
        with closing(sqlite3.connect(folder / "team.db")) as db, db:
            db.executescript("drop table if exists doors; create table doors (name, note)")
            db.executemany("insert into doors values (?, ?)", texts.items())
        return f"sqlite:///{folder}/team.db", "select * from doors"
    if kind == "export":
        with ZipFile(folder / "export.zip", "w") as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
        return str(folder / "export.zip"), None
    for path in folder.iterdir():
        path.unlink()
    for name, text in texts.items():
        (folder / name).write_text(text)
    return str(folder), None


def cpu_seconds(data_dir: Path) -> float:
    """Of this process, its parser and its PostgreSQL."""
    server = psutil.Process(int(next(data_dir.rglob("postmaster.pid")).read_text().split()[0]))
    others = {server, *server.children(), *psutil.Process().children(recursive=True)}
    return time.process_time() + sum(sum(process.cpu_times()[:4]) for process in others)


async def measure(kind: str, count: int, folder: Path) -> None:
    async with scratch_installation() as app:
        figures = []
        for numbers, expected in (
            (range(1), {"added": 1}),  # starts the parser and makes the vectors' table
            (range(count + 1), {"unchanged": 1, "added": count}),
            (range(count + 1), {"unchanged": count + 1}),
            (range(1), {"unchanged": 1, "removed": count}),
        ):
            address, query = write_source(kind, folder, numbers)
            start = cpu_seconds(app.settings.data_dir)
            changes = (await app.global_library.syncer()).add(source_meant(address, query=query)[0])
            tally = Counter(
                [("removed" if isinstance(it, Removed) else it.result.outcome) async for it in changes]
            )
            assert tally == expected, tally
            figures.append(f"{1000 * (cpu_seconds(app.settings.data_dir) - start) / count:.2f}")
    print(f"| {kind} | {count:,} | {' | '.join(figures[1:])} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=200, help="in the usual source")
    parser.add_argument("kinds", nargs="*", default=["folder", "export", "database"])
    arguments = parser.parse_args()
    print("| Source | Documents | CPU ms each: new | unchanged | gone |")
    for kind in arguments.kinds:
        for times in 1, 10:
            with tempfile.TemporaryDirectory() as folder:
                asyncio.run(measure(kind, times * arguments.documents, Path(folder)))
