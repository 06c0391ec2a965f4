"""What people have filled in on a page, which is no part of its text."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from remembot.knowledge.reading.blocks import one_line
from remembot.knowledge.reading.pdf.layout import Box, Line, Word, put_in_line

_TICKS = {False: "☐", True: "☑"}
_LINE_HEIGHT = 14
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def fill_in(lines: list[Line], page: pdfium.PdfPage, upright: pdfium.PdfMatrix) -> None:
    """Puts each value by its label: a tick before it, and text after the words to its left or above it."""
    entries = sorted(_entries(page, upright), key=lambda entry: (-round(entry[0].box.top), entry[0].box.left))
    printed = {word for line in lines for word in line}
    for value, name in entries:
        box = value.box
        near = [
            (line, place, word.box)
            for line in lines
            if -_LINE_HEIGHT < line[0].box.y - box.y < 2 * _LINE_HEIGHT
            for place, word in enumerate(line)
            if word in printed
        ]
        level = [each for each in near if each[2].is_level_with(box)]
        after = [each for each in level if 0 < each[2].left - box.left < 3 * _LINE_HEIGHT]
        above = [each for each in near if each[2].y > box.top - 2 and each[2].gap_to(box) < 0]
        if value.text in _TICKS.values() and after:
            line, place, _ = min(after, key=lambda each: each[2].left)
            line.insert(place, value)
        elif any(each[2].left < box.left for each in level) and put_in_line(lines, [value]):
            continue
        elif above:
            line, place, _ = min(above, key=lambda each: (round(each[2].y), -each[1]))
            line.insert(place + 1, value)
        else:
            lines.append([Word(f"{name}: {value.text}" if name else value.text, box)])


def _entries(page: pdfium.PdfPage, upright: pdfium.PdfMatrix) -> Iterator[tuple[Word, str]]:
    for place in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, place)
        try:
            kind, text, name = raw.FPDFAnnot_GetSubtype(annotation), "", ""
            if kind == raw.FPDF_ANNOT_FREETEXT:
                text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            elif kind == raw.FPDF_ANNOT_WIDGET and (form := page.formenv):
                text = _value(form, annotation)
                name = _string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation))
                name = name or _string(partial(raw.FPDFAnnot_GetFormFieldName, form, annotation))
            if text and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
                box = Box(*upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
                box.bottom = max(box.bottom, box.top - 1.5 * _LINE_HEIGHT)  # its first line
                yield Word(text.replace("\ufffc", "?"), box), name
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _value(form: Any, field: Any) -> str:
    match raw.FPDFAnnot_GetFormFieldType(form, field):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return _TICKS[bool(raw.FPDFAnnot_IsChecked(form, field))]
        case raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            options = range(raw.FPDFAnnot_GetOptionCount(form, field))
            if chosen := [place for place in options if raw.FPDFAnnot_IsOptionSelected(form, field, place)]:
                return ", ".join(
                    _string(partial(raw.FPDFAnnot_GetOptionLabel, form, field, place)) for place in chosen
                )
        case raw.FPDF_FORMFIELD_TEXTFIELD:
            if raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
                return ""
        case _:
            return ""
    return _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, field))


def _string(get: Callable[[Any, int], int]) -> str:
    buffer = (ctypes.c_ushort * ((size := get(None, 0)) // 2))()
    get(buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0"))
