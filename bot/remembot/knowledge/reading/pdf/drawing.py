"""What is drawn on a page besides its text."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice, pairwise, starmap
from operator import or_
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from remembot.knowledge.reading.pdf.layout import Box

_MOST_PATHS = 10_000
_MOST_SEGMENTS = 2_000
_DEEPEST_FORM = 15
_THIN = 3


@dataclass
class Drawing:
    across: list[Box] = field(default_factory=list)
    down: list[Box] = field(default_factory=list)
    """The straight rules."""
    pictures: list[Box] = field(default_factory=list)
    paths: int = 0
    texts: list[Any] = field(default_factory=list)
    """PDFium's objects."""

    @property
    def has_ocr_layer(self) -> bool:
        return any(
            raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            for text in self.texts
        )


def drawing_of(page: pdfium.PdfPage, upright: pdfium.PdfMatrix) -> Drawing:
    drawing = Drawing()

    def visit(thing: Any, outer: pdfium.PdfMatrix, depth: int) -> None:
        match raw.FPDFPageObj_GetType(thing):
            case raw.FPDF_PAGEOBJ_TEXT:
                drawing.texts.append(thing)
            case raw.FPDF_PAGEOBJ_IMAGE:
                drawing.pictures.append(Box(*_matrix(thing, outer).on_rect(0, 0, 1, 1)))
            case raw.FPDF_PAGEOBJ_FORM if depth < _DEEPEST_FORM:
                inner = _matrix(thing, outer)
                for place in range(raw.FPDFFormObj_CountObjects(thing)):
                    visit(raw.FPDFFormObj_GetObject(thing, place), inner, depth + 1)
            case raw.FPDF_PAGEOBJ_PATH:
                drawing.paths += 1
                for rule in _rules(thing, outer) if drawing.paths < _MOST_PATHS else ():
                    width = rule.right - rule.left
                    if min(width, rule.height) <= _THIN < max(width, rule.height):
                        (drawing.across if width > rule.height else drawing.down).append(rule)

    for place in range(raw.FPDFPage_CountObjects(page)):
        visit(raw.FPDFPage_GetObject(page, place), upright, 0)
    return drawing


def _matrix(thing: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(thing, own := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _rules(path: Any, outer: pdfium.PdfMatrix) -> Iterator[Box]:
    """Each side of an outline, or each filled shape, since rules are often thin rectangles."""
    raw.FPDFPath_GetDrawMode(path, filled := ctypes.c_int(), stroked := ctypes.c_int())
    matrix, shapes = _matrix(path, outer), list[list[Box]]()
    x, y = ctypes.c_float(), ctypes.c_float()
    for place in islice(range(raw.FPDFPath_CountSegments(path)), _MOST_SEGMENTS):
        segment = raw.FPDFPath_GetPathSegment(path, place)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and not stroked:
            return
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        shapes[-1].append(Box(*matrix.on_point(x.value, y.value) * 2))
    for corners in shapes:
        if stroked:
            yield from starmap(or_, pairwise(corners))
        elif filled:
            yield reduce(or_, corners)
