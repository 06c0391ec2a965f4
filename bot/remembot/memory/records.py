"""Reading and writing memories. Their content is in LangGraph's store, under the person's namespace."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, cast

from langgraph.store.base import PutOp
from langgraph.store.postgres.aio import AsyncPostgresStore

from remembot.db.pool import Connection, fetch, fetch_column, fetch_rows, fetch_value
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.query import int_array
from remembot.search.terms import index_terms
from remembot.search.vectors import Embedding, embedding_params

Reach = Literal["here", "private", "everywhere"]
Kind = Literal["identity", "preference", "constraint", "decision", "follow-up", "event", "fact", "summary"]
Topic = Literal[
    "personal", "people", "pets", "home", "work", "food", "interests", "travel", "answers", "health", "money", "other"
]  # fmt: skip

LONGEST_FACT = 2000


@dataclass(frozen=True)
class Note:
    """What a memory says."""

    text: str
    kind: Kind = "fact"
    topic: str = ""
    importance: int = 3
    """From 1, trivial, to 5, vital."""
    date: str = ""
    """When it happened or will: YYYY, YYYY-MM or YYYY-MM-DD."""
    requested: bool = False
    """The person asked for it to be kept."""

    @property
    def standing(self) -> bool:
        """Whether it bears on every answer, as a name or an allergy does."""
        return self.kind in ("identity", "preference", "constraint") and self.importance >= 4

    @property
    def vital(self) -> bool:
        """As an allergy is."""
        return self.topic == "health" and self.standing

    @property
    def sensitive(self) -> bool:
        """Kept only on request."""
        return self.topic in ("health", "money")


@dataclass(frozen=True)
class Origin:
    """Where a memory came from."""

    at: datetime
    open: bool
    messages: Sequence[int] = ()
    segment_id: int | None = None
    command_id: str | None = None
    quoted_person: int | None = None
    quoted_message: int | None = None
    """Whose words they are, if not its owner's, and where they were said."""


@dataclass(frozen=True)
class Memory:
    id: int
    person_id: int
    chat_id: int
    text: str
    kind: Kind
    topic: str
    importance: int
    date: str
    requested: bool
    standing: bool
    reach: Reach
    learned_at: datetime
    superseded_by: int | None

    @property
    def is_summary(self) -> bool:
        return self.kind == "summary"

    @property
    def note(self) -> Note:
        return Note(self.text, self.kind, self.topic, self.importance, self.date, self.requested)


MEMORY_COLUMNS = """
    f.id, f.person_id, f.chat_id, s.value ->> 'text' as text, s.value ->> 'kind' as kind, s.value ->> 'topic' as topic,
    f.importance, s.value ->> 'date' as date, f.requested, f.standing, f.reach, f.learned_at, f.superseded_by
"""
MEMORIES = "memories f join store s on (s.prefix, s.key) = (f.namespace, f.key)"


def namespace(person_key: str, kind: Kind) -> tuple[str, ...]:
    platform, _, user = (
        person_key.replace("%", "%25").replace(".", "%2E").partition(":")
    )  # a label has no period
    return ("user", platform, user, "summaries" if kind == "summary" else "facts")


async def _write(conn: Connection, operations: list[PutOp]) -> None:
    # Built on our connection, the store joins our transaction and stalls nobody else.
    await AsyncPostgresStore(cast(Any, conn)).abatch(operations)


async def add(
    conn: Connection,
    asker: Asker,
    note: Note,
    origin: Origin,
    embedding: Embedding | None,
    reach: Reach = "here",
) -> int:
    id: int = await fetch_value(conn, "select nextval(pg_get_serial_sequence('memories', 'id'))")
    labels = namespace(asker.person_key, note.kind)
    await _write(conn, [PutOp(labels, str(id), vars(note) | {"learned_at": origin.at.isoformat()})])
    await conn.execute(
        """
        insert into memories (
            id, namespace, key, person_id, chat_id, learned_open, learned_at, reach, segment_id, command_id,
            importance, standing, requested, terms, embedder_id, vector, said_at, quoted_person, quoted_message, reconcile_at
        ) values (
            %(id)s, %(namespace)s, %(key)s, %(person)s, %(chat)s, %(open)s, %(at)s, %(reach)s, %(segment_id)s,
            %(command_id)s, %(importance)s, %(standing)s, %(requested)s, %(terms)s::integer[], %(embedder)s,
            %(vector)s::halfvec, %(at)s, %(quoted_person)s, %(quoted_message)s,
            case when coalesce(%(segment_id)s::bigint, %(quoted_person)s::bigint) is null then now() end
        )
        """,
        vars(note)
        | vars(origin)
        | embedding_params(embedding)
        | {
            "id": id,
            "namespace": ".".join(labels),
            "key": str(id),
            "person": asker.person_id,
            "chat": asker.chat_id,
            "reach": reach,
            "standing": note.standing,
            "terms": int_array(index_terms(note.text)),
        },
    )
    await add_sources(conn, id, origin.messages)
    return id


async def add_sources(conn: Connection, id: int, message_ids: Sequence[int]) -> None:
    await conn.execute(
        "insert into memory_sources select %s, id from messages where id = any(%s) on conflict do nothing",
        [id, list(message_ids)],
    )


async def drop_source(conn: Connection, id: int, message_id: int) -> None:
    await conn.execute(
        "delete from memory_sources where memory_id = %s and message_id = %s", [id, message_id]
    )


