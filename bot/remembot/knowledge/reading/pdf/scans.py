"""A scanned page's words."""

import re
from dataclasses import dataclass
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium

from remembot.knowledge.reading.pdf.layout import Box, Line, Word, put_in_line
from remembot.knowledge.reading.tesseract import Seen, Tesseract

_DPI = 300
_MOST_PIXELS = 25_000_000
# Tesseract's confidence, of 100. It gives nonsense, such as another script read as Latin, far less than print.
_LEGIBLE_PAGE = 65
_LEGIBLE_LINE = 45
_SURE_FIGURE = 60
_LETTERS_IN_A_CELL = 24
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]{2}")


@dataclass(frozen=True)
class Scan:
    lines: list[Line]
    unclear: int
    """How many lines were left out."""


def read_scan(page: pdfium.PdfPage, tesseract: Tesseract) -> Scan:
    width, height = page.get_size()
    dpi = min(_DPI, int(72 * (_MOST_PIXELS / (width * height)) ** 0.5))
    picture = _picture(page, dpi, 0)
    seen = tesseract.words(picture, dpi)
    lies_sideways = 2 * sum(word.height > word.width for word in seen if len(word.text) > 2) > len(seen)
    if (
        seen
        and (lies_sideways or _confidence(seen) < _LEGIBLE_PAGE)
        and (turn := tesseract.turn(picture, dpi))
    ):
        seen = max(
            tesseract.words(_picture(page, dpi, turn), dpi), [] if lies_sideways else seen, key=_confidence
        )
    if _confidence(seen) < _LEGIBLE_PAGE:
        return Scan([], len(seen))
    lines: list[Line] = []
    unclear = 0
    for _, block in groupby((word for word in seen if word.text != "|"), lambda word: word.block):
        found = [list(line) for _, line in groupby(block, lambda word: (word.paragraph, word.line))]
        legible = [_line(line) for line in found if _confidence(line) >= _LEGIBLE_LINE]
        unclear += len(found) - len(legible)
        # Tesseract gives a table a column at a time.
        is_column = (
            legible and median(sum(len(word.text) for word in line) for line in legible) <= _LETTERS_IN_A_CELL
        )
        lines += [line for line in legible if not (is_column and put_in_line(lines, line))]
    return Scan(lines, unclear)


def _picture(page: pdfium.PdfPage, dpi: int, turn: int) -> bytes:
    bitmap = page.render(dpi / 72, turn, grayscale=True, may_draw_forms=False, draw_annots=False)
    return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + bytes(bitmap.to_numpy().tobytes())


def _confidence(words: list[Seen]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / (
        sum(len(word.text) for word in words) or 1
    )


def _line(seen: list[Seen]) -> Line:
    top = median(word.top + word.height for word in seen) - (
        height := 1.3 * median(word.height for word in seen)
    )
    line: Line = []
    for word in seen:
        box = Box(word.left, -top - height, word.left + word.width, -top)
        if (
            line
            and _UNSPACED.fullmatch(line[-1].text[-1] + word.text[0])
            and line[-1].box.gap_to(box) < height
        ):
            line[-1] = Word(line[-1].text + word.text, line[-1].box | box)
        else:
            is_doubtful = word.confidence < _SURE_FIGURE and re.search(r"\d", word.text)
            line.append(Word(f"{word.text}(?)" if is_doubtful else word.text, box))
    return line
