"""How candidates stand to each other in the talk: what follows what, and how far apart they are."""

import numpy as np

from remembot.search.bm25 import Scores
from remembot.transcript.candidates import Candidates
from remembot.transcript.rows import Indices

_SITTING_GAP = 3 * 3600
# In messages: the distance taken across a silence, or across a stretch that was not read.
_FAR = 100


class Flow:
    def __init__(self, found: Candidates) -> None:
        rows = found.rows
        before, quoted = (
            np.array([rows.row_of.get(id, -1) for id in ids])
            for ids in (map(found.previous.get, rows.columns["id"]), rows.columns["reply_to"])
        )
        self.opens = (before >= 0) & (rows.seconds - rows.seconds[before] > _SITTING_GAP)
        """Whether each ends a long silence."""
        self.previous: Indices = np.where(quoted >= 0, quoted, np.where(self.opens, -1, before))
        """The row that each replies to or else follows, -1 for none."""
        following = np.full(len(rows) + 1, -1)
        following[self.previous] = np.arange(len(rows))
        self.following: Indices = following[:-1]
        self._breaks = (before < 0) | self.opens
        chats = np.array(rows.columns["chat_id"])
        self._starts = np.ones(len(rows), bool)
        self._starts[1:] = (rows.seconds[1:] - rows.seconds[:-1] > _SITTING_GAP) | (chats[1:] != chats[:-1])

    def best_of_sitting(self, values: Scores) -> Scores:
        best: Scores = np.maximum.reduceat(values, self._starts.nonzero()[0])[self._starts.cumsum() - 1]
        return best

    def best_nearby(self, values: Scores, reach: float) -> Scores:
        """The greatest of each column as seen from each row. A value fades by e in `reach` messages."""
        places = np.where(self._breaks, _FAR, 1).cumsum()[:, None] / reach
        logs = np.log(values + 1e-9)
        from_before = np.maximum.accumulate(logs + places) - places
        from_after = np.maximum.accumulate((logs - places)[::-1])[::-1] + places
        best: Scores = np.exp(np.maximum(from_before, from_after)) - 1e-9
        return best

    def mean_nearby(self, values: Scores, reach: float) -> Scores:
        """Of the other rows, weighted as in `best_nearby`. A message that was not read counts as zero."""
        side = int(2 * reach)
        weights = np.exp(-np.abs(np.arange(-side, side + 1)) / reach)
        weights[side] = 0
        places = np.where(self._breaks, side + 1, 1).cumsum()
        line = np.zeros(places[-1] + 1)
        line[places] = values
        mean: Scores = np.convolve(line, weights / weights.sum())[places + side]
        return mean


def at(values: Scores, rows: Indices) -> Scores:
    """Zero where the row is -1."""
    return np.concatenate([values, np.zeros_like(values[:1])])[rows]
