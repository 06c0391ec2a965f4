"""The passages that one search may look at, in a form that an index can filter by."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from remembot.db.pool import Connection, fetch_rows
from remembot.privacy.audience import Audience


@dataclass(frozen=True)
class Scope:
    column: str
    """`shelf`, or `version_id` for a search of chosen documents."""
    ids: list[int]
    hidden: list[int]
    """Versions that are being written or deleted."""
    passages: int
    has_vectors: bool

    def condition(self, alias: str) -> str:
        return f"{alias}.{self.column} = any(%(scope)s::bigint[]) and {alias}.version_id <> all(%(hidden)s::bigint[])"

    @property
    def params(self) -> dict[str, Any]:
        return {"scope": self.ids, "hidden": self.hidden}

    @property
    def filter(self) -> dict[str, Any]:
        """The same condition, for the vector store."""
        within = {self.column: {"$in": self.ids}}
        return {"$and": [within, {"version_id": {"$nin": self.hidden}}]} if self.hidden else within


async def find_scope(
    conn: Connection, audience: Audience, documents: Collection[int] | None, vector_table: str | None
) -> Scope | None:
    """None if the audience has nothing to read."""
    if documents is None:
        column, value, chosen = "shelf", "d.shelf", "true"
    else:
        column, value = "version_id", "(select id from document_versions where document_id = d.id)"
        chosen = "d.id = any(%(documents)s::bigint[])"
    rows = await fetch_rows(
        conn,
        f"""
        select array_agg(id), array(select id from document_versions where document_id is null),
            sum(passages)::bigint, to_regclass(%(table)s::text) is not null
        from (
            select {value} as id, sum(d.passages) as passages from documents d
            where {chosen} and {audience.documents("d")} group by 1
        ) readable having count(*) > 0
        """,
        audience.params | {"documents": list(documents or ()), "table": vector_table},
    )
    return Scope(column, *rows[0]) if rows else None
