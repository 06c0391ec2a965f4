"""How many requests for a reminder, in plain words, a model gets set for the right time.

OPENAI_BASE_URL=… REMEMBOT_MODEL=… python -m benchmarks.reminder_requests
"""

import argparse
import asyncio
import os
import tempfile
import tomllib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import psycopg

from benchmarks.speed.rig import REMEMBOT
from remembot.base.zones import Calendar
from remembot.db.embedded import embedded_database
from remembot.reminders import records
from tests.standins.telegram import Telegram, user
from tests.waiting import until

SAID_AT = datetime(2027, 1, 13, 14, 20, tzinfo=UTC)


async def outcome(conn, number, expected):
    """A reminder that waits for a yes shows its time, so it counts, but apart."""
    own = "r.person_id = (select id from people where key = %(key)s)"
    found = await records.select(conn, own, {"key": f"telegram:{number}"})
    times = []
    for reminder in found:
        first = reminder.timing or reminder.draft.timing(SAID_AT, Calendar())
        times += [f"{each.due_at:%m-%d %H:%M}" for each in (first, first.after(first.due_at, "UTC")) if each]
        times += ["another year"] * (first.due_at.year != SAID_AT.year)
    if not found:
        return "none set"
    return ("right" if times == expected else "wrong") + (", after a yes" if found[0].draft else "")


async def main(cases):
    with tempfile.TemporaryDirectory() as folder:
        async with embedded_database(Path(folder)) as url, Telegram() as telegram:
            env = {name: value for name, value in os.environ.items() if not name.startswith("DISCORD_")}
            env |= telegram.environment | {
                "REMEMBOT_DATABASE_URL": url,
                "REMEMBOT_DATA_DIR": folder,
                "REMEMBOT_OWNERS": "telegram:1",
                "REMEMBOT_ALLOW": "*",
                "REMEMBOT_TIMEZONE": "UTC",
                "REMEMBOT_HTTP_PORT": "0",
                "REMEMBOT_LOG_LEVEL": "WARNING",
            }
            # With no scheduler, nothing comes due and nothing is summarised.
            bot = await asyncio.create_subprocess_exec(
                REMEMBOT, "run", "--role", "gateway,worker", env=env, cwd=folder
            )
            try:
                async with await psycopg.AsyncConnection.connect(url, autocommit=True) as conn:
                    await conn.execute("set timezone = 'UTC'")
                    await score(telegram, conn, tomllib.loads(cases.read_text("utf-8")))
            finally:
                bot.terminate()
                await bot.wait()


async def score(telegram, conn, groups):
    number, totals = 0, {name: Counter() for name in groups}
    for name, cases in groups.items():
        for words, expected in cases.items():
            number += 1
            chat = telegram.private(person := user(number, "Sam"))
            chat.say(person, words, date=int(SAID_AT.timestamp()))
            await until(lambda chat=chat: chat.posts, "an answer", 900)
            totals[name][result := await outcome(conn, number, expected)] += 1
            print(f"{result}: {words}\n    {chat.texts[0]!r}", flush=True)
    for name, counts in totals.items():
        print(f"{name}: {dict(counts.most_common())}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, default=Path(__file__).with_suffix(".toml"))
    asyncio.run(main(parser.parse_args().cases))
