"""Orders candidates by one weighted sum. `python -m benchmarks.recall_quality --fit` fits the weights."""

from collections.abc import Collection

import numpy as np

from remembot.transcript.candidates import Candidates
from remembot.transcript.signals import DAY, signals

# Between two people, and in a crowd.
FITTED = {
    "keywords": (2.37, 1.89),
    "keywords_nearby": (2.26, 2.4),
    "meaning": (1.49, 1.25),
    "meaning_nearby": (1.98, 1.93),
    "after_question": (0.71, 0.64),
    "sitting": (1.01, 1.4),
    "speaker": (1.19, 0.16),
    "named_first": (1.25, 1.42),
    "people_nearby": (0.62, 4.05),
    "date": (4.73, 4.74),
    "tells_when": (1.88, 1.45),
    "dated_news": (0.34, 0.23),
    "opens_sitting": (0.72, 0.9),
    "first_person": (0.37, 0.2),
    "asks": (-0.51, -0.41),
    "rare_word": (1.87, 2.0),
    "length": (-0.01, 0.33),
}
# The fitting data has no bot and no repetition, so these are set by judgement and held by tests.
CHOSEN = {"from_bot": -1.5, "recent": 0.05}
# The weights give the log of a message's chance, and the likeliest few come first. The rest pay for their length,
# which fills a budget better. A price of 1 would rank them by chance for each character.
_LIKELIEST, _PRICE_OF_LENGTH = 5, 0.6


def rank(found: Candidates, skip: Collection[int], most: int) -> dict[int, bool]:
    """Rows, best first, each with whether it is relevant by itself. A day's repetitions count once."""
    signal = signals(found)
    weights = {name: pair[found.crowd] for name, pair in FITTED.items()} | CHOSEN
    scores = np.array([*weights.values()]) @ np.array([signal[name] for name in weights])
    likeliest = np.argsort(-scores, kind="stable")[:_LIKELIEST]
    best_value = np.argsort(_PRICE_OF_LENGTH * signal["length"] - scores, kind="stable")
    relevant = signal["relevant"].tolist()
    ids, texts, authors, seconds = (
        found.rows.columns[name] for name in ("id", "text", "author_id", "seconds")
    )
    said, ranked = set(), dict[int, bool]()
    for row in np.append(likeliest, best_value).tolist():
        saying = texts[row], authors[row], seconds[row] // DAY
        if saying not in said and ids[row] not in skip:
            ranked[row] = relevant[row]
            if len(ranked) == most:
                break
        said.add(saying)
    return ranked
