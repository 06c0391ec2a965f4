"""`remembot recall`: what a turn would be given, by the turn's own code."""

import asyncio
import json
import os
import sys
import threading
from argparse import Namespace
from collections.abc import AsyncIterator
from typing import Any

from remembot.agent.recall import recall_memories, recall_messages, recall_passages
from remembot.base.settings import Settings
from remembot.base.text import clean
from remembot.db.pool import fetch_rows
from remembot.people.asker import look_up
from remembot.search.backfill import embed_own
from remembot.search.query import prepare_query
from remembot_adapters.app.installation import Installation, open_installation

Recall = dict[str, list[dict[str, Any]]]


async def recall(settings: Settings, arguments: Namespace) -> None:
    async with open_installation(settings) as installation:
        async for question in _questions(arguments.question):
            found = await _recalled(installation, arguments.user, arguments.chat, clean(question).strip())
            print(json.dumps(found) if arguments.json else _readable(found), flush=True)


async def _questions(words: list[str]) -> AsyncIterator[str]:
    if words:
        yield " ".join(words)
        return
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # A daemon thread on a file of its own, so that Ctrl-C need not wait for a line.
        try:
            with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as stdin:
                for line in stdin:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line.decode("utf-8-sig", errors="replace")


async def _recalled(installation: Installation, user: str, chat: str, question: str) -> Recall:
    if not question:
        return {"memories": [], "messages": [], "passages": []}
    query = await prepare_query(installation.vectors, question)
    async with installation.pool.connection() as conn:
        asker = await look_up(conn, user, chat)
    await embed_own(installation.pool.connection, installation.vectors, query, asker.accounts)
    async with installation.pool.connection() as conn:
        memories = await recall_memories(conn, asker, query, installation.budget)
        messages = [found.message for found in await recall_messages(conn, asker, query, installation.budget)]
        lookup = "select message_id, platform_id from platform_ids where message_id = any(%s)"
        platform_ids: dict[int, str] = dict(
            await fetch_rows(conn, lookup, [[message.id for message in messages]])
        )
    passages = await recall_passages(installation.library, asker, query, installation.budget, memories)
    return {
        "memories": [
            {"text": found.memory.text, "time": found.memory.learned_at.isoformat()} for found in memories
        ],
        "messages": [
            {
                "id": platform_ids.get(message.id),
                "text": message.text,
                "name": None if message.from_bot else message.author_name,
                "time": message.sent_at.isoformat(),
            }
            for message in messages
        ],
        "passages": [
            {"source": p.source, "text": p.text, "section": p.section, "page": p.page} for p in passages
        ],
    }


def _readable(found: Recall) -> str:
    lines = []
    for kind, items in found.items():
        lines += [f"{kind.capitalize()}:"] if items else []
        for item in items:
            speaker = f"{item['name'] or 'Remembot'}: " if "name" in item else ""
            origin = _printable(item["source"]) if "source" in item else item["time"][:10]
            lines.append(f"  {origin}  {_printable(speaker + item['text'])}")
    return "\n".join(lines or ["Nothing recalled."]) + "\n"


def _printable(text: str) -> str:
    """Other people wrote this, and a terminal would obey their control characters."""
    return "".join(character for character in " ".join(text.split()) if character.isprintable())
