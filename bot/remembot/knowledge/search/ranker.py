"""How well candidate passages match a question, and which are related to it. docs/developing/search.md has the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from remembot.knowledge.search.prefixes import Beginning, is_spaceless, words_of
from remembot.knowledge.search.smalltalk import topic_of
from remembot.search.bm25 import Scores, bm25
from remembot.search.keywords import term_weights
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
_MEANING = 0.8
_UNREAD_MEANING = 0.2  # names and numbers still get through to an embedder that cannot read the rest
# What shows that a passage is related: words where there is nothing else, meaning, or the two together.
_BY_WORDS = 0.36
_BY_MEANING = 0.35
_BY_BOTH = 0.7
# This share of one of those is enough with the context's backing, or beside a passage that is related.
_BACKED = 0.6
_SHARE_OF_BEST = 0.4
# Among thousands of passages some fit any question by chance, and a word that none has is telling.
_SMALL, _LARGE = 250, 10_000
_STRICTER = 0.35
_UNHEARD_OF = 0.5
_MORE_MEANING = 0.8
# This many terms in the question's order are a quotation, such as the fixed part of an error message.
_QUOTED_TERMS = 4
_QUOTATION = 0.5


@dataclass(frozen=True)
class Match:
    """Each array has a value for each candidate."""

    score: Scores
    """BM25, with a bonus for terms that stand together. About 1 for a passage that has them all."""
    coverage: Scores
    """How much of the text's topic the passage holds: 1 for a topic of one rare word, and more for a longer one."""
    asked: float
    """The size of the topic, counted in rare words."""
    unheard_of: float
    """The share of that which no passage has."""
    quoted: NDArray[np.bool_]
    largeness: float
    """Of the library, from 0 to 1."""

    @classmethod
    def of(
        cls, terms: Sequence[QueryTerm], holders: Sequence[int], held: Sequence[Terms], total: int
    ) -> Self:
        """`holders` counts, for each term, the passages that have it among the `total` in scope."""
        if not terms:
            return cls(np.zeros(len(held)), np.zeros(len(held)), 0, 0, np.zeros(len(held), bool), 0)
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
        return cls(
            score / weights.sum(),
            evidence / (asked**_DEMAND or 1),
            asked,
            float(telling[~counts.any(axis=0) & (np.array(holders) == 0)].sum() / (telling.sum() or 1)),
            _quotes(terms, rows, columns, positions, len(held)),
            float(np.clip(np.log(max(total, 1) / _SMALL) / np.log(_LARGE / _SMALL), 0, 1)),
        )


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


def _quotes(
    terms: Sequence[QueryTerm],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    positions: NDArray[np.intp],
    passages: int,
) -> NDArray[np.bool_]:
    """Whether each passage has several of the question's words one after another."""
    words = np.array([term.weight == 1 and not is_spaceless(term.word) for term in terms])[columns]
    follows = (np.diff(positions) == 1) & (np.diff(columns) == 1) & words[1:]
    steps = _QUOTED_TERMS - 1
    so_far = np.concatenate([[0], follows.cumsum()])
    quoted = np.zeros(passages, bool)
    quoted[rows[steps:][so_far[steps:] - so_far[:-steps] == steps]] = True
    return quoted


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


@dataclass(frozen=True)
class Steer:
    match: Match
    linked: bool
    """The question shares a word with this text, or has no topic of its own."""


def rank(
    question: Match, meaning: Scores, understood: NDArray[np.bool_], steers: Sequence[Steer], *, lenient: bool
) -> list[tuple[int, float]]:
    """Positions and scores, best first. `understood` says where the embedder could read both texts."""
    meaning = meaning.clip(min=0)
    weight = np.where(understood, _MEANING + _MORE_MEANING * question.largeness, _UNREAD_MEANING)
    scores = question.score + meaning * weight + _QUOTATION * question.quoted
    with_meaning = np.maximum(meaning / _BY_MEANING, (question.coverage + meaning) / _BY_BOTH)
    support = np.where(understood, with_meaning, question.coverage / _BY_WORDS)
    support *= 1 - _UNHEARD_OF * question.largeness * question.unheard_of
    support /= 1 + _STRICTER * question.largeness
    related = (support >= 1) | question.quoted
    if steers:
        scores = scores + np.max([_pull(question, steer) * steer.match.score for steer in steers], axis=0)
    for steer in steers:
        related |= (steer.match.coverage >= _BY_WORDS) & (steer.linked | (support >= _BACKED))
    if lenient:
        related[:] = True
    elif related.any():
        related = (related | (support >= _BACKED)) & (scores >= _SHARE_OF_BEST * scores[related].max())
    return [(int(n), float(scores[n])) for n in np.argsort(-scores, kind="stable") if related[n]]


def _pull(question: Match, steer: Steer) -> float:
    """Context has its say when a question is too short to choose by, or no passage matches it well."""
    brevity = 1 / (1 + question.asked**2 / 2)
    unmatched = max(1 - float(question.score.max()), 0) ** 2
    return max(brevity, unmatched if steer.linked else unmatched / 4)
