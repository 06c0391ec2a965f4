"""Documents in every format, built in memory."""

import io
import os
import shutil
import struct
import zipfile

import docx
import openpyxl
import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

needs_tesseract = pytest.mark.skipif(
    not shutil.which("tesseract") and not os.environ.get("CI"), reason="needs tesseract"
)


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def png():
    return saved(lambda buffer: Image.new("RGB", (8, 8)).save(buffer, "PNG"))


def pdf(*pages, title="untitled", bookmarks=(), **options):
    """A page is its text, or None for a picture."""
    canvas = Canvas(io.BytesIO(), **options)
    canvas.setTitle(title)
    for text in pages:
        if text is None:
            canvas.drawImage(ImageReader(io.BytesIO(png())), 0, 0)
        elif not text.isascii():
            pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
            canvas.setFont("STSong-Light", 12)
        for place, line in enumerate((text or "").splitlines()):
            canvas.drawString(50, 780 - 15 * place, line)
            if line in bookmarks:
                canvas.bookmarkPage(line)
                canvas.addOutlineEntry(line, line)
        canvas.showPage()
    return canvas.getpdfdata()


def word(*parts):
    """A part is a paragraph, a (style, text) pair, or a table's rows."""
    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            table = document.add_table(0, len(part[0]))
            for values in part:
                for cell, value in zip(table.add_row().cells, values, strict=True):
                    cell.text = value
        else:
            style, text = part if isinstance(part, tuple) else (None, part)
            document.add_paragraph(text, style)
    return saved(document.save)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def zipped(parts):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
            for name, content in parts.items():
                package.writestr(name, content)

    return saved(save)


def word_xml(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped({"word/document.xml": f'<document xmlns="{namespace}"><body>{body}</body></document>'})


def compound(streams):
    """Old Office's container. A stream's name may have one folder. In all they hold under 8 KB."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def chained(pieces, size, table):
        starts, body = [], b""
        for piece in pieces:
            count = -(-len(piece) // size)
            starts.append(len(table))
            table += [*range(len(table) + 1, len(table) + count), end]
            body += piece.ljust(size * count, b"\0")
        return starts, body

    def packed(table):
        return struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")

    starts, short = chained(streams.values(), 64, short_table := [])
    places = {name: (2, start, len(streams[name])) for name, start in zip(streams, starts, strict=True)}
    names = ["", *sorted({*streams, *(name.partition("/")[0] for name in streams)})]
    folder = b""
    for place, name in enumerate(names):
        parent, _, label = name.rpartition("/")
        inside = [n for n, other in enumerate(names) if other and other.rpartition("/")[0] == name]
        later = [
            n for n, other in enumerate(names) if name and n > place and other.rpartition("/")[0] == parent
        ]
        label = f"{label or 'Root Entry'}\0".encode("utf-16-le")
        kind, start, size = places.get(name, (1, 0, 0) if name else (5, 1, len(short)))
        links = free, [*later, free][0], [*inside, free][0]
        folder += struct.pack("<64sHBB3I36xIQ", label, len(label), kind, 1, *links, start, size)
    starts, body = chained([short, packed(short_table), folder], 512, table := [0xFFFFFFFD])
    head = struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, starts[2], 0, 4096, starts[1], 1, end, 0, 0
    )
    return (bytes.fromhex("d0cf11e0a1b11ae1") + head).ljust(512, b"\xff") + packed(table) + body


def drawn(*pages):
    """A PDF. A page is a function of the canvas."""
    canvas = Canvas(io.BytesIO())
    for page in pages:
        page(canvas)
        canvas.showPage()
    return canvas.getpdfdata()


def scan(text, turn=0):
    """A page for `drawn`."""
    picture = Image.new("L", (1200, 600), 255)
    ImageDraw.Draw(picture).multiline_text(
        (60, 60), text, font=ImageFont.load_default(44), fill=0, spacing=24
    )
    picture = picture.rotate(turn, expand=True)

    def page(canvas):
        canvas.setPageSize(size := (picture.width * 72 / 300, picture.height * 72 / 300))
        canvas.drawImage(ImageReader(picture), 0, 0, *size)

    return page
