"""The few hundred messages worth ranking: the best by keyword, by vector and by date, with their neighbours."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any

from remembot.db.pool import Connection
from remembot.privacy.audience import Audience
from remembot.search.keywords import CUT_SHORT, HOLDERS, keyword_matches, keyword_params
from remembot.search.plans import fetch_planned
from remembot.search.query import Query, int_array
from remembot.search.terms import QueryTerm
from remembot.search.vectors import similarity
from remembot.transcript.dates import Period, period_in
from remembot.transcript.messages import MESSAGE_COLUMNS, Message
from remembot.transcript.speakers import BOT, Subject, subject_of

_BY_KEYWORD = 30
_BY_VECTOR = 30
_BY_DATE = 16
_BY_RECENCY = 4
# More after than before, since an answer follows its question.
_BEFORE, _AFTER = 1, 2
# What a message gains in similarity, at this stage, by the right speaker or the right date.
_HEAD_START = 0.1
# How many are compared exactly, out of the nearest by sketch and out of a period's latest.
_SHORTLIST = 150
_SPEAKERS = 100
# People tell of a day for some time after it.
TOLD_WITHIN = timedelta(days=7)

_UNSEEN = "message_id <> all(%(skip)s::bigint[]) and message_id is distinct from %(before)s::bigint"
_FIELDS = [field.name for field in fields(Message)]


@dataclass(frozen=True)
class Candidates:
    """A question as it was understood, and the messages found for it, in the order said."""

    question: str
    terms: list[QueryTerm]
    subject: Subject
    period: Period | None
    total: int
    """How many messages the audience may read."""
    holders: list[int]
    """How many of those hold each term."""
    rows: list[tuple[Any, ...]]
    columns: dict[str, tuple[Any, ...]]
    """The fields of `Message`, and `terms`, `similarity`, `seconds` and `previous`."""

    def message(self, row: int) -> Message:
        return Message(*self.rows[row][: len(_FIELDS)])


async def find_candidates(
    conn: Connection, audience: Audience, query: Query, before: int | None, skip: Collection[int]
) -> Candidates | None:
    params = audience.params | {
        "accounts": int_array(audience.accounts),
        "before": before,
        "skip": int_array(list(skip)),
    }
    if not (speakers := await _fetch(conn, _speakers_sql(audience), params)):
        return None
    authors, names, last_said, totals = zip(*speakers, strict=True)
    subject = subject_of(query.text, query.terms, dict(zip(authors, names, strict=True)), audience.accounts)
    period = period_in(query.text, datetime.now(UTC), max(last_said))
    terms = [term for term in query.terms if term not in subject.names] or query.terms
    params |= query.params | keyword_params(terms, totals[0])
    params |= {
        "subject": int_array(list(subject.authors)),
        "start": period and period.start,
        "end": period and period.end,
    }
    if not (rows := await _fetch(conn, _candidates_sql(audience), params)):
        return None
    *columns, holders = zip(*rows, strict=True)
    named = dict(zip([*_FIELDS, "terms", "similarity", "seconds", "previous"], columns, strict=True))
    return Candidates(query.text, terms, subject, period, totals[0], holders[0], rows, named)


async def _fetch(conn: Connection, sql: str, params: dict[str, Any]) -> list[tuple[Any, ...]]:
    return await fetch_planned(conn, sql.replace("%(accounts)s", "%(accounts)s::bigint[]"), params)


def _readable(audience: Audience) -> str:
    """The audience's rows of `message_vectors`, in parts that an index can each serve without the table."""
    parts = ["v.chat_id = %(chat)s"]
    if audience.private:
        # Two ranges and not `<>`, which would read this chat's rows again.
        parts += [f"v.author_id = any(%(accounts)s) and v.chat_id {side} %(chat)s" for side in "<>"]
    select = f"select message_id, author_id, embedder_id, sketch from message_vectors v where {audience.messages('v')}"
    return "(" + " union all ".join(f"{select} and {part}" for part in parts) + ") readable"


