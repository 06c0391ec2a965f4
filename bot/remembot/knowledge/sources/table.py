"""The operator's sources, as the database knows them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.documents import stored_options

Kind = Literal["file", "folder", "page", "site", "database", "confluence", "export"]


@dataclass(frozen=True)
class KnownSource:
    """The migration that makes the table explains the fields. One that is not stored yet has no id."""

    kind: Kind
    address: str
    query: str = ""
    login: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    id: int | None = None
    cursor: str = ""
    wanted: bool = False
    tried_at: datetime | None = None
    synced_at: datetime | None = None
    error: str = ""
    documents: int = 0

    @property
    def is_one_document(self) -> bool:
        return self.kind in ("file", "page")

    @property
    def note(self) -> str:
        """What the operator would not guess from its times and its error."""
        if self.wanted:
            return "A sync is waiting or under way."
        if not self.tried_at:
            return (
                "Its first reading is under way or was interrupted. It is not on the schedule until one ends."
            )
        return "" if self.documents or self.error else "It gives no documents at present."


_IDENTITY = "hashtextextended(kind || ' ' || address || ' ' || query, 0)"


async def every(conn: Connection) -> list[KnownSource]:
    return await _select(conn, "true", {})


async def load(conn: Connection, id: int) -> KnownSource | None:
    return next(iter(await _select(conn, "id = %(id)s", {"id": id})), None)


async def as_stored(conn: Connection, source: KnownSource) -> KnownSource:
    """One that is added again keeps its id, and its login unless it is given another."""
    same = f"{_IDENTITY} = hashtextextended(%(kind)s || ' ' || %(address)s || ' ' || %(query)s, 0)"
    for stored in await _select(conn, same, vars(source)):
        return replace(stored, options=source.options, login=source.login or stored.login, cursor="")
    return source


async def store(conn: Connection, source: KnownSource) -> int:
    query = f"""
        insert into sources (kind, address, query, login, options)
        values (%(kind)s, %(address)s, %(query)s, %(login)s, %(options)s)
        on conflict ({_IDENTITY}) do update set login = excluded.login, options = excluded.options returning id
    """
    ((id,),) = await fetch_rows(conn, query, vars(source) | {"options": Jsonb(asdict(source.options))})
    return int(id)


async def due(conn: Connection, every: timedelta | None) -> list[int]:
    """What was asked for comes first. With no interval there is nothing else."""
    query = "select id from sources where wanted or tried_at < now() - %s::interval order by wanted desc, tried_at"
    return await fetch_column(conn, query, [every])


async def want_sync(conn: Connection, id: int) -> None:
    await conn.execute("update sources set wanted = true where id = %s", [id])


async def failing(conn: Connection) -> list[int]:
    """Those whose last sync did not get through, unlike one that merely has a file which cannot be read."""
    query = "select id from sources where error <> '' and synced_at is distinct from tried_at order by id"
    return await fetch_column(conn, query)


async def note_sync(
    conn: Connection, id: int, error: str, *, complete: bool = False, cursor: str = ""
) -> None:
    """`complete` is for a sync that went through the whole source. Only one without an error moves the cursor."""
    await conn.execute(
        """
        update sources set wanted = false, tried_at = now(), error = %(error)s,
            synced_at = case when %(complete)s then now() else synced_at end,
            cursor = case when %(error)s = '' then %(cursor)s else cursor end
        where id = %(id)s
        """,
        {"id": id, "error": error, "complete": complete, "cursor": cursor},
    )


async def lock(conn: Connection, ids: Collection[int | None]) -> None:
    """Until the transaction ends, these gain no document."""
    await conn.execute("select from sources where id = any(%s::bigint[]) order by id for update", [list(ids)])


async def drop_emptied(conn: Connection, ids: Collection[int | None]) -> None:
    """Forgets those of them that have no document."""
    async with conn.transaction():
        await lock(conn, ids)
        await conn.execute(
            "delete from sources s where id = any(%s::bigint[]) and not exists (select from documents where source_id = s.id)",
            [list(ids)],
        )


async def _select(conn: Connection, condition: str, params: dict[str, Any]) -> list[KnownSource]:
    cursor = conn.cursor(row_factory=dict_row)
    await cursor.execute(
        f"""
        select s.*, (select count(*) from documents where source_id = s.id) as documents
        from sources s where {condition} order by id
        """,
        params,
    )
    rows = await cursor.fetchall()
    for row in rows:
        row["options"] = stored_options(row["options"])
    return [KnownSource(**row) for row in rows]
