"""Recall of one conversation as a single chat, and with its sittings dealt out to ten shared channels."""

import argparse
import asyncio
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, pairwise
from pathlib import Path

from benchmarks.community.server import found
from benchmarks.corpus import scratch_installation, store
from benchmarks.recall_data import read_conversations
from benchmarks.recall_quality import Case, ask, report
from remembot.people import rooms
from remembot.people.asker import look_up
from remembot.search.query import prepare_query

CHANNELS = 10
_SILENCE = timedelta(hours=1)
_SHARE = f"""
    with m as (
        update messages m set shared_in = r.id from chats c join rooms r using (key) where c.id = m.chat_id
        returning m.id, shared_in, {rooms.shelf("shared_in", "sent_at")} as shelf
    ), terms as (update message_terms set shared_in = m.shared_in, shelf = m.shelf from m where message_id = m.id)
    update message_vectors set shared_in = m.shared_in, shelf = m.shelf from m where message_id = m.id
"""


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="labelled conversations, of which the first is used")
    talk = read_conversations(parser.parse_args().file)[0]
    sittings = accumulate((b.time - a.time > _SILENCE for a, b in pairwise(talk.messages)), initial=0)
    async with scratch_installation() as installation, installation.pool.connection() as conn:
        vectors = await installation.embedder.documents([said.text for said in talk.messages])
        queries = [await prepare_query(installation.vectors, question.text) for question in talk.questions]
        channels = await found(conn, "discord:server", CHANNELS)
        spread = [
            replace(said, chat=channels[n % CHANNELS])
            for said, n in zip(talk.messages, sittings, strict=True)
        ]
        for label, messages in {"One chat": talk.messages, f"{CHANNELS} channels": spread}.items():
            ids = await store(conn, messages, vectors, installation.vectors.embedder_id)
            await conn.execute(_SHARE)
            await conn.execute("vacuum analyze")
            asker = await look_up(conn, talk.asker, messages[0].chat)
            cases = [
                Case(asker, query, {ids[n] for n in question.evidence}, [])
                for query, question in zip(queries, talk.questions, strict=True)
            ]
            report(label, [await ask(conn, case) for case in cases])


if __name__ == "__main__":
    asyncio.run(main())
