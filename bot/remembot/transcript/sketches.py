"""Sketches of vectors, one bit a dimension, as `varbit_send` gives them: the count of bits, and then the bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

PACKED = "string_agg(int8send(message_id) || int8send(author_id) || varbit_send(sketch), '')"
"""SQL that packs rows of `message_vectors` for `Sketches.unpack`. A null leaves out the bot's and the unembedded."""

_COUNT_BYTES = 4


@dataclass(frozen=True)
class Sketches:
    ids: NDArray[np.int64]
    authors: NDArray[np.int64]
    sent: NDArray[np.uint8]
    dimensions: int

    @classmethod
    def unpack(cls, packed: bytes, dimensions: int) -> Self:
        size = _COUNT_BYTES + -(-dimensions // 8)
        found = np.frombuffer(packed, [("id", ">i8"), ("author", ">i8"), ("sent", "u1", (size,))])
        return cls(found["id"].astype(np.int64), found["author"].astype(np.int64), found["sent"], dimensions)

    def without(self, ids: NDArray[np.int64]) -> Self:
        known = np.sort(ids)
        kept = known[known.searchsorted(self.ids) % len(known)] != self.ids
        return type(self)(self.ids[kept], self.authors[kept], self.sent[kept], self.dimensions)


def differing_bits(these: Sequence[bytes], those: Sketches) -> NDArray[np.uint16]:
    """A row for each of `these`, and a column for each of `those`."""
    sent = np.frombuffer(b"".join(these), np.uint8).reshape(len(these), -1)
    differing = np.zeros((len(these), len(those.ids)), np.uint16)
    for ours, theirs in zip(_words(sent), _words(those.sent), strict=True):
        differing += np.bitwise_count(ours[:, None] ^ theirs)
    return differing


def share_differing(one: bytes | None, other: bytes | None) -> float:
    """A half, as between unrelated texts, if either has no sketch."""
    if not (one and other):
        return 0.5
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count() / int.from_bytes(one[:_COUNT_BYTES])


def _words(sent: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A row for every 64 bits, and a column for each sketch."""
    size = sent.shape[1] - _COUNT_BYTES
    padded = np.zeros((len(sent), size + -size % 8), np.uint8)
    padded[:, :size] = sent[:, _COUNT_BYTES:]
    return np.ascontiguousarray(padded.view(np.uint64).T)
