"""Words and lines, placed on a page whose text stands upright. Heights count upwards."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_

HYPHENATION = "\ufffe"  # PDFium's mark where a word goes on in the next line
_UNSPACED = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e"
_WRAPPED = re.compile(rf"(?<=[{_UNSPACED}]{{2}})\n(?=[{_UNSPACED}])|{HYPHENATION}\s?")
_COLUMN_GAP = 0.8  # of the letters' height


@dataclass(slots=True)
class Box:
    left: float
    bottom: float
    right: float
    top: float

    def __or__(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.bottom, other.bottom),
            max(self.right, other.right),
            max(self.top, other.top),
        )

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def area(self) -> float:
        return (self.right - self.left) * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    def holds(self, other: "Box") -> bool:
        return self.left <= other.x <= self.right and self.bottom <= other.y <= self.top

    def is_level_with(self, other: "Box") -> bool:
        return min(self.top, other.top) - max(self.bottom, other.bottom) >= 0.4 * min(
            self.height, other.height
        )

    def gap_to(self, other: "Box") -> float:
        """Sideways, and below zero where one is over the other."""
        return max(other.left - self.right, self.left - other.right)


@dataclass(slots=True, eq=False)
class Word:
    text: str
    box: Box
    font: str = ""
    """Known for the first word of a line."""


Line = list[Word]


def box_of(words: Iterable[Word]) -> Box:
    return reduce(or_, (word.box for word in words))


def phrases(line: Line) -> list[Word]:
    """The stretches of a line between gaps as wide as those between columns."""
    groups = [[line[0]]]
    for before, word in pairwise(line):
        if before.box.gap_to(word.box) > _COLUMN_GAP * max(before.box.height, word.box.height):
            groups.append([])
        groups[-1].append(word)
    return [Word(" ".join(word.text for word in group), box_of(group)) for group in groups]


def text_of(lines: list[Line]) -> str:
    written = [" ".join(word.text for word in line) + "\n" for line in lines]
    for place, (above, below) in enumerate(pairwise(lines)):
        if (
            above[-1].text[-1] in ".!?。！？"
            and above[-1].box.bottom - below[0].box.top > 0.6 * below[0].box.height
        ):
            written[place] += "\n"
    return unwrapped("".join(written))


def unwrapped(text: str) -> str:
    return _WRAPPED.sub("", text)


def put_in_line(lines: list[Line], words: Line) -> bool:
    """Puts words that came out of turn into the nearest line that has something to their left."""
    box = box_of(words)
    before = [
        (word.box.gap_to(box), number, place)
        for number, line in enumerate(lines)
        if line[0].box.is_level_with(box)
        for place, word in enumerate(line, 1)
        if word.box.left < box.left
    ]
    if before:
        _, number, place = min(before)
        lines[number][place:place] = words
    return bool(before)
