"""The passages that one search may look at, in a form that an index can filter by."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from remembot.db.pool import Connection, fetch_rows
from remembot.people.audience import Audience

_WIDE = 0.6
_MOST_WEIGHED = 25_000


@dataclass(frozen=True)
class Scope:
    column: str
    """`shelf`, or `version_id` for a search of chosen documents."""
    ids: list[int]
    hidden: list[int]
    """Versions that are being written or deleted."""
    passages: int
    everywhere: float
    """About how many passages there are in all."""
    has_vectors: bool

    @property
    def weighed(self) -> int:
        """The size that terms are weighed against. It sets how far each is followed, so the cap bounds a search."""
        return min(self.passages, _MOST_WEIGHED)

    def condition(self, alias: str) -> str:
        # Going through a wide scope's entries in the keyword index, once for each term, costs more than
        # reading the few rows outside it. The "+ 0" keeps the index out of it.
        unindexed = " + 0" if self.passages > _WIDE * self.everywhere else ""
        return f"{alias}.{self.column}{unindexed} = any(%(scope)s::bigint[]) and {alias}.version_id <> all(%(hidden)s::bigint[])"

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
            sum(passages)::bigint, (select reltuples from pg_class where oid = 'passages'::regclass),
            to_regclass(%(table)s::text) is not null
        from (
            select {value} as id, sum(d.passages) as passages from documents d
            where {chosen} and {audience.documents("d")} group by 1
        ) readable having count(*) > 0
        """,
        audience.params | {"documents": list(documents or ()), "table": vector_table},
    )
    return Scope(column, *rows[0]) if rows else None
