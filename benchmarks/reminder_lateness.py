"""How late reminders are, with 100,000 pending and 1,000 due in one minute, and then 1,000 in one second.

python -m benchmarks.reminder_lateness
"""

import argparse
import asyncio
import statistics
import time
from datetime import UTC, datetime, timedelta

import psycopg

from benchmarks.speed.rig import Rig
from tests.standins.telegram import user

EACH = 10
_PEOPLE = """
    insert into people (key, zone) select 'telegram:' || n, 'UTC' from generate_series(1, %(people)s) n;
"""
_CHATS = "insert into chats (key, private, lane) select key, true, 'telegram' from people"
_PENDING = """
    insert into reminders (person_id, chat_id, private, text, author_name, asked_at, agreed, zone, repeat, due_at, wall)
    select p.id, c.id, false, 'water the plants', '', now(), true, 'UTC', '{"unit": "day"}', due, due at time zone 'UTC'
    from people p join chats c using (key), generate_series(1, %(each)s) n,
        lateral (select now() + interval '1 hour' + (p.id * n %% 9973) * interval '1 hour') later (due)
"""
_BRINGING_FORWARD = """
    update reminders set due_at = %(due)s, wall = %(due)s at time zone 'UTC'
    where id = (select min(r.id) from reminders r join people p on p.id = person_id where key = %(key)s)
"""


async def lateness(rig, conn, people, seconds):
    """From each reminder's time until Telegram's stand-in has it."""
    loop, ahead, arrivals = asyncio.get_running_loop(), 10, []
    began, first = time.monotonic() + ahead, datetime.now(UTC) + timedelta(seconds=ahead)
    offsets = [seconds * n / len(people) for n in range(len(people))]
    for number in people:
        rig.telegram.private(user(number, "Someone"))
        arrivals.append(loop.create_future())
        rig.telegram.waiting[number].append(arrivals[-1])
    times = [
        {"due": first + timedelta(seconds=offset), "key": f"telegram:{number}"}
        for number, offset in zip(people, offsets, strict=True)
    ]
    await conn.cursor().executemany(_BRINGING_FORWARD, times)
    came = await asyncio.wait_for(asyncio.gather(*arrivals), ahead + seconds + 300)
    await asyncio.sleep(3)
    posts = sum(len(rig.telegram.private(user(number, "Someone")).posts) for number in people)
    assert posts == len(people) and not any(name == "sendMessage" for name, _ in rig.telegram.calls), (
        "one came twice"
    )
    return sorted(at - began - offset for at, offset in zip(came, offsets, strict=True))


async def main(pending, due):
    async with (
        Rig("remembot", 0) as rig,
        await psycopg.AsyncConnection.connect(rig.url, autocommit=True) as conn,
    ):
        await conn.execute(_PEOPLE, {"people": max(pending // EACH, 2 * due)})
        await conn.execute(_CHATS)
        await conn.execute(_PENDING, {"each": EACH})
        await conn.execute("analyze")
        (count,) = await (await conn.execute("select count(*) from reminders")).fetchone()
        print(
            f"{count:,} pending. Seconds late:\n\n| Due | Least | Median | 99th percentile | Most |\n|---|---|---|---|---|"
        )
        for turn, (label, seconds) in enumerate({"over one minute": 60, "at the same instant": 0}.items()):
            late = await lateness(rig, conn, range(turn * due + 1, (turn + 1) * due + 1), seconds)
            figures = late[0], statistics.median(late), late[int(0.99 * len(late))], late[-1]
            print(f"| {due:,} {label} | {' | '.join(f'{each:.1f}' for each in figures)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pending", type=int, default=100_000)
    parser.add_argument("--due", type=int, default=1000)
    asyncio.run(main(**vars(parser.parse_args())))
