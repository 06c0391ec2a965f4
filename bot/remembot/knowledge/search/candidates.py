"""The passages that one query has turned up, with what the ranker needs to know of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from remembot.db.pool import Connection, fetch_rows
from remembot.knowledge.search.ranker import Match, Steer, Terms, rank
from remembot.knowledge.search.similarity import Calibration, is_english
from remembot.knowledge.search.smalltalk import topic_of
from remembot.knowledge.search.vectors import table_for
from remembot.search.bm25 import Scores
from remembot.search.query import Query, int_array
from remembot.search.terms import QueryTerm
from remembot.search.vectors import Embedding


@dataclass(frozen=True)
class Candidate:
    id: int
    terms: Terms
    english: bool
    similarity: float | None


@dataclass(frozen=True)
class Candidates:
    query: Query
    found: list[Candidate]
    holders: dict[QueryTerm, int]
    """For each term, how many of the `total` passages in scope have it."""
    total: int
    calibration: Calibration | None

    def terms_held(self) -> set[int]:
        return {term for one in self.found for term in one.terms.tolist()}

    @cached_property
    def match(self) -> Match:
        return self._match(self.query.terms)

    @cached_property
    def likeness(self) -> float:
        """Of the nearest in meaning. 0 if the embedder could not read the texts."""
        return float((self._meaning * self._understood).max(initial=0))

    def rank(self, steering: Sequence[list[QueryTerm]] = (), *, lenient: bool = False) -> dict[int, float]:
        """The related ones' scores by id, best first."""
        if not self.found:
            return {}
        topic = {each for term in topic_of(self.query.terms) if term.weight == 1 for each in term.variants}
        steers = [
            Steer(self._match(terms), linked=not topic or any(topic.intersection(t.variants) for t in terms))
            for terms in steering
        ]
        ranked = rank(self.match, self._meaning, self._understood, steers, lenient=lenient)
        return {self.found[position].id: score for position, score in ranked}

    def _match(self, terms: list[QueryTerm]) -> Match:
        held = [one.terms for one in self.found]
        return Match.of(terms, [self.holders[term] for term in terms], held, self.total)

    @cached_property
    def _meaning(self) -> Scores:
        similarities = np.array([one.similarity or 0.0 for one in self.found])
        return self.calibration.rescale(similarities) if self.calibration else np.zeros(len(self.found))

    @cached_property
    def _understood(self) -> NDArray[np.bool_]:
        if not self.calibration:
            return np.zeros(len(self.found), bool)
        any_language, english = self.calibration.multilingual, is_english(self.query.text)
        read = [
            one.similarity is not None and (any_language or (english and one.english)) for one in self.found
        ]
        return np.array(read, bool)


async def describe(conn: Connection, ids: set[int], embedding: Embedding | None) -> list[Candidate]:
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
        Candidate(id, np.frombuffer(sent, ">i4")[6::2].astype(np.int32), *rest) for id, sent, *rest in rows
    ]