def _speakers_sql(audience: Audience) -> str:
    """The most active, by their latest names. No rows if there is nothing new to find."""
    return f"""
        select coalesce(m.author_id, {BOT}), m.author_name, m.sent_at, total from (
            select max(message_id) as id, sum(count(*)) over ()::bigint as total from {_readable(audience)}
            where exists (select from {_readable(audience)} where {_UNSEEN})
            group by author_id order by count(*) desc limit {_SPEAKERS}
        ) latest, {_row("messages", "id", "latest.id")} m
    """


def _candidates_sql(audience: Audience) -> str:
    distance = "case when embedder_id = %(embedder)s then sketch <~> (select binary_quantize(%(vector)s::halfvec)) end"
    nearness = f"{similarity('v')} + {_HEAD_START} * (coalesce(v.author_id, {BOT}) = any(%(subject)s::bigint[]))::integer"
    vector = f"{_row('message_vectors', 'message_id', 'found.id')} v"
    terms = f"{_row('message_terms', 'message_id', 'found.id')} t"
    return f"""
        with {keyword_matches("message_terms", "message_id", audience.messages("k"))},
        by_keyword as (
            select id from (select id, score from keyword_matches order by score desc, id desc limit {_BY_KEYWORD * 3}) found, {vector}
            where {_UNSEEN} order by score + 8 * coalesce({nearness}, 0) desc, id desc limit {_BY_KEYWORD}
        ), by_vector as (
            select id from (
                select message_id as id from {_readable(audience)} where %(embedder)s <> 0
                order by {distance} limit {_SHORTLIST}
            ) found, {vector}
            where v.embedder_id = %(embedder)s and {_UNSEEN} order by {nearness} desc, id desc limit {_BY_VECTOR}
        ), by_date as (
            select id from (
                ({_said("%(start)s::timestamptz", "%(end)s::timestamptz", "desc")})
                union all ({_said("%(end)s::timestamptz", f"%(end)s::timestamptz + interval '{TOLD_WITHIN.days} days'", "asc")})
            ) found, {vector}
            where {_UNSEEN} order by coalesce({nearness}, 0) + {_HEAD_START} * (sent_at < %(end)s::timestamptz)::integer desc, id desc limit {_BY_DATE}
        ), by_recency as (
            select id from ({_said("'-infinity'", "'infinity'", "desc")}) found, {terms}
            where {CUT_SHORT} and {_UNSEEN} and t.terms && %(variants)s::integer[] limit {_BY_RECENCY}
        ), runs as materialized (
            select array(select id from ({_beside("<", "desc", _BEFORE)}) earlier order by sent_at, turn, id)
                || s.id || array(select id from ({_beside(">", "asc", _AFTER)}) later) as ids
            from (table by_keyword union table by_vector union table by_date union table by_recency) seeds,
                {_row("messages", "id", "seeds.id")} s
        ), found as (
            select ids[n] as id, max(ids[n - 1]) as previous from runs, generate_subscripts(ids, 1) n group by 1
        )
        select {MESSAGE_COLUMNS}, t.terms, {similarity("v")}, date_part('epoch', m.sent_at), previous,
            case when row_number() over (order by m.chat_id, m.sent_at, m.turn, m.id) = 1 then {HOLDERS} end
        from found, {_row("messages", "id", "found.id")} m, {terms}, {vector}
        where {audience.messages("m")} and m.turn < coalesce(%(before)s::bigint, m.turn + 1)
        order by m.chat_id, m.sent_at, m.turn, m.id
    """


def _row(table: str, key: str, value: str) -> str:
    """A look-up by key. `offset 0` stops the planner from making it a join that reads everyone's rows."""
    return f"lateral (select * from {table} where {key} = {value} offset 0)"


def _said(start: str, end: str, direction: str) -> str:
    return f"""
        select id, sent_at from messages where chat_id = %(chat)s and sent_at >= {start} and sent_at < {end}
        order by sent_at {direction} limit {_SHORTLIST}
    """


def _beside(side: str, direction: str, count: int) -> str:
    return f"""
        select id, sent_at, turn from messages
        where chat_id = s.chat_id and (sent_at, turn, id) {side} (s.sent_at, s.turn, s.id)
        order by sent_at {direction}, turn {direction}, id {direction} limit {count}
    """
