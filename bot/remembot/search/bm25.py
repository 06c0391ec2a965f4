"""BM25 over a set of candidates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from remembot.search.terms import QueryTerm

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.6


def term_counts(terms: Sequence[QueryTerm], texts: Sequence[Sequence[int]]) -> Scores:
    """How often each query term (a column) occurs in each indexed text (a row)."""
    column_of = {variant: column for column, term in enumerate(terms) for variant in term.variants}
    variants = set(column_of)
    counts = np.zeros((len(texts), len(terms)))
    for row, text in enumerate(texts):
        for variant in variants.intersection(text):
            counts[row, column_of[variant]] += text.count(variant)
    return counts


def rarity(terms: Sequence[QueryTerm], holders: Scores, total: int) -> Scores:
    """The weight of each term, given how many of `total` texts hold it."""
    weights: Scores = np.log1p((np.maximum(total - holders, 0) + 0.5) / (holders + 0.5))
    return weights * [term.weight for term in terms]


def bm25(counts: Scores, lengths: Scores, weights: Scores) -> Scores:
    relative_length = lengths / max(lengths.mean(), 1)
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
    scores: Scores = (counts * (_SATURATION + 1) / (counts + damping[:, None])) @ weights
    return scores
