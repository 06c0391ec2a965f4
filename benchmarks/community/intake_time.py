"""How fast `remembot import` makes history searchable by keyword, and what live turns take meanwhile."""

import argparse
import asyncio
import json
import os
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import psycopg

from benchmarks.recall_time import BEGINNING, SPAN, material
from benchmarks.speed.rig import REMEMBOT, Rig
from remembot.db.pool import Connection, fetch_value

_TURNS, _PAUSE_SECONDS = 40, 0.2
_IMPORTED = "chat_id = any(array(select id from chats where key like 'telegram:-%'))"


def write_history(path: Path, locomo: Path, size: int) -> None:
    (sentences, names, _), chance = material(locomo), random.Random(0)
    with path.open("w") as file:
        for n in range(size):
            who, text = chance.randrange(len(names)), " ".join(chance.sample(sentences, 2))
            said = {
                "chat": f"telegram:-{1 + n * 10 // size}",
                "user": f"telegram:{1000 + who}",
                "name": names[who],
            }
            when = (BEGINNING + SPAN * n / size).isoformat()
            print(json.dumps(said | {"id": str(n), "time": when, "text": text}), file=file)


async def talk(rig: Rig, ended: Callable[[int], bool] = lambda turns: turns == _TURNS) -> list[float]:
    seconds: list[float] = []
    while not ended(len(seconds)):
        seconds.append(await rig.turn(1 + len(seconds) % 20))
        await asyncio.sleep(_PAUSE_SECONDS)
    return seconds


async def reaches(conn: Connection, count: int) -> int:
    query = f"select count(*) from message_terms where {_IMPORTED}"
    while (stored := int(await fetch_value(conn, query))) < count:  # noqa: ASYNC110
        await asyncio.sleep(0.25)
    return stored


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="the source of sentences")
    parser.add_argument("--size", type=int, default=40_000)
    arguments = parser.parse_args()
    async with (
        Rig("remembot", 300) as rig,
        await psycopg.AsyncConnection.connect(rig.url, autocommit=True) as conn,
    ):
        write_history(history := rig.folder / "history.jsonl", arguments.locomo, arguments.size)
        await asyncio.gather(*(rig.converse(chat, 2) for chat in range(1, 21)))
        turns = {"before": await talk(rig)}
        env = os.environ | {"REMEMBOT_DATABASE_URL": rig.url, "REMEMBOT_DATA_DIR": str(rig.folder / "data")}
        importing = await asyncio.create_subprocess_exec(REMEMBOT, "import", history, env=env, cwd=rig.folder)

        def clocks() -> np.ndarray:
            return np.array(
                [time.monotonic(), rig.cpu_seconds() + sum(psutil.Process(importing.pid).cpu_times()[:2])]
            )

        try:
            first, began = await reaches(conn, 1), clocks()
            storing = asyncio.create_task(reaches(conn, arguments.size))
            talking = asyncio.create_task(talk(rig, lambda _: storing.done()))
            await storing
            by_the_clock, by_cpu = (arguments.size - first) / (clocks() - began)
            turns["while it is stored"] = await talking
            print(
                f"By keyword: {by_the_clock:,.0f} messages a second, and {by_cpu:,.0f} for each second of CPU"
            )
            turns["while it is embedded"] = await talk(rig)
        finally:
            importing.terminate()
            await importing.wait()
    for phase, seconds in turns.items():
        median, slow = 1000 * np.percentile(seconds, [50, 95])
        print(f"A live turn {phase}: p50 {median:.0f} ms, p95 {slow:.0f} ms, of {len(seconds)}")


if __name__ == "__main__":
    asyncio.run(main())
