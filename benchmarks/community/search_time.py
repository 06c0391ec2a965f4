"""How long recall takes on a server whose messages are spread over 200 shared channels.

A message is two LoCoMo sentences, as in `recall_time`. A channel's share of the talk falls with its rank, as does a
member's, and the questions are asked in a channel of middling size.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from benchmarks.community.server import found
from benchmarks.corpus import scratch_installation
from benchmarks.recall_time import BEGINNING, SPAN, material, timed
from remembot.agent.recall import recall_messages
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.people import rooms
from remembot.people.asker import look_up
from remembot.search.query import int_array, prepare_query
from remembot.search.terms import index_terms
from remembot_adapters.app.installation import Installation

CHANNELS, MEMBERS, ASKED_IN = 200, 2000, 20
_TABLES = ["messages", "message_terms", "message_vectors"]
_FILL = f"""
    with drawn as materialized (
        select nextval('arrivals') as id, %(beginning)s + %(span)s * n / %(size)s as sent_at,
            %(server)s || '-' || floor(power({CHANNELS} + 1, random()) - 1) as key,
            'discord:' || floor(power({MEMBERS} + 1, random())) as author,
            random(1, %(sentences)s::integer) as one, random(1, %(sentences)s::integer) as other
        from generate_series(1, %(size)s::integer) n
    ), placed as materialized (
        select drawn.id, c.id as chat_id, p.id as author_id, sent_at, one, other,
            case when r.shared_since is not null then r.id end as shared_in
        from drawn join chats c using (key) join rooms r using (key) join people p on p.key = author order by 1
    ), said as not materialized (
        select placed.*, a.text || ' ' || b.text as text, a.terms || b.terms as terms,
            l2_normalize(a.vector + b.vector) as vector, {rooms.shelf("shared_in", "sent_at")} as shelf
        from placed join sentences a on a.n = one join sentences b on b.n = other
    ), messages as (
        insert into messages (id, chat_id, author_id, author_name, text, sent_at, shared_in)
        select id, chat_id, author_id, coalesce((%(names)s::text[])[author_id], 'Member' || author_id), text, sent_at, shared_in from said
    ), terms as (
        insert into message_terms (message_id, chat_id, author_id, terms, shared_in, shelf)
        select id, chat_id, author_id, terms, shared_in, shelf from said
    )
    insert into message_vectors (message_id, chat_id, author_id, embedder_id, vector, shared_in, shelf)
    select id, chat_id, author_id, %(embedder)s, vector, shared_in, shelf from said
"""


@asynccontextmanager
async def _loading(conn: Connection) -> AsyncIterator[None]:
    """Indexes are much faster built afterwards."""
    indexes = await fetch_rows(
        conn,
        """
        select indexrelid::regclass::text, pg_get_indexdef(indexrelid) from pg_index
        where indrelid = any(%s::regclass[]) and not indisprimary
        """,
        [_TABLES],
    )
    async with conn.transaction():
        await conn.execute(
            "set local session_replication_role = replica; set local enable_seqscan = on;"
            "set local plan_cache_mode = auto; set local work_mem = '256MB'; set local maintenance_work_mem = '1GB'"
        )
        for name, _ in indexes:
            await conn.execute(f"drop index {name}")
        yield
        for _, definition in indexes:
            await conn.execute(definition)
    await conn.execute("vacuum analyze")


async def _build(
    installation: Installation,
    conn: Connection,
    sizes: dict[str, int],
    sentences: list[str],
    names: list[str],
) -> None:
    vectors = await installation.embedder.documents(sentences)
    await conn.execute(
        "create temporary table sentences (n integer primary key, text text, terms integer[], vector halfvec)"
    )
    await conn.cursor().executemany(
        "insert into sentences values (%s, %s, %s::integer[], %s::halfvec)",
        [(n + 1, text, int_array(index_terms(text)), vectors[n]) for n, text in enumerate(sentences)],
    )
    await conn.execute("analyze sentences; select setseed(0)")
    async with _loading(conn):
        await conn.execute(f"insert into people (key) select 'discord:' || generate_series(1, {MEMBERS})")
        for server, size in sizes.items():
            await found(conn, server, CHANNELS, sharing="shared" in server)
            await conn.execute("analyze people, chats, rooms")
            given = {"server": server, "size": size, "names": names, "sentences": len(sentences)}
            constant = {"beginning": BEGINNING, "span": SPAN, "embedder": installation.vectors.embedder_id}
            await conn.execute(_FILL, given | constant, prepare=False)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="the source of sentences and questions")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument(
        "--keep", type=Path, help="a folder for the database, which a later run then uses as it is"
    )
    arguments = parser.parse_args()
    sentences, names, questions = material(arguments.locomo)
    sizes = {f"discord:{size}-shared": size for size in arguments.sizes} | {
        "discord:apart": min(arguments.sizes)
    }
    async with scratch_installation(arguments.keep) as installation, installation.pool.connection() as conn:
        if not await fetch_value(conn, "select exists (table messages)"):
            await _build(installation, conn, sizes, sentences, names)
        queries = [await prepare_query(installation.vectors, question) for question in questions]
        print("| Messages on the server | Shared channels | p50 | p95 | CPU p50 | CPU p95 |")
        print("|---" * 6 + "|")
        for server, size in sizes.items():
            asker = await look_up(conn, "discord:admin", f"{server}-{ASKED_IN}")
            search = partial(recall_messages, conn, asker, budget=installation.budget)
            figures = " | ".join(f"{value:.0f}" for value in await timed(conn, search, queries))
            print(f"| {size:,} | {len(asker.rooms)} | {figures} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
