"""Messages as a search reads them: by column, with their terms and sketches, for arithmetic on all at once."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from functools import cached_property
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import TupleRow

from remembot.db.pool import Connection
from remembot.people.audience import Audience
from remembot.search.bm25 import Scores
from remembot.search.plans import fetch_planned
from remembot.search.query import Query, int_array
from remembot.search.vectors import embedding_params, similarity
from remembot.transcript.messages import MESSAGE_COLUMNS, Message
from remembot.transcript.speakers import BOT

Indices = NDArray[np.intp]

_FIELDS = [field.name for field in fields(Message)]
_ORDER = itemgetter(*map(_FIELDS.index, ["chat_id", "sent_at", "turn", "id"]))
# Among a handful of messages, two that hold a term do not make it common.
_FEWEST_TO_JUDGE = 100


def by_keys(table: str, key: str, array: str) -> str:
    """SQL for many look-ups in one pass of the index. `offset 0` stops the planner from choosing another."""
    return f"(select * from {table} where {key} = any({array}) offset 0)"


class Rows:
    def __init__(self, records: Sequence[TupleRow]) -> None:
        self.records = records
        names = [*_FIELDS, "seconds", "terms", "sketch", "similarity"]
        self.columns = dict(zip(names, zip(*self.records, strict=True), strict=True))
        self.row_of: dict[int | None, int] = {id: row for row, id in enumerate(self.columns["id"])}
        self.ids = np.array(self.columns["id"])
        self.authors = np.array([author or BOT for author in self.columns["author_id"]])
        self.seconds: Scores = np.array(self.columns["seconds"])
        # Each term follows its own length.
        self.terms = np.frombuffer(b"".join(self.columns["terms"]), ">i4")[1::2].astype(np.int64)
        """Every message's, end to end."""
        self.term_counts = np.fromiter(map(len, self.columns["terms"]), np.intp) // 8
        self.term_rows = np.repeat(np.arange(len(records)), self.term_counts)

    @classmethod
    def as_said(cls, records: Sequence[TupleRow]) -> Self:
        return cls(sorted(records, key=_ORDER))

    def __len__(self) -> int:
        return len(self.records)

    def message(self, row: int) -> Message:
        return Message(*self.records[row][: len(_FIELDS)])

    def said_by(self, groups: Sequence[Collection[int]]) -> Scores:
        """1 where a message (a row) is by any author of a group (a column)."""
        said = np.zeros((len(self), len(groups)))
        for column, authors in enumerate(groups):
            for author in authors:
                said[self.authors == author, column] = 1
        return said

    def holding(self, groups: Sequence[Collection[int]]) -> Scores:
        """1 where a message (a row) has any term of a group (a column)."""
        held = np.zeros((len(self), len(groups)))
        terms, rows = self.postings
        sought = np.array([term for group in groups for term in group], np.int64)
        columns = [column for column, group in enumerate(groups) for _ in group]
        starts, ends = terms.searchsorted(sought).tolist(), terms.searchsorted(sought, "right").tolist()
        for column, start, end in zip(columns, starts, ends, strict=True):
            if start < end:
                held[rows[start:end], column] = 1
        return held

    @cached_property
    def postings(self) -> tuple[NDArray[np.int64], Indices]:
        """Terms in order, each once for every row that holds it, and those rows."""
        pairs = np.sort(self.terms << 32 | self.term_rows)
        pairs = pairs[np.diff(pairs, prepend=pairs[:1] - 1) != 0]
        return pairs >> 32, pairs & 0xFFFFFFFF

    @cached_property
    def rarities(self) -> Scores:
        """For each posting, from near 0 for a term that all these rows hold to 1 for one that no other does."""
        terms, _ = self.postings
        holders = np.diff(np.flatnonzero(np.append(np.diff(terms, prepend=terms[:1] - 1), 1)))
        return np.repeat(1 - np.log(holders) / np.log(max(len(self), _FEWEST_TO_JUDGE)), holders)


async def read_records(
    conn: Connection, audience: Audience, query: Query, before: int | None, ids: Collection[int]
) -> list[TupleRow]:
    """For `Rows`: those that are indexed, that the audience may read, and that come before the turn `before`."""
    wanted = "%(ids)s::bigint[]"
    # A full join is never a nested loop, which the planner would choose since it expects ten rows.
    # Arrays come as bytes, less their 20 of header: numpy reads those many times faster than lists.
    sql = f"""
        select * from (
            select {MESSAGE_COLUMNS}, date_part('epoch', m.sent_at),
                case when v.message_id is not null then substr(array_send(t.terms), 21) end as terms,
                case when v.embedder_id = %(embedder)s then varbit_send(v.sketch) end, {similarity("v")}
            from (
                select * from {by_keys("messages", "id", wanted)} m
                where {audience.messages("m")} and m.turn < coalesce(%(before)s::bigint, m.turn + 1)
            ) m
            full join {by_keys("message_terms", "message_id", wanted)} t on t.message_id = m.id
            full join {by_keys("message_vectors", "message_id", wanted)} v on v.message_id = m.id
            offset 0
        ) m where id is not null and terms is not null
    """
    params = audience.params | embedding_params(query.embedding)
    params |= {"accounts": int_array(audience.accounts), "before": before, "ids": int_array(sorted(ids))}
    return await fetch_planned(conn, sql, params)
