"""A scratch installation, and a fast way to fill its transcript with messages that already have vectors."""

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from remembot.base.settings import Settings
from remembot.db.pool import Connection, fetch_column
from remembot.models.embedder import Vector
from remembot.search.terms import index_terms
from remembot_adapters.app.installation import Installation, open_installation


@dataclass(frozen=True)
class Said:
    chat: str
    user: str
    name: str
    text: str
    time: datetime


@asynccontextmanager
async def scratch_installation(kept_in: Path | None = None) -> AsyncIterator[Installation]:
    with nullcontext(kept_in) if kept_in else tempfile.TemporaryDirectory() as folder:
        async with open_installation(Settings(data_dir=Path(folder), database_url=None)) as installation:
            await installation.embedder.ready()
            yield installation


async def store(
    conn: Connection, messages: Sequence[Said], vectors: Sequence[Vector], embedder_id: int
) -> list[int]:
    """Returns their ids. A chat whose key is also a user's is private."""
    people = await _ids(conn, "people (key) select key", {said.user for said in messages})
    chats = await _ids(
        conn,
        "chats (key, private) select key, key in (select key from people)",
        {said.chat for said in messages},
    )
    ids = await fetch_column(conn, "select nextval('arrivals') from generate_series(1, %s)", [len(messages)])
    keys = [(id, chats[said.chat], people[said.user]) for id, said in zip(ids, messages, strict=True)]
    cursor = conn.cursor()
    async with cursor.copy(
        "copy messages (id, chat_id, author_id, author_name, text, sent_at) from stdin"
    ) as copy:
        for key, said in zip(keys, messages, strict=True):
            await copy.write_row((*key, said.name, said.text, said.time))
    async with cursor.copy(
        "copy message_terms (message_id, chat_id, author_id, terms) from stdin (format binary)"
    ) as copy:
        copy.set_types(["int8", "int8", "int8", "int4[]"])
        for key, said in zip(keys, messages, strict=True):
            await copy.write_row((*key, index_terms(said.text)))
    async with cursor.copy(
        "copy message_vectors (message_id, chat_id, author_id, embedder_id, vector) from stdin (format binary)"
    ) as copy:
        copy.set_types(["int8", "int8", "int8", "int4", "bytea"])
        for key, vector in zip(keys, vectors, strict=True):
            halfvec = np.array([len(vector), 0], ">u2").tobytes() + vector.astype(">f2").tobytes()
            await copy.write_row((*key, embedder_id, halfvec))
    return ids


async def _ids(conn: Connection, insertion: str, keys: set[str]) -> dict[str, int]:
    query = f"""
        insert into {insertion} from unnest(%s::text[]) key
        on conflict (key) do update set key = excluded.key returning key, id
    """
    return dict(await (await conn.execute(query, [sorted(keys)])).fetchall())
