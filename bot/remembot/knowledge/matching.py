"""How well candidate passages match the words of one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from remembot.knowledge.smalltalk import topic_of
from remembot.search.keywords import term_weights
from remembot.search.scoring import Scores, bm25
from remembot.search.terms import QueryTerm

Terms = NDArray[np.int32]

# About a sentence. Chinese has two terms for each character, but its pairs stand together.
_WINDOW = 20
_NEARBY = 0.6
# A library of one page says nothing of which words are rare, so it counts as part of a larger one.
_UNSEEN_PASSAGES = 100


@dataclass(frozen=True)
class Match:
    """Each array has a value for each candidate."""

    score: Scores
    """BM25, with a bonus for terms that stand together. About 1 for a passage that has them all."""
    evidence: Scores
    """How much of the text's topic the passage holds, counted in rare words."""
    asked: float
    """The evidence of a passage that held it all."""

    @classmethod
    def of(
        cls, terms: Sequence[QueryTerm], holders: Sequence[int], held: Sequence[Terms], total: int
    ) -> Self:
        """`holders` counts, for each term, the passages that have it among the `total` in scope."""
        if not terms:
            return cls(np.zeros(len(held)), np.zeros(len(held)), 0)
        lengths = np.array([len(one) for one in held])
        rows, columns, positions = _occurrences(terms, held, lengths)
        counts = np.zeros((len(held), len(terms)))
        np.add.at(counts, (rows, columns), 1)

        weights = term_weights(terms, holders, counts, total)
        nearby = _best_window(rows, columns, positions, weights, len(held))
        score = (bm25(counts, lengths.astype(float), weights) + _NEARBY * nearby) / (1 + _NEARBY)

        # The inverse of `rarity`, to give the holders of a term whose count was cut short.
        kinds = np.array([term.weight for term in terms])
        estimated = (total + 1) / np.exp(weights / kinds) - 0.5
        larger = total + _UNSEEN_PASSAGES
        telling = np.minimum(np.log(larger / np.maximum(estimated, 1)) / np.log(larger), 1) * _topical(terms)
        evidence = ((counts > 0) @ telling + _best_window(rows, columns, positions, telling, len(held))) / 2
        return cls(score / weights.sum(), evidence, float(telling.sum()))


def _topical(terms: Sequence[QueryTerm]) -> Scores:
    """A lone character is too common to show a topic, unless it is all there is."""
    topic = set(topic_of(terms))
    whole = any(term.weight == 1 for term in topic)
    return np.array([float(term in topic and (term.weight == 1 or not whole)) for term in terms])


def _occurrences(
    terms: Sequence[QueryTerm], held: Sequence[Terms], lengths: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The passage, term and position of each. Positions rise throughout, with a gap between passages."""
    column_of = {variant: column for column, term in enumerate(terms) for variant in term.variants}
    variants = np.array(sorted(column_of), np.int32)
    everything = np.concatenate(held)
    places = np.searchsorted(variants, everything).clip(max=len(variants) - 1)
    found = np.flatnonzero(variants[places] == everything)
    rows = np.searchsorted(lengths.cumsum(), found, side="right")
    columns = np.array([column_of[variant] for variant in variants.tolist()])[places[found]]
    return rows, columns, found + rows * _WINDOW


def _best_window(
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    positions: NDArray[np.intp],
    weights: Scores,
    passages: int,
) -> Scores:
    """For each passage, the greatest summed weight of the different terms within one window."""
    # An occurrence counts in the windows that start after its term's last one and reach it.
    order = np.lexsort((positions, columns))
    repeated = np.flatnonzero(np.diff(columns[order]) == 0)
    first = np.searchsorted(positions, positions - _WINDOW, side="right")
    first[order[repeated + 1]] = np.maximum(first[order[repeated + 1]], order[repeated] + 1)
    changes = np.zeros(len(positions) + 1)
    np.add.at(changes, first, weights[columns])
    changes[1:] -= weights[columns]
    best = np.zeros(passages)
    np.maximum.at(best, rows, changes.cumsum()[:-1])
    return best
