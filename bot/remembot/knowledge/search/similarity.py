"""How far an embedder's similarities can be believed."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from remembot.search.bm25 import Scores
from remembot.search.languages import script_of
from remembot.search.vectors import Vectors

_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE_CHARACTERS = 500

# Three unrelated sentences, and then the first in two other scripts.
_PROBES = (
    "The cat is sleeping on the sofa.",
    "When are quarterly taxes due?",
    "Tighten each bolt before starting the engine.",
    "Кошка спит на диване.",
    "猫正在沙发上睡觉。",
)
_RECOGNISED = 0.45


@dataclass(frozen=True)
class Calibration:
    floor: float = 0
    """The similarity of unrelated texts: near 0 for some models, and 0.7 for others."""
    multilingual: bool = False
    """An English-only model finds any two texts alike that are in the same other language."""

    @classmethod
    async def measure(cls, vectors: Vectors) -> Self | None:
        """None while the embedder is unavailable."""
        probes = []
        for text in _PROBES:
            # As queries, which never wait behind an upload.
            if not (embedding := await vectors.for_query(text)):
                return None
            probes.append(embedding.vector)
        alike = np.array(probes, np.float64) @ np.array(probes, np.float64).T
        floor = float(np.clip(np.mean([alike[0, 1], alike[0, 2], alike[1, 2]]), 0, 0.9))
        return cls(floor, bool(cls(floor).rescale(alike[0, 3:]).min() > _RECOGNISED))

    def rescale(self, similarities: Scores) -> Scores:
        """0 for unrelated texts, and 1 for the same."""
        return (similarities - self.floor) / (1 - self.floor)


def is_english(text: str) -> bool:
    """Also true of Latin letters that show no sign of another language."""
    words = _WORD.findall(text[:_SAMPLE_CHARACTERS].lower())
    plain = sum(len(word) for word in words if word.isascii())
    return plain >= 0.85 * sum(map(len, words)) and script_of("a").detect(set(words)).stemmer == "english"
