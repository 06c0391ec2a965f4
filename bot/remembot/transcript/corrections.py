"""What an author said later about the same thing, which may take it back.

No list of words tells a retraction from a repetition in every language, so both are shown, and the model judges.
"""

from collections.abc import Iterator

import numpy as np

from remembot.transcript.rows import Indices, Rows
from remembot.transcript.sketches import Sketches, differing_bits, share_differing
from remembot.transcript.speakers import BOT

# The share of bits in which close sketches differ: a cosine of about a half.
_CLOSE = 0.34
# A follow-up's overlap in rare terms is at least this, and at least the share of bits that differ, less the slack.
_LEAST_OVERLAP, _SLACK = 0.17, 0.1
# Among several, what that share counts for beside the overlap.
_WEIGHT_OF_MEANING = 4
# A commoner term adds next to nothing to an overlap, and would make it slow to work out.
_LEAST_RARITY = 0.45
# Short messages overlap well by one ordinary word, so two must also share this much in squared rarity.
_LEAST_SHARED = 0.5
# Only for so many are the unread messages searched.
_LOOKED_UP = 40


def worth_reading(rows: Rows, shown: Indices, on_the_topic: Sketches) -> set[int]:
    """For each row shown, the id of the nearest among its author's unread messages, if that is close."""
    sketches, unread = rows.columns["sketch"], on_the_topic.without(rows.ids)
    asking = [row for row in shown[rows.authors[shown] != BOT].tolist() if sketches[row]][:_LOOKED_UP]
    if not (asking and len(unread.ids)):
        return set()
    differing = differing_bits([sketches[row] for row in asking], unread)
    differing[rows.authors[asking, None] != unread.authors] = unread.dimensions
    close = differing.min(axis=1) <= _CLOSE * unread.dimensions
    return set(unread.ids[differing.argmin(axis=1)][close].tolist())


def follow_ups(rows: Rows, shown: Indices) -> dict[int, int]:
    """For each row shown that has one, the later row by its author that is most like it."""
    texts, sketches = rows.columns["text"], rows.columns["sketch"]
    best: dict[int, tuple[float, int]] = {}
    for earlier, later, overlap in _overlapping(rows, shown[rows.authors[shown] != BOT]):
        apart = share_differing(sketches[earlier], sketches[later])
        if overlap >= apart - _SLACK and texts[earlier] != texts[later]:
            match = overlap - _WEIGHT_OF_MEANING * apart, later
            best[earlier] = max(best.get(earlier, match), match)
    return {earlier: later for earlier, (_, later) in best.items()}


def _overlapping(rows: Rows, shown: Indices) -> Iterator[tuple[int, int, float]]:
    """A row shown, a later one by its author, and their cosine as sets of terms weighted by rarity."""
    terms, holders = rows.postings
    weights = rows.rarities**2
    sizes = np.sqrt(np.bincount(holders, weights, len(rows)))
    is_shown = np.zeros(len(rows), bool)
    is_shown[shown] = True
    # Each rare posting of a row shown is paired with every posting of the same term.
    ours = (is_shown[holders] & (rows.rarities >= _LEAST_RARITY) & (rows.rarities < 1)).nonzero()[0]
    starts = terms.searchsorted(terms[ours])
    counts = terms.searchsorted(terms[ours], "right") - starts
    theirs = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
    earlier, later = np.repeat(holders[ours], counts), holders[theirs]
    follows = (rows.authors[earlier] == rows.authors[later]) & (rows.seconds[earlier] < rows.seconds[later])

    pairs, pair_of = np.unique((earlier * len(rows) + later)[follows], return_inverse=True)
    earlier, later = np.divmod(pairs, len(rows))
    shared = np.bincount(pair_of, weights[theirs[follows]])
    overlaps = shared / (sizes[earlier] * sizes[later])
    kept = (shared >= _LEAST_SHARED) & (overlaps >= _LEAST_OVERLAP)
    return zip(earlier[kept].tolist(), later[kept].tolist(), overlaps[kept].tolist(), strict=True)
