"""Tells a file's format, by its content first and its name second, and hands it to that parser."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import filetype

from remembot.base.scratch import scratch_file
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions, Unread
from remembot.knowledge.reading.blocks import Block, Text
from remembot.knowledge.reading.chunker import chunks_of
from remembot.knowledge.reading.delimited import looks_delimited, read_delimited
from remembot.knowledge.reading.limits import (
    DEEPEST_ATTACHMENT,
    DEEPEST_NESTING,
    LARGEST_UNPACKED,
    MB,
    MOST_CHARACTERS,
)
from remembot.knowledge.reading.tesseract import NEEDS_OCR, Tesseract
from remembot.knowledge.reading.text_file import TextFile

_PACKAGED = ("PDF", "DOCX", "XLSX", "PPTX", "ODT", "ODS", "ODP", "EPUB", "DOC", "XLS", "PPT")
# By extension or media subtype.
_CLAIMS = {
    **dict.fromkeys(("md", "markdown", "mdx", "x-markdown"), "Markdown"),
    **dict.fromkeys(("html", "htm", "xhtml", "xhtml+xml"), "HTML"),
    **dict.fromkeys(("csv", "tsv", "tab", "tab-separated-values"), "CSV"),
    **dict.fromkeys(("json", "jsonl", "ndjson", "x-ndjson"), "JSON"),
    **dict.fromkeys(("eml", "mbox", "mht", "mhtml", "rfc822"), "e-mail"),
    **{name.lower(): name for name in _PACKAGED},
}
# The part by which each is known.
_ZIPPED = {
    "DOCX": re.compile(r"word/document\d*\.xml"),
    "XLSX": re.compile(r"xl/workbook\.xml"),
    "XLSB": re.compile(r"xl/workbook\.bin"),
    "PPTX": re.compile(r"ppt/presentation\.xml"),
    "EPUB": re.compile(r"META-INF/container\.xml"),
    "OpenDocument": re.compile(r"content\.xml"),
}
_STREAMS = {
    "WordDocument": "DOC",
    "Workbook": "XLS",
    "Book": "XLS",
    "PowerPoint Document": "PPT",
    "__properties_version1.0": "MSG",
}
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?((?:[\w-]+:.*\n(?:[ \t].*\n)*+)++)\r?\n")
_MOST_UNREAD = 12
_OLE = bytes.fromhex("d0cf11e0a1b11ae1")
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}%PDF-\d\.\d\s+%[\x80-\xff]", re.DOTALL)
_PAGE = re.compile(
    r"(?:<\?xml[^>]*>\s*|<!--(?>.*?-->)\s*)*+<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_FRAGMENT = re.compile(r"<(?:div|p|h[1-6]|table|meta|title|main|article|section)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'(?:\[\s*)*\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*,')
_MARKDOWN = re.compile(r"^#{1,6} \S.*\n\n|^#{2,6} \S|^```", re.MULTILINE)


def read_chunks(
    path: Path, name: str, options: ReadOptions, media_type: str = "", tesseract: Tesseract | None = None
) -> Iterator[Chunk | Unread]:
    """Parses in this process, without the time and memory limits that `Reader` adds. What was not read comes last."""
    characters, unread = 0, list[Unread]()

    def read(blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Unread):
                unread.append(block)
            else:
                yield block

    with _refusing("text"):
        kind, blocks = _parse(path, name, options, media_type, tesseract or Tesseract(None), 0)
    with _refusing(kind):
        for chunk in chunks_of(read(blocks), options.chunk_size, options.chunk_overlap):
            characters += len(chunk.text)
            if characters > MOST_CHARACTERS:
                raise DocumentRefused("too_much_text", millions=MOST_CHARACTERS // 1_000_000)
            yield chunk
    if not characters:
        raise _why_nothing(kind, options, {part.reason for part in unread})
    yield from unread[:_MOST_UNREAD]
    if len(unread) > _MOST_UNREAD:
        yield Unread("unread.more", {"count": len(unread) - _MOST_UNREAD})


def _why_nothing(kind: str, options: ReadOptions, unread: set[str]) -> DocumentRefused:
    if NEEDS_OCR in unread:
        return DocumentRefused("scanned")
    if "unread.illegible" in unread:
        return DocumentRefused("illegible")
    if "unread.damaged_pages" in unread:
        return DocumentRefused("damaged", format=kind)
    if unread & {"unread.pictures", "unread.pictures_on_pages"}:
        return DocumentRefused("only_pictures")
    return DocumentRefused("jq_chose_nothing" if kind == "JSON" and options.jq else "no_text")


@contextmanager
def _refusing(kind: str) -> Iterator[None]:
    try:
        yield
    except (DocumentRefused, MemoryError, ImportError):
        raise
    except RecursionError:
        raise DocumentRefused("nested_too_deeply", levels=DEEPEST_NESTING) from None
    except (PermissionError, FileNotFoundError) as error:
        raise DocumentRefused("cannot_open", cause=str(error.strerror)) from None
    except Exception as error:  # on a damaged file, parsers raise errors of every kind
        raise DocumentRefused("damaged", format=kind) from error


def _attachment(
    tesseract: Tesseract, depth: int, content: bytes, name: str, media_type: str
) -> Iterator[Block]:
    """One that cannot be read is named, and the rest of its message goes in."""
    try:
        if depth > DEEPEST_ATTACHMENT:
            raise DocumentRefused("nested_too_deeply", levels=DEEPEST_ATTACHMENT)
        with scratch_file() as path:
            path.write_bytes(content)
            with _refusing("text"):
                kind, blocks = _parse(path, name, ReadOptions(), media_type, tesseract, depth)
            with _refusing(kind):
                yield from blocks
    except DocumentRefused as refusal:
        yield Unread(f"refused.{refusal.reason}", refusal.values)


def _parse(
    path: Path, name: str, options: ReadOptions, media_type: str, tesseract: Tesseract, depth: int
) -> tuple[str, Iterator[Block]]:
    served = Message()
    served["content-type"] = media_type
    extension = PurePosixPath(urlsplit(name).path if "://" in name else name).suffix[1:].lower()
    claim = _CLAIMS.get(served.get_content_subtype()), _CLAIMS.get(extension)
    # An address such as /blob/README.md can be a web page, but an upload's media type is only a guess.
    claimed = (claim[0] or claim[1]) if "://" in name else (claim[1] or claim[0])
    with path.open("rb") as raw:
        head = raw.read(65_536)
    if _PDF.match(head):
        from remembot.knowledge.reading.pdf.document import read_pdf

        return "PDF", read_pdf(path, tesseract)
    if head.startswith(b"PK\3\4"):
        kind, main = _zipped_format(path, claimed)
        return kind, _office_blocks(kind, path, options, main)
    if head.startswith((_OLE, b"{\\rtf")) or _is_mail(head, claimed):
        kind = (
            _old_format(path, claimed)
            if head.startswith(_OLE)
            else "RTF"
            if head.startswith(b"{")
            else "e-mail"
        )
        if kind not in ("e-mail", "MSG"):
            return kind, _office_blocks(kind, path, options)
        from remembot.knowledge.reading.mail import read_mail, read_msg

        return kind, (read_msg if kind == "MSG" else read_mail)(
            path, partial(_attachment, tesseract, depth + 1)
        )
    _refuse_other_formats(head)
    try:
        file = TextFile.at(path, options.encoding, served.get_content_charset())
    except DocumentRefused:
        if claimed in _PACKAGED:
            raise DocumentRefused("damaged", format=claimed) from None
        raise
    kind = _text_format(file.head().lstrip(), claimed, options)
    return kind, _text_blocks(kind, file, options)


def _refuse_other_formats(head: bytes) -> None:
    if re.match(rb"\s*(<\?xml[^>]*>\s*)?(<!DOCTYPE svg[^>]*>\s*)?<svg\b", head):
        raise DocumentRefused("is_image", format="SVG")
    # Some signatures are as short as "BM", with which a text may also begin.
    if (found := filetype.guess(head)) and b"\0" in head:
        family = found.mime.partition("/")[0]
        if re.search(r"zip|tar|rar|7z|xz|zstd|lz4|compress", found.mime):
            family = "archive"
        reason = f"is_{family}" if family in ("image", "audio", "video", "archive") else "other_format"
        raise DocumentRefused(reason, format=found.extension.upper())


def _is_mail(head: bytes, claimed: str | None) -> bool:
    """Notes may open with From and To, but not with the headers that only programs write."""
    headers = _HEADERS.match(head)
    wanted = (
        rb"from|to|subject|date|mime-version" if claimed == "e-mail" else rb"mime-version|message-id|received"
    )
    return bool(headers and re.search(rb"(?im)^(%b):" % wanted, headers[1]))


def _zipped_format(path: Path, claimed: str | None) -> tuple[str, str]:
    """The format, and its main part."""
    try:
        package = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise DocumentRefused("damaged", format=claimed or "ZIP") from None
    with package:
        names = package.namelist()
        found = ((kind, name) for kind, part in _ZIPPED.items() for name in names if part.fullmatch(name))
        kind, main = next(found, ("", ""))
        if not kind:
            raise DocumentRefused("is_archive", format="ZIP")
        # zipfile stops at a part's stated size, so a false one gains nothing.
        if sum(part.file_size for part in package.infolist()) > LARGEST_UNPACKED:
            raise DocumentRefused("unpacks_too_large", megabytes=LARGEST_UNPACKED // MB)
        if kind == "OpenDocument":
            media = package.read("mimetype") if "mimetype" in names else b""
            kinds = {b"text": "ODT", b"spreadsheet": "ODS", b"presentation": "ODP"}
            if not (kind := kinds.get(media.strip().rpartition(b".")[2].partition(b"-")[0], "")):
                raise DocumentRefused("other_format", format="OpenDocument")
        elif kind == "XLSX" and b"purl.oclc.org/ooxml" in package.read(main):
            kind = "strict XLSX"  # in which openpyxl finds no sheets
    return kind, main


def _old_format(path: Path, claimed: str | None) -> str:
    import olefile

    with _refusing(claimed or "Office"), path.open("rb") as file, olefile.OleFileIO(file) as container:
        if container.exists(
            "EncryptedPackage"
        ):  # Office wraps an encrypted DOCX or XLSX in its old container
            raise DocumentRefused("encrypted")
        if kind := next((kind for stream, kind in _STREAMS.items() if container.exists(stream)), None):
            return kind
    raise DocumentRefused("old_office")


def _office_blocks(kind: str, path: Path, options: ReadOptions, main: str = "") -> Iterator[Block]:
    match kind:
        case "DOCX":
            from remembot.knowledge.reading.office.word import read_docx

            return read_docx(path, main)
        case "XLSX":
            from remembot.knowledge.reading.office.workbook import read_xlsx

            return read_xlsx(path, options.columns)
        case "PPTX":
            from remembot.knowledge.reading.office.slides import read_pptx

            return read_pptx(path)
        case "ODT" | "ODS" | "ODP":
            from remembot.knowledge.reading.office.opendocument import read_opendocument

            return read_opendocument(
                path, "odt" if kind == "ODT" else "ods" if kind == "ODS" else "odp", options.columns
            )
        case "DOC" | "RTF":
            from remembot.knowledge.reading.office.old_word import read_doc, read_rtf

            return read_doc(path) if kind == "DOC" else read_rtf(path)
        case "EPUB":
            from remembot.knowledge.reading.book import read_epub

            return read_epub(path)
    from remembot.knowledge.reading.office.converted import read_document, read_sheets

    content = path.read_bytes()
    return read_document(content, "ppt") if kind == "PPT" else read_sheets(content, "xlsx", options.columns)


def _text_format(head: str, claimed: str | None, options: ReadOptions) -> str:
    if _PAGE.match(head):
        return "HTML"
    if head.startswith(("{", "[")) and (claimed == "JSON" or options.jq or _is_json(head)):
        return "JSON"
    if claimed == "JSON" and options.jq:
        return "JSON"
    if looks_delimited(head) or (claimed == "CSV" and (options.columns or not _is_prose(head))):
        return "CSV"
    if claimed == "Markdown" or (claimed == "HTML" and re.search(r"</\w+>|<(p|br)\b", head, re.I)):
        return claimed
    if _FRAGMENT.match(head) and not _MARKDOWN.search(head):
        return "HTML"
    if options.delimiter and options.columns:
        return "CSV"
    return "Markdown" if _MARKDOWN.search(head) else "text"


def _is_prose(head: str) -> bool:
    lines = [line.rstrip() for line in head.splitlines() if line.strip() and not line.startswith("#")]
    return all(line[-1] in ".!?。！？" for line in lines[:20])


def _is_json(head: str) -> bool:
    """Notes and logs may open with a line of JSON, so all of the head has to parse."""
    if not _JSON.match(head):
        return False
    import ijson

    try:
        ijson.basic_parse_coro(ijson.sendable_list(), multiple_values=True).send(head.encode())
    except ijson.JSONError:
        return False
    return True


def _text_blocks(kind: str, file: TextFile, options: ReadOptions) -> Iterator[Block]:
    match kind:
        case "HTML":
            from remembot.knowledge.reading.webpage import read_html

            return read_html("".join(file.pieces()))
        case "Markdown":
            from remembot.knowledge.reading.markdown import read_markdown

            return read_markdown(file)
        case "JSON":
            from remembot.knowledge.reading.records import read_json

            return read_json(file, options.jq)
        case "CSV":
            return read_delimited(file, options)
    return map(Text, file.pieces())
