"""Finds passages: a few dozen candidates by keyword and by vector, which are then ranked in full."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import psycopg

from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows
from remembot.knowledge.documents import Passage, load_passages
from remembot.knowledge.search.candidates import Candidates, describe
from remembot.knowledge.search.follow_ups import Thread, go_on, may_go_on, subject_of
from remembot.knowledge.search.prefixes import query_beginnings
from remembot.knowledge.search.scope import Scope, find_scope
from remembot.knowledge.search.similarity import Calibration, is_english
from remembot.knowledge.search.smalltalk import is_pleasantry, topic_of
from remembot.knowledge.search.typos import respell
from remembot.knowledge.search.vectors import PassageVectors, table_for
from remembot.people.audience import Audience
from remembot.search.keywords import HOLDERS, keyword_matches, keyword_params, most_holders
from remembot.search.query import Query, int_array, prepare_query
from remembot.search.terms import QueryTerm, query_terms
from remembot.search.vectors import Embedding, Vectors

_BY_KEYWORD = 60
_BY_VECTOR = 24
_BY_CONTEXT = 30
_FEW_TERMS = 4
_AROUND = 4
_CONTEXT_TEXTS = 4
_CONTEXT_TERMS = 16  # of each text


@dataclass(frozen=True)
class FoundPassage:
    passage: Passage
    score: float
    """Comparable within one search."""


class PassageSearch:
    def __init__(self, pool: Pool, vectors: Vectors, store: PassageVectors) -> None:
        self._pool = pool
        self._vectors = vectors
        self._store = store
        self._calibration: Calibration | None = None

    async def find(
        self,
        audience: Audience,
        query: Query,
        context: Sequence[str],
        thread: Thread,
        documents: Collection[int] | None,
        limit: int,
    ) -> list[FoundPassage]:
        lenient = documents is not None
        if is_pleasantry(query.terms) and not lenient:
            return []
        async with self._pool.connection() as conn:
            scope = await find_scope(
                conn, audience, documents, table_for(query.embedding) if query.embedding else None
            )
            if not scope:
                return []
            openings = await _openings(conn, scope, limit) if lenient else []
        steering = [terms for text in context[:_CONTEXT_TEXTS] if (terms := _steering_terms(text))]
        own = await self._gather(query, steering, scope, openings)
        if (mended := await respell(self._pool, scope, query.text, own.terms_held())) != query.text:
            own = await self._gather(await prepare_query(self._vectors, mended), steering, scope, openings)
        scores = own.rank(steering, lenient=lenient)
        if thread.asked and may_go_on(own, scores):
            async with self._pool.connection() as conn:
                cited = await load_passages(conn, audience, thread.cited)
                nearby = await _around(conn, [passage.id for passage in cited])
            in_full = await prepare_query(self._vectors, f"{subject_of(thread, cited)} {own.query.text}")
            scores = go_on(own, scores, await self._gather(in_full, [], scope, nearby), cited, nearby)
        async with self._pool.connection() as conn:
            passages = await load_passages(conn, audience, list(scores)[:limit]) if scores else []
        return [FoundPassage(passage, scores[passage.id]) for passage in passages]

    async def _gather(
        self, query: Query, steering: list[list[QueryTerm]], scope: Scope, also: Sequence[int]
    ) -> Candidates:
        if not is_english(query.text):
            query = replace(query, terms=query.terms + query_beginnings(query.terms))
        nearest, (ids, holders) = await asyncio.gather(
            self._by_vector(query.embedding, scope), self._by_words(query, steering, scope)
        )
        async with self._pool.connection() as conn:
            found = await describe(conn, {*ids, *nearest, *also}, query.embedding if nearest else None)
        return Candidates(query, found, holders, scope.weighed, self._calibration)

    async def _by_vector(self, embedding: Embedding | None, scope: Scope) -> list[int]:
        if not (embedding and scope.has_vectors):
            return []
        self._calibration = self._calibration or await Calibration.measure(self._vectors)
        try:
            return await self._store.nearest(embedding, scope, _BY_VECTOR)
        except psycopg.errors.UndefinedTable:  # another process has changed the embedder
            return []

    async def _by_words(
        self, query: Query, steering: list[list[QueryTerm]], scope: Scope
    ) -> tuple[set[int], dict[QueryTerm, int]]:
        async with self._pool.connection() as conn:
            ids, holders = await _by_keyword(conn, scope, query.terms, _BY_KEYWORD)
            ids += await _with_all(conn, scope, holders)
            if not steering:
                return set(ids), holders
            # A short question's words go along, so that a passage with both comes before those with either.
            own = _steering_terms(query.text)
            together = list(dict.fromkeys(sum(steering, own if len(own) <= _FEW_TERMS else [])))
            more_ids, more_holders = await _by_keyword(conn, scope, together, _BY_CONTEXT)
        return {*ids, *more_ids}, more_holders | holders


def _steering_terms(text: str) -> list[QueryTerm]:
    return [term for term in topic_of(query_terms(text)) if term.weight == 1][:_CONTEXT_TERMS]


async def _by_keyword(
    conn: Connection, scope: Scope, terms: list[QueryTerm], count: int
) -> tuple[list[int], dict[QueryTerm, int]]:
    """The passages with the rarest of the terms, and how many hold each term."""
    if not terms:
        return [], {}
    # With its values written in, since the best plan depends on the scope and connections keep one plan for all.
    cursor = await psycopg.AsyncClientCursor(conn).execute(
        f"""
        with {keyword_matches("passages", "id", scope.condition("k"))}
        select array(select id from keyword_matches order by score desc, id limit %(count)s), {HOLDERS}
        """,
        scope.params | keyword_params(terms, scope.weighed) | {"count": count},
    )
    ((ids, holders),) = await cursor.fetchall()
    return ids, dict(zip(terms, holders, strict=True))


async def _with_all(conn: Connection, scope: Scope, holders: dict[QueryTerm, int]) -> list[int]:
    """Where terms were too common to follow, the passages that have the rarest few together."""
    held = [term for term in topic_of(list(holders)) if holders[term] and term.weight == 1]
    rarest = sorted(held, key=holders.__getitem__)[:_FEW_TERMS]
    if len(rarest) < 2 or holders[rarest[-1]] < most_holders(len(holders), scope.weighed):
        return []
    each = " and ".join(f"k.terms && '{int_array(list(term.variants))}'::integer[]" for term in rarest)
    query = f"select id from passages k where {scope.condition('k')} and {each} limit {_BY_KEYWORD}"
    cursor = await psycopg.AsyncClientCursor(conn).execute(query, scope.params)
    return [id for (id,) in await cursor.fetchall()]


async def _openings(conn: Connection, scope: Scope, count: int) -> list[int]:
    """For a question like "what is this?", which shares nothing with the document that it is about."""
    query = (
        "select id from passages where version_id = any(%(scope)s) order by version_id, id limit %(count)s"
    )
    return [id for (id,) in await fetch_rows(conn, query, scope.params | {"count": count})]


async def _around(conn: Connection, ids: list[int]) -> list[int]:
    """These passages, and the few before and after each in its document."""
    query = f"""
        select distinct near.id from passages p, lateral (
            (select id from passages where version_id = p.version_id and id < p.id order by id desc limit {_AROUND})
            union all
            (select id from passages where version_id = p.version_id and id >= p.id order by id limit {_AROUND + 1})
        ) near where p.id = any(%s::bigint[])
    """
    return await fetch_column(conn, query, [ids]) if ids else []
