"""The few hundred messages worth ranking: the best by keyword, by vector and by date, with their neighbours."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from remembot.db.pool import Connection
from remembot.people.audience import Audience
from remembot.search.dates import Period, period_in
from remembot.search.keywords import CUT_SHORT, HOLDERS, keyword_params
from remembot.search.plans import fetch_planned
from remembot.search.query import Query, int_array
from remembot.search.terms import QueryTerm
from remembot.search.vectors import similarity
from remembot.transcript.rows import Rows, by_keys, read_records
from remembot.transcript.shelves import message_matches, vectors_within_reach
from remembot.transcript.sketches import PACKED, Sketches
from remembot.transcript.speakers import BOT, Subject, subject_of
from remembot.transcript.superseded import replacements

_BY_KEYWORD = 30
_BY_VECTOR = 70
_BY_DATE = 16
_BY_RECENCY = 4
# How many of a source bring their neighbours: more after than before, since an answer follows its question.
_WITH_NEIGHBOURS, _BEFORE, _AFTER = 18, 1, 2
# In a crowd an answer comes several messages from its question, so the best few bring more of the talk.
_WIDELY_READ, _EITHER_SIDE = 12, 7
# What a message gains in similarity, at this stage, by the right speaker or the right date.
_HEAD_START = 0.12
# What similarity is worth beside the summed rarity of keywords.
_KEYWORDS_PER_SIMILARITY = 8
# How many are compared exactly, out of the nearest by sketch and out of a period's latest.
_SHORTLIST, _OF_A_PERIOD = 100, 150
# Among so many of the nearest by sketch, corrections are looked for.
_ON_THE_TOPIC = 1000
# Sorting costs more than comparing. So in a large chat, one sketch in so many sets a limit on what is sorted.
_LARGE, _ONE_IN = 3000, 10
_SPEAKERS = 100
# So that a name that matches someone by chance, who has hardly spoken, does not take over the search.
_MESSAGES_PRESUMED, _QUIETEST = 10, 5
# People tell of a day for some time after it.
TOLD_WITHIN = timedelta(days=7)

_UNSEEN = "message_id <> all(%(skip)s::bigint[]) and message_id is distinct from %(before)s::bigint"


@dataclass(frozen=True)
class Candidates:
    """A question as it was understood, and the messages found for it, in the order said."""

    question: str
    terms: list[QueryTerm]
    subject: Subject
    quietness: list[float]
    """For each person named, the log of how many messages there are to one of theirs."""
    crowd: bool
    """More than two people speak."""
    period: Period | None
    total: int
    """How many messages the audience may read."""
    holders: list[int]
    """How many of those hold each term."""
    rows: Rows
    previous: dict[int, int]
    """By id, the message before each, where that is known."""
    on_the_topic: Sketches
    """Many more messages, the nearest to the question, of which only the sketches have been read."""
    replaced: list[list[int]]
    """Pairs of ids: a candidate that a superseded fact came from, and a message that superseded it."""


async def find_candidates(
    conn: Connection, audience: Audience, query: Query, before: int | None, skip: Collection[int]
) -> Candidates | None:
    params = audience.params | query.params | {"before": before}
    params |= {"accounts": int_array(audience.accounts), "skip": int_array(list(skip))}
    if not (speakers := await fetch_planned(conn, _speakers_sql(audience), params)):
        return None
    authors, names, last_said, counts, totals = zip(*speakers, strict=True)
    subject = subject_of(query.text, query.terms, dict(zip(authors, names, strict=True)), audience.accounts)
    period = period_in(query.text, datetime.now(UTC), max(last_said), query.calendar)
    said = dict(zip(authors, counts, strict=True))
    crowd = not audience.private and len(said.keys() - {BOT}) > 2
    quietness = [_quietness(sum(said[author] for author in one.authors), totals[0]) for one in subject.named]
    # The less someone says, the likelier that any one message of theirs is the one asked about.
    head_starts = dict.fromkeys(subject.authors, _HEAD_START) | {
        author: _HEAD_START * max(quiet, 1)
        for one, quiet in zip(subject.named, quietness, strict=True)
        for author in one.authors
    }
    naming = subject.names
    terms = [term for term in query.terms if term not in naming] or query.terms
    dimensions = len(query.embedding.vector) if query.embedding else 0
    params |= keyword_params(terms, totals[0]) | {
        "subject": int_array(list(head_starts)),
        "head_starts": "{" + ",".join(map(str, head_starts.values())) + "}",
        "bits_per_similarity": dimensions / math.pi,
        "sample": totals[0] // _ONE_IN if totals[0] > _LARGE else 0,
        "start": period and period.start,
        "end": period and period.end,
    }
    ((runs, alone, holders, sketches, replaced),) = await fetch_planned(conn, _search_sql(audience), params)
    previous = {id: earlier for earlier, id in pairwise(runs) if earlier}
    if not (records := await read_records(conn, audience, query, before, {*runs, *alone})):
        return None
    rows, on_the_topic = Rows.as_said(records), Sketches.unpack(sketches or b"", dimensions)
    return Candidates(
        query.text,
        terms,
        subject,
        quietness,
        crowd,
        period,
        totals[0],
        holders,
        rows,
        previous,
        on_the_topic,
        replaced,
    )


def _quietness(said: int, total: int) -> float:
    return min(math.log((total + _MESSAGES_PRESUMED) / (said + _MESSAGES_PRESUMED)), _QUIETEST)


def _readable(audience: Audience) -> str:
    return f"{vectors_within_reach(audience)} readable"


def _speakers_sql(audience: Audience) -> str:
    """The most active, by their latest names. No rows if there is nothing new to find."""
    return f"""
        select coalesce(m.author_id, {BOT}), m.author_name, m.sent_at, said, total from (
            select max(message_id) as id, count(*) as said, sum(count(*)) over ()::bigint as total
            from {_readable(audience)}
            where exists (select from {_readable(audience)} where {_UNSEEN})
            group by author_id order by count(*) desc limit {_SPEAKERS}
        ) latest, {_row("messages", "id", "latest.id")} m
    """


def _search_sql(audience: Audience) -> str:
    """One row. Its first column has stretches of talk end to end, with a 0 after each."""
    return f"""
        with {_seeds(audience)}, found as materialized (
            select array(
                select unnest(
                    array(select id from ({_beside("<", "desc", "seeds.before")}) earlier order by sent_at, turn, id)
                    || s.id || array(select id from ({_beside(">", "asc", "seeds.after")}) later) || 0::bigint
                ) from seeds, {_row("messages", "id", "seeds.id")} s
            ) as runs, array(select id from by_keyword union all select id from by_vector) as alone
        )
        select runs, alone, {HOLDERS}, (select {PACKED} from on_the_topic),
            {replacements("runs || alone", audience)}
        from found
    """


def _seeds(audience: Audience) -> str:
    """SQL for CTEs up to `seeds (id, before, after)`: the best of each source, and how far to read around them."""
    head_start = f"""case when coalesce(author_id, {BOT}) = any(%(subject)s::bigint[])
        then (%(head_starts)s::float8[])[array_position(%(subject)s::bigint[], coalesce(author_id, {BOT}))] else 0 end"""
    apart = "case when embedder_id = %(embedder)s then sketch <~> (select binary_quantize(%(vector)s::halfvec)) end"
    distance = f"{apart} - %(bits_per_similarity)s::float8 * {head_start}"
    nearness = f"coalesce({similarity('v')}, 0) + {head_start}"
    vector = f"{_row('message_vectors', 'message_id', 'found.id')} v"
    shortlist = f"array(select message_id from on_the_topic limit {_SHORTLIST})"
    # Whatever the sample, the whole shortlist is at least this near.
    farthest = f"""select {apart} from (select * from {_readable(audience)} limit %(sample)s::integer) sample
        order by 1 offset {_SHORTLIST - 1} limit 1"""
    return f"""
        {message_matches(audience)},
        by_keyword as materialized (
            select id, score + {_KEYWORDS_PER_SIMILARITY} * ({nearness}) as promise
            from (select id, score from keyword_matches order by score desc, id desc limit {_BY_KEYWORD * 3}) found, {vector}
            where {_UNSEEN} order by 2 desc, id desc limit {_BY_KEYWORD}
        ), on_the_topic as materialized (
            select message_id, author_id, sketch, {distance} as distance from {_readable(audience)}
            where %(embedder)s <> 0 and case when %(sample)s::integer = 0 then embedder_id = %(embedder)s
                else {distance} <= coalesce(({farthest}), 'infinity') end
            order by distance limit {_ON_THE_TOPIC}
        ), by_vector as materialized (
            select message_id as id, {_KEYWORDS_PER_SIMILARITY} * ({nearness}) as promise
            from {by_keys("message_vectors", "message_id", shortlist)} v where {_UNSEEN}
            order by 2 desc, 1 desc limit {_BY_VECTOR}
        ), by_date as (
            select id, 0 from (
                ({_said("%(start)s::timestamptz", "%(end)s::timestamptz", "desc")})
                union all ({_said("%(end)s::timestamptz", f"%(end)s::timestamptz + interval '{TOLD_WITHIN.days} days'", "asc")})
            ) found, {vector}
            where {_UNSEEN} order by {nearness} + {_HEAD_START} * (sent_at < %(end)s::timestamptz)::integer desc, id desc limit {_BY_DATE}
        ), by_recency as (
            select id, 0 from ({_said("'-infinity'", "'infinity'", "desc")}) found, {_row("message_terms", "message_id", "found.id")} t
            where {CUT_SHORT} and {_UNSEEN} and t.terms && %(variants)s::integer[] limit {_BY_RECENCY}
        ), seeds as (
            select id, case when wide then {_EITHER_SIDE} else {_BEFORE} end as before,
                case when wide then {_EITHER_SIDE} else {_AFTER} end as after
            from (
                select id, row_number() over (order by max(promise) desc, id desc) <= {_WIDELY_READ} as wide from (
                    (table by_keyword limit {_WITH_NEIGHBOURS}) union all (table by_vector limit {_WITH_NEIGHBOURS})
                    union all table by_date union all table by_recency
                ) sources group by id
            ) ranked
        )
    """


def _row(table: str, key: str, value: str) -> str:
    """A look-up by key. `offset 0` stops the planner from making it a join that reads everyone's rows."""
    return f"lateral (select * from {table} where {key} = {value} offset 0)"


def _said(start: str, end: str, direction: str) -> str:
    return f"""
        select id, sent_at from messages where chat_id = %(chat)s and sent_at >= {start} and sent_at < {end}
        order by sent_at {direction} limit {_OF_A_PERIOD}
    """


def _beside(side: str, direction: str, count: str) -> str:
    return f"""
        select id, sent_at, turn from messages
        where chat_id = s.chat_id and (sent_at, turn, id) {side} (s.sent_at, s.turn, s.id)
        order by sent_at {direction}, turn {direction}, id {direction} limit {count}
    """
