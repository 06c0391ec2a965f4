"""Keyword candidates from any table that has a GIN index on a `terms integer[]` column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from remembot.search.bm25 import Scores, rarity
from remembot.search.query import int_array
from remembot.search.terms import QueryTerm

# A term is followed to this many rows, or to this share of them if that is more. One that has more holders
# is common: it still counts in the score, but says too little to be worth finding them all.
_HOLDERS = 200
_COMMON_SHARE = 0.03
# So that a pasted page costs no more than a long question.
_TERMS_IN_FULL = 8


def keyword_matches(table: str, key: str, scope: str, further: str = "") -> str:
    """SQL for two CTEs. `scope` is a condition on the alias `k`, and `keyword_params` has the parameters.

    `postings (term, ids)` has a row for each term, and `keyword_matches (id, score)` one for each row found,
    with the summed rarity of its terms. Select `HOLDERS` to pass to `term_weights`. `further` is a query for more
    keys of rows that hold any of `variants`, which is read only as far as the table's own leave room.
    """
    return f"""
        postings as materialized (
            select term, weight, array(
                select k.{key} from {table} k where {scope} and k.terms && variants::integer[]
                {further and f"union all {further}"} limit %(most_holders)s::integer
            ) as ids
            from unnest(%(term_variants)s::text[], %(term_weights)s::real[]) with ordinality t (variants, weight, term)
        ), keyword_matches as (
            select id, sum(rarity) as score
            from (
                select unnest(ids) as id, weight * ln(1 + %(total)s::real / (cardinality(ids) + 0.5::real)) as rarity from postings
            ) hits group by id
        )
    """


HOLDERS = "array(select cardinality(ids) from postings order by term)"
CUT_SHORT = "exists (select from postings where cardinality(ids) = %(most_holders)s::integer)"
"""Whether a term had holders that were not followed. Those are mostly the newest."""


def keyword_params(terms: Sequence[QueryTerm], total: int) -> dict[str, Any]:
    """`total` is the number of rows in scope."""
    return {
        "term_variants": "{" + ",".join(f'"{int_array(list(term.variants))}"' for term in terms) + "}",
        "term_weights": "{" + ",".join(str(term.weight) for term in terms) + "}",
        "total": float(total),
        "most_holders": most_holders(len(terms), total),
    }


def term_weights(terms: Sequence[QueryTerm], holders: Sequence[int], counts: Scores, total: int) -> Scores:
    """For `bm25`. Where the count of holders was cut short, the candidates' `counts` serve as a sample."""
    counted = np.array(holders, dtype=float)
    sampled = np.maximum(counted, total * (counts > 0).mean(axis=0))
    return rarity(terms, np.where(counted < most_holders(len(terms), total), counted, sampled), total)


def most_holders(terms: int, total: int) -> int:
    return int(max(_HOLDERS, total * _COMMON_SHARE * _TERMS_IN_FULL / max(terms, _TERMS_IN_FULL)))
