"""A question, prepared once for every search that a turn makes."""

from dataclasses import dataclass
from typing import Any

from remembot.search.terms import QueryTerm, query_terms
from remembot.search.vectors import Embedding, Vectors, embedding_params


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[QueryTerm]
    embedding: Embedding | None
    """None while the embedder is unavailable, which leaves the search to keywords."""

    @property
    def params(self) -> dict[str, Any]:
        variants = [variant for term in self.terms for variant in term.variants]
        return {"variants": int_array(variants)} | embedding_params(self.embedding)


async def prepare_query(vectors: Vectors, text: str) -> Query:
    return Query(text, query_terms(text), await vectors.for_query(text))


def int_array(numbers: list[int]) -> str:
    """A PostgreSQL array literal, several times cheaper to send than a list. It needs a cast in the query."""
    return "{" + ",".join(map(str, numbers)) + "}"
