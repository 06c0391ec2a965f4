"""A page's typed text, as lines of placed words in the order in which they were drawn."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from itertools import groupby
from statistics import mode

import pypdfium2 as pdfium
from pypdfium2 import raw

from remembot.knowledge.reading.marks import raised
from remembot.knowledge.reading.pdf.layout import HYPHENATION, Box, Line, Word

_WORD = re.compile(rf"[^\s{HYPHENATION}]+{HYPHENATION}?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAM_ALEF = re.compile("ل[اأإآ]")
_FIGURE = re.compile("[0-9]")
# Ligatures, and the radicals that some PDF writers put for the Chinese characters that look the same.
_LOOKALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5\ufb50-\ufdff\ufe70-\ufefc]")
_MIRRORED = str.maketrans("()[]", ")(][")
_SYMBOL_BULLETS = str.maketrans("\uf0b7\uf0a7\uf0d8\uf0fc", "•••✓")


class TextLayer:
    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self._layer = layer.raw
        count = layer.count_chars()
        text: str = layer.get_text_range()
        if len(text) != count:  # places in it have to match PDFium's
            codes = (raw.FPDFText_GetUnicode(self._layer, place) for place in range(count))
            text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self._text = text.replace("\x02", HYPHENATION).translate(_SYMBOL_BULLETS)
        self._found = list(_WORD.finditer(self._text))
        samples = [found.start() for found in self._found[:: len(self._found) // 15 + 1]]
        angles = [
            round(raw.FPDFText_GetCharAngle(self._layer, place) / (math.pi / 2)) % 4 for place in samples
        ]
        self._turns = mode(angles or [0])
        self.upright = pdfium.PdfMatrix().rotate(90 * self._turns, ccw=True)
        self._rect = raw.FS_RECTF()

    @property
    def is_garbled(self) -> bool:
        """Its fonts do not say which letters their shapes are."""
        samples = [found.start() for found in self._found[:: len(self._found) // 100 + 1]]
        unknown = sum(
            unicodedata.category(self._text[place]) in ("Cc", "Co") or self._text[place] == "\ufffd"
            for place in samples
        )
        return len(samples) > 10 and unknown > 0.3 * len(samples)

    def lines(self, rules: list[Box]) -> list[Line]:
        """Without whatever one of the level `rules` strikes out."""
        rules = sorted(rules, key=lambda rule: rule.y)
        heights = [rule.y for rule in rules]
        lines: list[Line] = []
        places: dict[Word, range] = {}
        end = 0
        for found in self._found:
            word = Word(found[0], self._box(found.start()) | self._box(found.end() - 1))
            if not lines or not _goes_on(lines[-1][-1], word, "\n" in self._text[end : found.start()]):
                word.font = self._font(found.start())
                lines.append([])
            lines[-1].append(word)
            places[word], end = range(*found.span()), found.end()
        ligatures_reversed = not any(
            self._box(found.start()) == self._box(found.start() + 1)
            for found in _LAM_ALEF.finditer(self._text)
        )
        for line in lines:
            box = line[0].box
            through = rules[
                bisect(heights, box.bottom + 0.3 * box.height) : bisect(heights, box.top - 0.35 * box.height)
            ]
            strikes = [rule for rule in through if _fits_words(rule, line)]
            for before, word in zip([line[0], *line], line, strict=False):
                if strikes or _FIGURE.search(word.text) or _RIGHT_TO_LEFT.search(word.text):
                    letters = [Word(self._text[place], self._box(place)) for place in places[word]]
                    kept = [each for each in letters if not any(_strikes(rule, each.box) for rule in strikes)]
                    word.text = _spelled(kept, before, ligatures_reversed) if kept else ""
                word.text = _plain(word.text)
            _mend_brackets(line)
        return [kept for line in lines if (kept := [word for word in line if word.text])]

    def _box(self, place: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._layer, place, rect := self._rect)
        sides = rect.left, rect.bottom, rect.right, rect.top
        return Box(*self.upright.on_rect(*sides) if self._turns else sides)

    def _font(self, place: int) -> str:
        raw.FPDFText_GetFontInfo(
            self._layer, place, name := ctypes.create_string_buffer(128), len(name), None
        )
        return name.value.decode("latin-1")


def _goes_on(before: Word, word: Word, broken: bool) -> bool:
    """PDFium also breaks a line after a raised letter, and may not between the cells of a table."""
    return before.box.is_level_with(word.box) and (not broken or word.box.left >= before.box.x)


def _fits_words(rule: Box, line: Line) -> bool:
    """A stroke through words starts and ends with them, where a chart's line only passes by."""
    return all(
        any(word.box.left - 4 <= end <= word.box.right + 4 for word in line)
        for end in (rule.left, rule.right)
    )


def _strikes(rule: Box, letter: Box) -> bool:
    return rule.left < letter.x < rule.right


def _spelled(letters: list[Word], before: Word, ligatures_reversed: bool) -> str:
    if _RIGHT_TO_LEFT.search(text := "".join(letter.text for letter in letters)):
        if not ligatures_reversed:
            return text
        # PDFium turns such text round letter by letter, and with it the letters that share one shape.
        shapes = ([letter.text for letter in same] for _, same in groupby(letters, lambda letter: letter.box))
        return "".join("".join(reversed(shape)) for shape in shapes)
    touching = [before] if 0 <= before.box.gap_to(letters[0].box) < 0.15 * before.box.height else []
    base = max((each.box for each in touching + letters), key=lambda box: box.height)

    def is_raised(letter: Word) -> bool:
        return letter.box.height < 0.87 * base.height and letter.box.bottom > base.bottom + 0.24 * base.height

    runs = (("".join(letter.text for letter in run), up) for up, run in groupby(letters, is_raised))
    return "".join(raised(run) if up and _FIGURE.search(run) else run for run, up in runs)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\ufffc", "")
    return _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), paired)


def _mend_brackets(line: Line) -> None:
    """In right-to-left text PDFium mirrors them, also where the file's writer already has."""
    text = "".join(word.text for word in line)
    if _RIGHT_TO_LEFT.search(text) and re.match(r"[^(\[]*[)\]].*[(\[][^)\]]*$", text):
        for word in line:
            word.text = word.text.translate(_MIRRORED)
