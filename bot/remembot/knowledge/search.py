"""Finds passages: a few dozen candidates by keyword and by vector, which are then ranked in full."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import psycopg

from remembot.db.pool import Connection, Pool, fetch_rows
from remembot.knowledge.beginnings import query_beginnings
from remembot.knowledge.documents import Passage, load_passages
from remembot.knowledge.matching import Match, Terms
from remembot.knowledge.meaning import Calibration, is_english
from remembot.knowledge.ranking import Steer, rank
from remembot.knowledge.scope import Scope, find_scope
from remembot.knowledge.smalltalk import is_pleasantry, topic_of
from remembot.knowledge.vectors import PassageVectors, table_for
from remembot.privacy.audience import Audience
from remembot.search.keywords import HOLDERS, keyword_matches, keyword_params
from remembot.search.query import Query, int_array
from remembot.search.terms import QueryTerm, query_terms
from remembot.search.vectors import Embedding, Vectors

_BY_KEYWORD = 60
_BY_VECTOR = 16
_BY_CONTEXT = 30
_FOLLOW_UP_TERMS = 4
_CONTEXT_TEXTS = 4
_CONTEXT_TERMS = 16  # of each text


@dataclass(frozen=True)
class FoundPassage:
    passage: Passage
    score: float
    """Comparable within one search."""


@dataclass(frozen=True)
class _Candidate:
    id: int
    terms: Terms
    english: bool
    similarity: float | None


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
        if not is_english(query.text):
            query = replace(query, terms=query.terms + query_beginnings(query.terms))
        steering = [terms for text in context[:_CONTEXT_TEXTS] if (terms := _steering_terms(text))]
        nearest, (ids, holders) = await asyncio.gather(
            self._by_vector(query.embedding, scope, limit), self._by_words(query, steering, scope, limit)
        )
        ids.update(nearest)
        embedding = query.embedding if nearest else None
        async with self._pool.connection() as conn:
            if lenient:
                ids.update(await _openings(conn, scope, limit))
            if not (candidates := await _describe(conn, ids, embedding)):
                return []
            ranked = self._rank(query, steering, candidates, holders, scope, lenient=lenient)[:limit]
            scores = {candidates[position].id: score for position, score in ranked}
            passages = await load_passages(conn, audience, list(scores)) if scores else []
        return [FoundPassage(passage, scores[passage.id]) for passage in passages]

    async def _by_vector(self, embedding: Embedding | None, scope: Scope, limit: int) -> list[int]:
        if not (embedding and scope.has_vectors):
            return []
        self._calibration = self._calibration or await Calibration.measure(self._vectors)
        try:
            return await self._store.nearest(embedding, scope, max(_BY_VECTOR, limit))
        except psycopg.errors.UndefinedTable:  # another process has changed the embedder
            return []

    async def _by_words(
        self, query: Query, steering: list[list[QueryTerm]], scope: Scope, limit: int
    ) -> tuple[set[int], dict[QueryTerm, int]]:
        async with self._pool.connection() as conn:
            ids, holders = await _by_keyword(conn, scope, query.terms, max(_BY_KEYWORD, limit))
            if not steering:
                return set(ids), holders
            # A follow-up's few words go along, so that a passage with both comes before those with either.
            own = _steering_terms(query.text)
            together = list(dict.fromkeys(sum(steering, own if len(own) <= _FOLLOW_UP_TERMS else [])))
            more_ids, more_holders = await _by_keyword(conn, scope, together, _BY_CONTEXT)
        return {*ids, *more_ids}, more_holders | holders

    def _rank(
        self,
        query: Query,
        steering: list[list[QueryTerm]],
        candidates: list[_Candidate],
        holders: dict[QueryTerm, int],
        scope: Scope,
        *,
        lenient: bool,
    ) -> list[tuple[int, float]]:
        def match(terms: list[QueryTerm]) -> Match:
            held = [candidate.terms for candidate in candidates]
            return Match.of(terms, [holders[term] for term in terms], held, scope.weighed)

        topic = {variant for term in topic_of(query.terms) if term.weight == 1 for variant in term.variants}
        steers = [
            Steer(match(terms), linked=not topic or any(topic.intersection(term.variants) for term in terms))
            for terms in steering
        ]
        calibration, english = self._calibration, is_english(query.text)
        meaning, understood = np.zeros(len(candidates)), np.zeros(len(candidates), bool)
        if calibration:
            meaning = calibration.rescale(np.array([one.similarity or 0 for one in candidates]))
            understood = np.array(
                [
                    one.similarity is not None and (calibration.multilingual or (english and one.english))
                    for one in candidates
                ]
            )
        return rank(match(query.terms), meaning, understood, steers, lenient=lenient)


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


async def _openings(conn: Connection, scope: Scope, count: int) -> list[int]:
    """For a question like "what is this?", which shares nothing with the document that it is about."""
    query = (
        "select id from passages where version_id = any(%(scope)s) order by version_id, id limit %(count)s"
    )
    return [id for (id,) in await fetch_rows(conn, query, scope.params | {"count": count})]


async def _describe(conn: Connection, ids: set[int], embedding: Embedding | None) -> list[_Candidate]:
    similarity = "null::float8"
    if embedding:
        similarity = f"(select -(embedding <#> %(vector)s::halfvec) from {table_for(embedding)} where passage_id = p.id)"
    rows = await fetch_rows(
        conn,
        f"select id, array_send(terms), english, {similarity} from passages p where id = any(%(ids)s::bigint[]) order by id",
        {"ids": int_array(list(ids)), "vector": embedding and embedding.vector},
    )
    # An array travels as five integers of header, and then a length before each value.
    return [
        _Candidate(id, np.frombuffer(sent, ">i4")[6::2].astype(np.int32), *rest) for id, sent, *rest in rows
    ]
