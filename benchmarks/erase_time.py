"""How long /forget takes in a large group of five speakers, and how long another chat waits meanwhile.

Words are drawn by Zipf's law: 15 for a message and 50 for a reply. Each reply was given the 40 messages before
it and 30 earlier ones. The whole bot runs in this process, between the stand-ins.
"""

import argparse
import asyncio
import itertools
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from remembot.db.embedded import embedded_database
from remembot.search.terms import index_terms
from tests.harness import ANA, BEN, CAI, Bot
from tests.standins.discord import Discord
from tests.standins.model import Model
from tests.standins.telegram import MENTION, Chat, Telegram
from tests.waiting import until

SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 30_000)]
PATIENCE = 900


async def fill(bot: Bot, chat_key: str, size: int) -> None:
    random, conn, start = np.random.default_rng(0), bot.conn, datetime.now(UTC) - timedelta(days=1)
    odds = 1 / np.arange(1, len(WORDS) + 1)
    drawn = random.choice(len(WORDS), (size, 50), p=odds / odds.sum())
    await conn.execute("insert into people (key) select 'telegram:' || n from generate_series(1, 5) n")
    await conn.execute("insert into chats (key, private) values (%s, false)", [chat_key])
    texts = [" ".join(WORDS[n] for n in row[: 15 if id % 2 else 50]) for id, row in enumerate(drawn, 1)]
    texts[0] += " zorblak"
    async with conn.cursor().copy(
        "copy messages (id, chat_id, author_id, author_name, text, sent_at, answers) from stdin"
    ) as copy:
        for id, text in enumerate(texts, 1):
            speaker = id // 2 % 5 + 1
            who, answers = ((speaker, f"Speaker{speaker}"), None) if id % 2 else ((None, ""), id - 1)
            await copy.write_row((id, 1, *who, text, start + timedelta(milliseconds=answers or id), answers))
    async with conn.cursor().copy(
        "copy message_terms (message_id, chat_id, author_id, terms) from stdin"
    ) as copy:
        for id, text in enumerate(texts, 1):
            await copy.write_row((id, 1, id // 2 % 5 + 1 if id % 2 else None, index_terms(text)))
    async with conn.cursor().copy(
        "copy reply_sources (reply_id, chat_id, accounts, recent, segments, messages, memories) from stdin"
    ) as copy:
        for id in range(2, size + 1, 2):
            recalled = random.integers(1, id, 30).tolist()
            await copy.write_row(
                (id, 1, [(id - 1) // 2 % 5 + 1], list(range(max(id - 41, 1), id - 1)), [], recalled, [])
            )
    await conn.execute("insert into message_vectors select id, chat_id, author_id, 1 from messages")
    await conn.execute("insert into platform_ids select chat_id, -id, id from messages")
    await conn.execute("select setval('arrivals', %s)", [size])
    await conn.execute("vacuum analyze")


async def timed(bot: Bot, group: Chat, command: str) -> tuple[float, float]:
    """Seconds until the answer, and the longest that a private chat waited for one, while the group talked on."""
    chat, other, waits = bot.telegram.private(ANA), bot.telegram.private(BEN), [0.0]
    answers, began = len(chat.posts), time.monotonic()
    chat.say(ANA, command)

    async def keep_asking() -> None:
        for n in itertools.count():
            if n % 5 == 4:
                group.say(CAI, f"{MENTION} still there?")
            asked, had = time.monotonic(), len(other.posts)
            other.say(BEN, "Hello")
            await until(lambda had=had: len(other.posts) > had, "an answer in another chat", PATIENCE)
            waits.append(time.monotonic() - asked)
            await asyncio.sleep(0.5)

    asking = asyncio.create_task(keep_asking())
    await until(lambda: len(chat.posts) > answers, command, PATIENCE)
    seconds = time.monotonic() - began
    await asyncio.sleep(1)
    asking.cancel()
    await bot.idle()
    return seconds, max(waits)


async def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with (
            embedded_database(Path(folder)) as url,
            Model() as model,
            Telegram() as telegram,
            Discord() as discord,
        ):
            bot, group = await Bot.create(url, model, telegram, discord, Path(folder)), telegram.group()
            try:
                await bot.start()
                await fill(bot, group.key, size)
                await bot.tell(BEN, "Hello")
                results = [
                    await timed(bot, group, text)
                    for text in ("/forget zorblak", "/yes", "/forget all", "/yes")
                ]
                kept = await bot.value("select count(*) from messages where answers <= %s", size)
            finally:
                await bot.close()
    seconds = " | ".join(f"{took:.1f}" for took, _ in results)
    print(
        f"| {size:,} | {seconds} | {max(wait for _, wait in results):.1f} | {kept:,} of {size * 2 // 5:,} |",
        flush=True,
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    print(
        "| Messages | `/forget TEXT` | `/yes` | `/forget all` | `/yes` | Longest wait elsewhere | Answers to others kept |"
    )
    print("|---" * 7 + "|")
    for size in parser.parse_args().sizes:
        await measure(size)


if __name__ == "__main__":
    asyncio.run(main())
