"""How well candidate passages match the words of one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from remembot.knowledge.beginnings import Beginning, is_spaceless, words_of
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
_COMMONEST = 0.1
# A longer question needs more words to match, but a smaller share of them.
_DEMAND = 0.75
_MOST_ASKED = 20


@dataclass(frozen=True)
class Match:
    """Each array has a value for each candidate."""

    score: Scores
    """BM25, with a bonus for terms that stand together. About 1 for a passage that has them all."""
    coverage: Scores
    """How much of the text's topic the passage holds: 1 for a topic of one rare word, and more for a longer one."""
    asked: float
    """The size of the topic, counted in rare words."""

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

        kinds = np.array([term.weight for term in terms])
        estimated = (total + 1) / np.exp(weights / kinds) - 0.5  # undoes `rarity`, for counts cut short
        larger = total + _UNSEEN_PASSAGES
        rareness = (1 - np.log(estimated.clip(min=1)) / np.log(larger)).clip(min=_COMMONEST)
        words = np.array(words_of(terms))
        np.minimum.at(rareness, words, rareness.copy())
        np.add.at(counts, (rows, words[columns]), 1)
        telling = rareness * _topical(terms, holders)
        together = _best_window(rows, words[columns], positions, telling, len(held))
        evidence = ((counts > 0) @ telling + together) / 2
        # Any page has a few of a question's characters. They count beside a pair, or when all are there.
        if (characters := (telling > 0) & (kinds < 1)).any():
            evidence *= counts[:, (telling > 0) & (kinds == 1)].any(axis=1) | counts[:, characters].all(
                axis=1
            )
        asked = min(float(telling.sum()), _MOST_ASKED)
        return cls(score / weights.sum(), evidence / (asked**_DEMAND or 1), asked)


def _topical(terms: Sequence[QueryTerm], holders: Sequence[int]) -> Scores:
    topic = {term for term in topic_of(terms) if not isinstance(term, Beginning)}
    # Half the pairs in a script without spaces straddle two words, so one that nothing holds is no surprise.
    return np.array(
        [
            0
            if term not in topic
            else 0.5
            if term.weight < 1 or (not count and is_spaceless(term.word))
            else 1
            for term, count in zip(terms, holders, strict=True)
        ]
    )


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
