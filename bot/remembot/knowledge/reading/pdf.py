"""The text layer of a PDF, page by page, with its bookmarks as sections."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from remembot.knowledge.chunks import Refused
from remembot.knowledge.reading.blocks import Block, Heading, Page, Text, Title
from remembot.knowledge.reading.limits import MOST_PAGES

# PDFium keeps what it has parsed until the document is closed.
_PAGES_PER_OPENING = 500
_UNSPACED = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e"
_WRAPPED = re.compile(rf"(?<=[{_UNSPACED}]{{2}})\n(?=[{_UNSPACED}])")
# Ligatures, and the radicals that some PDF writers put for the Chinese characters that look the same.
_LOOKALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_PLACEHOLDER_TITLE = re.compile(r"untitled|\(anonymous\)|Microsoft Word - .*|.*\.(docx?|pdf|dvi|indd)", re.I)


def read_pdf(path: Path) -> Iterator[Block]:
    with closing(_open(path)) as document:
        pages = len(document)
        if pages > MOST_PAGES:
            raise Refused("too_many_pages", pages=MOST_PAGES)
        title = document.get_metadata_value("Title")
        bookmarks = _bookmarks(document)
    if not _PLACEHOLDER_TITLE.fullmatch(title):
        yield Title(title)
    has_text = has_images = False
    for first in range(0, pages, _PAGES_PER_OPENING):
        with closing(_open(path)) as document:
            for index in range(first, min(first + _PAGES_PER_OPENING, pages)):
                with closing(document[index]) as page:
                    text = _text(page)
                    has_text = has_text or bool(text.strip())
                    if not has_text and not has_images:
                        has_images = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
                yield Page(index + 1)
                yield from _sections(text, bookmarks[index])
    if has_images and not has_text:
        raise Refused("scanned")


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Refused("encrypted") from None
        raise


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[Heading]]:
    by_page = defaultdict(list)
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            by_page[destination.get_index()].append(Heading(bookmark.level + 2, bookmark.get_title()))
    return by_page


def _text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as layer:
        text: str = layer.get_text_range().replace("\r\n", "\n")
    return _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _sections(text: str, headings: list[Heading]) -> Iterator[Block]:
    """A section starts at the line that holds its heading or, if none does, as early as it can."""
    for heading in headings:
        words = r"\s*".join(map(re.escape, heading.text.split()))
        if line := re.search(rf"^[\d. ]*{words} *$", text, re.MULTILINE | re.IGNORECASE):
            yield Text(_WRAPPED.sub("", text[: line.start()]))
            text = text[line.start() :]
        yield heading
    yield Text(_WRAPPED.sub("", text))
