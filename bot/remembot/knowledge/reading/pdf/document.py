"""A PDF, page by page, with its bookmarks as sections."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from subprocess import SubprocessError

import pypdfium2 as pdfium
from pypdfium2 import raw

from remembot.knowledge.chunks import DocumentRefused, Unread
from remembot.knowledge.reading.blocks import Anchor, Block, Heading, PageStart, Text, Title, listed, ranges
from remembot.knowledge.reading.limits import MOST_PAGES
from remembot.knowledge.reading.pdf.drawing import Drawing, drawing_of
from remembot.knowledge.reading.pdf.forms import fill_in
from remembot.knowledge.reading.pdf.layout import Line
from remembot.knowledge.reading.pdf.scans import read_scan
from remembot.knowledge.reading.pdf.tables import Part, Tables
from remembot.knowledge.reading.pdf.text_layer import TextLayer
from remembot.knowledge.reading.tesseract import NEEDS_OCR, Tesseract

# PDFium keeps what it has parsed until the document is closed.
_PAGES_PER_OPENING = 500
_PLACEHOLDER_TITLE = re.compile(r"untitled|\(anonymous\)|Microsoft Word - .*|.*\.(docx?|pdf|dvi|indd)", re.I)
# Shares of the page that pictures cover. A smaller one is a logo.
_SCAN, _PICTURE = 0.4, 0.05
_STAMP = 200  # characters: with more typed over it, a picture is a background
_DRAWN_LETTERS = 100  # paths
_TABLE = "\ufffc"


def read_pdf(path: Path, tesseract: Tesseract) -> Iterator[Block]:
    with closing(_open(path)) as document:
        count = len(document)
        if count > MOST_PAGES:
            raise DocumentRefused("too_many_pages", pages=MOST_PAGES)
        if not _PLACEHOLDER_TITLE.fullmatch(title := document.get_metadata_value("Title")):
            yield Title(title)
        bookmarks = _bookmarks(document)
        if files := [
            document.get_attachment(place).get_name() for place in range(document.count_attachments())
        ]:
            yield Unread("unread.embedded_files", {"names": listed(files)})
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            yield Unread("unread.dynamic_form")
    pages = _Pages(tesseract)
    for first in range(0, count, _PAGES_PER_OPENING):
        with closing(_open(path)) as document:
            document.init_forms()
            for index in range(first, min(first + _PAGES_PER_OPENING, count)):
                yield from (PageStart(index + 1), Anchor(f"page={index + 1}"))
                yield from _sections(pages.read(document, index + 1), bookmarks[index])
    yield from (Unread(reason, {"pages": ranges(numbers)}) for reason, numbers in pages.unread.items())


class _Pages:
    def __init__(self, tesseract: Tesseract) -> None:
        self._tesseract = tesseract
        self._typed, self._scanned = Tables(), Tables()
        self.unread: dict[str, list[int]] = defaultdict(list)

    def read(self, document: pdfium.PdfDocument, number: int) -> list[Part]:
        try:
            with closing(document[number - 1]) as page:
                parts, reason = self._read(page)
        except pdfium.PdfiumError:
            parts, reason = [], "unread.damaged_pages"
        if reason:
            self.unread[reason].append(number)
        return parts

    def _read(self, page: pdfium.PdfPage) -> tuple[list[Part], str | None]:
        with closing(page.get_textpage()) as text_page:
            layer = TextLayer(text_page)
            drawing = drawing_of(page, layer.upright)
            is_garbled = layer.is_garbled
            lines = [] if is_garbled else layer.lines(drawing.across)
        share = _pictured(drawing, lines) / (page.get_width() * page.get_height())
        is_scan = (
            is_garbled or share >= _SCAN or (not lines and (share > 0 or drawing.paths > _DRAWN_LETTERS))
        )
        if is_scan and not is_garbled:
            for text in drawing.texts:  # which is better read as typed
                raw.FPDFPageObj_SetIsActive(text, False)
        fill_in(lines, page, layer.upright)
        parts = self._typed.parts(lines, drawing)
        if not is_scan:
            return parts, "unread.pictures_on_pages" if share >= _PICTURE else None
        scanned, reason = self._scan(page)
        return parts + scanned, reason

    def _scan(self, page: pdfium.PdfPage) -> tuple[list[Part], str | None]:
        if not self._tesseract.program:
            return [], NEEDS_OCR
        if not self._tesseract.has_time:
            return [], "unread.ocr_too_slow"
        try:
            with self._tesseract.timed():
                scan = read_scan(page, self._tesseract)
        except SubprocessError:
            return [], "unread.illegible"
        if not scan.lines:
            return [], "unread.illegible" if scan.unclear else "unread.pictures_on_pages"
        return self._scanned.parts(
            scan.lines, Drawing()
        ), "unread.partly_illegible" if scan.unclear else "unread.by_ocr"


def _pictured(drawing: Drawing, lines: list[Line]) -> float:
    """The area of the pictures whose words, if they have any, are not in the text."""
    if not drawing.pictures or (lines and drawing.has_ocr_layer):
        return 0
    largest = max(drawing.pictures, key=lambda picture: picture.area)
    typed_over = sum(len(word.text) for line in lines for word in line if largest.holds(word.box))
    return sum(picture.area for picture in drawing.pictures) - (largest.area if typed_over > _STAMP else 0)


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        # Given the path, it would resolve it, and a scratch file has none.
        return pdfium.PdfDocument(path.open("rb"), autoclose=True)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DocumentRefused("encrypted") from None
        raise


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[Heading]]:
    by_page = defaultdict(list)
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            by_page[destination.get_index()].append(Heading(bookmark.level + 2, bookmark.get_title()))
    return by_page


def _sections(parts: list[Part], headings: list[Heading]) -> Iterator[Block]:
    """A section starts at the line that holds its heading or, if none does, as early as it can."""
    text = "".join(part if isinstance(part, str) else f"{_TABLE}\n" for part in parts)
    tables = (part for part in parts if not isinstance(part, str))

    def blocks(stretch: str) -> Iterator[Block]:
        for place, piece in enumerate(stretch.split(f"{_TABLE}\n")):
            yield from next(tables) if place else ()
            yield from [Text(piece)] if piece else ()

    for heading in headings:
        words = r"\s*".join(map(re.escape, heading.text.split()))
        if line := re.search(rf"^[\d. ]*{words} *$", text, re.MULTILINE | re.IGNORECASE):
            yield from blocks(text[: line.start()])
            text = text[line.start() :]
        yield heading
    yield from blocks(text)
