"""Which candidates are related to a question, and in what order. docs/knowledge-search.md has the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from remembot.knowledge.matching import Match
from remembot.search.scoring import Scores

_MEANING = 0.8
_UNREAD_MEANING = 0.2  # names and numbers still get through to an embedder that cannot read the rest

# What shows that a passage is related: words where there is nothing else, meaning, or the two together.
_BY_WORDS = 0.36
_BY_MEANING = 0.35
_BY_BOTH = 0.7
# This share of one of those is enough with the context's backing, or beside a passage that is related.
_BACKED = 0.6
_SHARE_OF_BEST = 0.4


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
    scores = question.score + meaning * np.where(understood, _MEANING, _UNREAD_MEANING)
    with_meaning = np.maximum(meaning / _BY_MEANING, (question.coverage + meaning) / _BY_BOTH)
    support = np.where(understood, with_meaning, question.coverage / _BY_WORDS)
    related = support >= 1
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
