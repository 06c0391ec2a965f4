"""A scratch installation, and a fast way to fill its transcript with messages that already have vectors."""

import json
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from remembot.db.pool import Connection, fetch_column
from remembot.models.embedder import Vector
from remembot.search.terms import index_terms
from remembot.settings import Settings
from remembot_adapters.installation import Installation, open_installation


@dataclass(frozen=True)
class Said:
    chat: str
    user: str
    name: str
    text: str
    time: datetime


@dataclass(frozen=True)
class Conversation:
    chat: str
    messages: list[Said]
    questions: list[tuple[str, set[int]]]
    """Each with the positions of the messages that hold its answer."""


@asynccontextmanager
async def scratch_installation() -> AsyncIterator[Installation]:
    with tempfile.TemporaryDirectory() as folder:
        async with open_installation(Settings(data_dir=Path(folder), database_url=None)) as installation:
            await installation.embedder.ready()
            yield installation


def read_locomo(path: Path) -> list[Conversation]:
    return [
        _conversation(f"telegram:-{n}", sample) for n, sample in enumerate(json.loads(path.read_bytes()), 1)
    ]


def _conversation(chat: str, sample: dict[str, Any]) -> Conversation:
    sessions, messages, position = sample["conversation"], list[Said](), {}
    for session in range(1, len(sessions)):
        for n, turn in enumerate(sessions.get(f"session_{session}", [])):
            began = sessions[f"session_{session}_date_time"]
            time = datetime.strptime(began, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
            position[tuple(map(int, re.findall(r"\d+", turn["dia_id"])))] = len(messages)
            name = turn["speaker"]
            messages.append(Said(chat, f"{chat}{name}", name, text, time + n * timedelta(seconds=30)))
    questions = []
    for item in sample["qa"]:
        cited = [tuple(map(int, pair)) for pair in re.findall(r"(\d+):(\d+)", " ".join(item["evidence"]))]
        evidence = {position[key] for key in cited if key in position}
        if evidence and item["category"] != 5:  # the fifth has no answer in the conversation
            questions.append((item["question"], evidence))
    return Conversation(chat, messages, questions)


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
    async with cursor.copy("copy message_terms from stdin (format binary)") as copy:
        copy.set_types(["int8", "int8", "int8", "int4[]"])
        for key, said in zip(keys, messages, strict=True):
            await copy.write_row((*key, index_terms(said.text)))
    async with cursor.copy("copy message_vectors from stdin (format binary)") as copy:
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
