"""Fits the ranker's weights to labelled questions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from remembot.search.bm25 import Scores
from remembot.transcript.candidates import Candidates
from remembot.transcript.ranker import CHOSEN, FITTED
from remembot.transcript.signals import signals

RIDGE = 0.3


@dataclass(frozen=True)
class Example:
    """One question, with a row for each candidate."""

    signals: Scores
    unfitted: Scores
    """What the weights that are not fitted add to the score."""
    evidence: Scores
    """The share of the question's evidence that each is."""
    crowd: bool


def example(found: Candidates, evidence: Collection[int]) -> Example:
    signal = signals(found)
    return Example(
        np.column_stack([signal[name] for name in FITTED]),
        np.sum([weight * signal[name] for name, weight in CHOSEN.items()], axis=0),
        np.isin(found.rows.ids, list(evidence)) / len(evidence),
        found.crowd,
    )


def fit(examples: Sequence[Example]) -> dict[str, tuple[float, float]]:
    """A crowd's weights are fitted on two-person chats too, since only those have questions about dates."""
    between_two = _weights([one for one in examples if not one.crowd])
    return dict(zip(FITTED, zip(between_two, _weights(examples), strict=True), strict=True))


def _weights(examples: Sequence[Example]) -> list[float]:
    """Maximises the softmax probability of the evidence among each question's candidates, by Newton's method."""
    weights = np.zeros(len(FITTED))
    for _ in range(50):
        gradient, curvature = -RIDGE * weights, RIDGE * np.eye(len(weights))
        for one in examples:
            chance = np.exp(one.signals @ weights + one.unfitted)
            chance /= chance.sum()
            centred = one.signals - chance @ one.signals
            gradient += one.evidence @ centred
            curvature += one.evidence.sum() * (centred.T * chance) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights += step / max(1, np.linalg.norm(step))
        if np.abs(step).max() < 1e-3:
            break
    return [round(float(weight), 2) for weight in weights]
