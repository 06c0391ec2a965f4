"""Documents in every format, built in memory."""

import io
import zipfile

import docx
import openpyxl
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas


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
