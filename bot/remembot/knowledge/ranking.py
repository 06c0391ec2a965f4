"""Which candidates are related to a question, and in what order. docs/knowledge-search.md has the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from remembot.knowledge.matching import Match
from remembot.search.scoring import Scores

_MEANING = 0.6
_UNREAD_MEANING = 0.1
_ALIKE = 0.35
_ENOUGH_WORDS = 0.25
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
    support = _by_words(question) + meaning * understood / _ALIKE
    related = support >= 1
    # The more of the question a passage answers as it stands, the less say the context has.
    pull = 1 / (1 + question.evidence.max() ** 2 / 2)
    if steers:
        scores = scores + pull * np.max([steer.match.score for steer in steers], axis=0)
    for steer in steers:
        related |= (_by_words(steer.match) >= 1) & (steer.linked | (support >= 0.6))
    if lenient:
        related[:] = True
    elif related.any():
        related &= scores >= _SHARE_OF_BEST * scores[related].max()
    return [(int(n), float(scores[n])) for n in np.argsort(-scores, kind="stable") if related[n]]


def _by_words(match: Match) -> Scores:
    """1 where the words alone show that a passage is related."""
    return match.evidence / max(_ENOUGH_WORDS * match.asked, 0.3)
