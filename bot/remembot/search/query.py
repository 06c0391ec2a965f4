"""A question, prepared once for every search that a turn makes."""

from dataclasses import dataclass, field
from typing import Any

from remembot.base.zones import Calendar
from remembot.search.terms import QueryTerm, query_terms
from remembot.search.vectors import Embedding, Vectors, embedding_params


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[QueryTerm]
    embedding: Embedding | None
    """None while the embedder is unavailable, which leaves the search to keywords."""
    calendar: Calendar = field(default_factory=Calendar)

    @property
    def params(self) -> dict[str, Any]:
        variants = [variant for term in self.terms for variant in term.variants]
        return {"variants": int_array(variants)} | embedding_params(self.embedding)


async def prepare_query(vectors: Vectors, text: str) -> Query:
    return Query(text, query_terms(text), await vectors.for_query(text))


class LazyQuery:
    """Prepared by the first search that needs it. Embedding is a turn's costliest step, and some turns search nothing."""

    def __init__(self, vectors: Vectors, text: str) -> None:
        self._vectors = vectors
        self._text = text
        self.prepared: Query | None = None

    async def prepare(self) -> Query:
        """May wait for the embedder, so call it with no connection in hand."""
        self.prepared = self.prepared or await prepare_query(self._vectors, self._text)
        return self.prepared


def int_array(numbers: list[int]) -> str:
    """A PostgreSQL array literal, several times cheaper to send than a list. It needs a cast in the query."""
    return "{" + ",".join(map(str, numbers)) + "}"
