"""The least that any durable bot can do for a turn: two statements and two HTTP calls."""

import asyncio
import json
import os

import aiohttp
import uvloop
from psycopg_pool import AsyncConnectionPool

TELEGRAM = f"{os.environ['REMEMBOT_TELEGRAM_API_URL']}/bot{os.environ['TELEGRAM_BOT_TOKEN']}"
MODEL = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"


async def main():
    pool = AsyncConnectionPool(
        os.environ["REMEMBOT_DATABASE_URL"], max_size=10, open=False, kwargs={"autocommit": True}
    )
    async with pool, aiohttp.ClientSession() as http, asyncio.TaskGroup() as turns:

        async def execute(*statement):
            async with pool.connection() as conn:
                await conn.execute(*statement)

        async def turn(chat, text):
            await execute("insert into said values (%s, %s)", [chat, text])
            body = {"model": "chat", "stream": True, "messages": [{"role": "user", "content": text}]}
            async with http.post(MODEL, json=body) as response:
                chunks = [
                    json.loads(line[6:]) async for line in response.content if line.startswith(b"data: {")
                ]
            answer = "".join(
                choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"]
            )
            await execute("insert into said values (%s, %s)", [chat, answer])
            async with http.post(
                f"{TELEGRAM}/sendMessage",
                json={"chat_id": chat, "text": answer, "link_preview_options": {"is_disabled": True}},
            ) as response:
                await response.read()

        await execute("create table if not exists said (chat bigint, text text)")
        poll = {"timeout": 50, "allowed_updates": ["message"]}
        while True:
            async with http.post(f"{TELEGRAM}/getUpdates", json=poll) as response:
                for update in (await response.json())["result"]:
                    poll["offset"] = update["update_id"] + 1
                    turns.create_task(turn(update["message"]["chat"]["id"], update["message"]["text"]))


uvloop.run(main())