async def reclassify(conn: Connection, id: int, note: Note) -> None:
    """Changes everything about a note but its text."""
    rows = await fetch_rows(
        conn,
        """
        update memories f set importance = %s, standing = %s, requested = %s from store s
        where f.id = %s and (s.prefix, s.key) = (f.namespace, f.key) returning f.namespace, f.key, s.value
        """,
        [note.importance, note.standing, note.requested, id],
    )
    for prefix, key, value in rows:
        await _write(
            conn, [PutOp(tuple(prefix.split(".")), key, value | vars(note) | {"text": value["text"]})]
        )


async def reword(conn: Connection, id: int, text: str) -> None:
    """It keeps its reach, sources and id. Whether it still corrects another fact is judged afresh."""
    rows = await fetch_rows(
        conn,
        """
        update memories f set terms = %s::integer[], embedder_id = 0, vector = null,
            reconcile_at = case when quoted_person is null then now() end from store s
        where f.id = %s and (s.prefix, s.key) = (f.namespace, f.key) returning f.namespace, f.key, s.value
        """,
        [int_array(index_terms(text)), id],
    )
    for prefix, key, value in rows:
        await _write(conn, [PutOp(tuple(prefix.split(".")), key, value | {"text": text, "date": ""})])
    await conn.execute("update memories set superseded_by = null where superseded_by = %s", [id])


async def mark_said(conn: Connection, id: int, at: datetime) -> None:
    """Saying a thing again counts as a use."""
    await conn.execute(
        "update memories set said_at = greatest(said_at, %s), used_at = now(), uses = uses + 1 where id = %s",
        [at, id],
    )


async def redirect(conn: Connection, old: int, new: int) -> None:
    """What `old` superseded, `new` now does."""
    await conn.execute("update memories set superseded_by = %s where superseded_by = %s", [new, old])


async def restore(conn: Connection, id: int, at: datetime) -> None:
    """Its owner says that it still holds, which counts as asking for it."""
    await conn.execute("update memories set superseded_by = null, reconcile_at = null where id = %s", [id])
    await mark_said(conn, id, at)
    for memory in await load(conn, [id]):
        await reclassify(conn, id, replace(memory.note, requested=True))


async def set_reach(conn: Connection, id: int, reach: Reach) -> None:
    await conn.execute("update memories set reach = %s where id = %s", [reach, id])


async def remove(conn: Connection, ids: Collection[int]) -> None:
    # Closes the gap that a middle version leaves, or the one before it would be current again.
    bridge = """
        update memories earlier set superseded_by = gone.superseded_by, reconcile_at = now() from memories gone
        where gone.id = any(%(ids)s) and earlier.superseded_by = gone.id and earlier.id <> all(%(ids)s)
    """
    while (await conn.execute(bridge, {"ids": list(ids)})).rowcount:
        pass
    rows = await fetch_rows(conn, "select namespace, key from memories where id = any(%s)", [list(ids)])
    await _write(conn, [PutOp(tuple(prefix.split(".")), key, None) for prefix, key in rows])


async def with_earlier_versions(conn: Connection, ids: set[int]) -> set[int]:
    query = """
        with recursive versions as (
            select unnest(%s::bigint[]) as id
            union select f.id from versions join memories f on f.superseded_by = versions.id
        )
        select id from versions
    """
    return set(await fetch_column(conn, query, [list(ids)]))


async def load(conn: Connection, ids: Collection[int]) -> list[Memory]:
    """Applies no audience: for text that will be shown, use `load_readable`."""
    query = f"select {MEMORY_COLUMNS} from {MEMORIES} where f.id = any(%s) order by f.id"
    return await fetch(conn, Memory, query, [list(ids)])


async def copies_of(conn: Connection, message_ids: Collection[int]) -> list[tuple[int, int, str]]:
    """The id of each fact that someone had kept of one of these, that message's id, and the fact's text."""
    query = f"select f.id, quoted_message, s.value ->> 'text' from {MEMORIES} where quoted_message = any(%s::bigint[])"
    return await fetch_rows(conn, query, [int_array(list(message_ids))])


async def load_readable(conn: Connection, audience: Audience, ids: Collection[int]) -> list[Memory]:
    query = f"select {MEMORY_COLUMNS} from {MEMORIES} where f.id = any(%(ids)s) and {audience.memories('f')} order by f.id"
    return await fetch(conn, Memory, query, audience.params | {"ids": list(ids)})


async def current(conn: Connection, audience: Audience) -> list[Memory]:
    """Newest first."""
    query = f"""
        select {MEMORY_COLUMNS} from {MEMORIES} where {audience.current_memories("f")}
        order by f.learned_at desc, f.id desc
    """
    return await fetch(conn, Memory, query, audience.params)


async def history(conn: Connection, audience: Audience) -> list[Memory]:
    """What later facts have replaced, newest first."""
    query = f"""
        select {MEMORY_COLUMNS} from {MEMORIES} where {audience.past_memories("f")} order by f.learned_at desc, f.id desc
    """
    return await fetch(conn, Memory, query, audience.params)


async def everything(conn: Connection, accounts: list[int]) -> list[Memory]:
    """Earlier versions included, and messages of theirs that others have had kept."""
    whose = "f.person_id = any(%(accounts)s) or f.quoted_person = any(%(accounts)s)"
    query = f"select {MEMORY_COLUMNS} from {MEMORIES} where {whose} order by f.id"
    return await fetch(conn, Memory, query, {"accounts": accounts})
