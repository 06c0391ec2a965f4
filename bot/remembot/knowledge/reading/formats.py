"""Tells a file's format, by its content first and its name second, and hands it to that parser."""

import re
import zipfile
from collections.abc import Iterator
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import filetype

from remembot.knowledge.chunks import Chunk, ReadOptions, Refused
from remembot.knowledge.reading.blocks import Block, Text
from remembot.knowledge.reading.chunking import chunks_of
from remembot.knowledge.reading.decoding import CONTROL_BYTES, TextFile, marked_encoding, text_file
from remembot.knowledge.reading.delimited import looks_delimited, read_delimited
from remembot.knowledge.reading.limits import DEEPEST_NESTING, LARGEST_UNPACKED, MB, MOST_CHARACTERS

# By extension or media subtype.
_CLAIMS = {
    **dict.fromkeys(("md", "markdown", "mdx", "x-markdown"), "Markdown"),
    **dict.fromkeys(("html", "htm", "xhtml", "xhtml+xml"), "HTML"),
    **dict.fromkeys(("csv", "tsv", "tab", "tab-separated-values"), "CSV"),
    **dict.fromkeys(("json", "jsonl", "ndjson", "x-ndjson"), "JSON"),
    **{name.lower(): name for name in ("PDF", "DOCX", "XLSX")},
}
_PACKAGED = ("PDF", "DOCX", "XLSX")
_OLE = bytes.fromhex("d0cf11e0a1b11ae1")
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}%PDF-\d\.\d\s+%[\x80-\xff]", re.DOTALL)
_PAGE = re.compile(
    r"(?:<\?xml[^>]*>\s*|<!--(?>.*?-->)\s*)*+<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_FRAGMENT = re.compile(r"<(?:div|p|h[1-6]|table|meta|title|main|article|section)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'(?:\[\s*)*\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*,')
_MARKDOWN = re.compile(r"^#{1,6} \S.*\n\n|^#{2,6} \S|^```", re.MULTILINE)


def read_chunks(path: Path, name: str, options: ReadOptions, media_type: str = "") -> Iterator[Chunk]:
    """Parses in this process, without the time and memory limits that `Reader` adds."""
    characters = 0
    kind = "text"
    try:
        kind, blocks = _parse(path, name, options, media_type)
        for chunk in chunks_of(blocks, options.chunk_size, options.chunk_overlap):
            characters += len(chunk.text)
            if characters > MOST_CHARACTERS:
                raise Refused("too_much_text", millions=MOST_CHARACTERS // 1_000_000)
            yield chunk
    except (Refused, MemoryError, ImportError):
        raise
    except RecursionError:
        raise Refused("nested_too_deeply", levels=DEEPEST_NESTING) from None
    except (PermissionError, FileNotFoundError) as error:
        raise Refused("cannot_open", cause=str(error.strerror)) from None
    except Exception as error:  # on a damaged file, parsers raise errors of every kind
        raise Refused("damaged", format=kind) from error
    if not characters:
        raise Refused("jq_chose_nothing" if kind == "JSON" and options.jq else "no_text")


def _parse(path: Path, name: str, options: ReadOptions, media_type: str) -> tuple[str, Iterator[Block]]:
    served = Message()
    served["content-type"] = media_type
    extension = PurePosixPath(urlsplit(name).path if "://" in name else name).suffix[1:].lower()
    claim = _CLAIMS.get(served.get_content_subtype()), _CLAIMS.get(extension)
    # An address such as /blob/README.md can be a web page, but an upload's media type is only a guess.
    claimed = (claim[0] or claim[1]) if "://" in name else (claim[1] or claim[0])
    with path.open("rb") as raw:
        head = raw.read(65_536)
    if _PDF.match(head):
        from remembot.knowledge.reading.pdf import read_pdf

        return "PDF", read_pdf(path)
    if head.startswith(b"PK\3\4"):
        return _office(path, claimed, options)
    _refuse_other_formats(path, head)
    try:
        file = text_file(path, head, options.encoding, served.get_content_charset())
    except Refused:
        if claimed in _PACKAGED:
            raise Refused("damaged", format=claimed) from None
        raise
    kind = _text_format(file.head().lstrip(), claimed, options)
    return kind, _text_blocks(kind, file, options)


def _refuse_other_formats(path: Path, head: bytes) -> None:
    if head.startswith(_OLE):
        # Office wraps an encrypted DOCX or XLSX in its old container.
        encrypted = "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Refused("encrypted" if encrypted else "old_office")
    if head.startswith(b"{\\rtf"):
        raise Refused("other_format", format="RTF")
    if re.match(rb"\s*(<\?xml[^>]*>\s*)?(<!DOCTYPE svg[^>]*>\s*)?<svg\b", head):
        raise Refused("is_image", format="SVG")
    # Some signatures are as short as "BM", with which a text may also begin.
    if CONTROL_BYTES.search(head) and not marked_encoding(head) and (found := filetype.guess(head)):
        family = found.mime.partition("/")[0]
        if re.search(r"zip|tar|rar|7z|xz|zstd|lz4|compress", found.mime):
            family = "archive"
        reason = f"is_{family}" if family in ("image", "audio", "video", "archive") else "other_format"
        raise Refused(reason, format=found.extension.upper())


def _office(path: Path, claimed: str | None, options: ReadOptions) -> tuple[str, Iterator[Block]]:
    try:
        package = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise Refused("damaged", format=claimed or "ZIP") from None
    with package:
        names = package.namelist()
        # zipfile stops at a part's stated size, so a false one gains nothing.
        unpacked = sum(part.file_size for part in package.infolist())
    main = next(filter(re.compile(r"word/document\d*\.xml|xl/workbook\.xml").fullmatch, names), None)
    if not main:
        others = {"ppt/presentation.xml": "PPTX", "xl/workbook.bin": "XLSB", "content.xml": "OpenDocument"}
        for part, kind in (others | {"META-INF/container.xml": "EPUB"}).items():
            if part in names:
                raise Refused("other_format", format=kind)
        raise Refused("is_archive", format="ZIP")
    if unpacked > LARGEST_UNPACKED:
        raise Refused("unpacks_too_large", megabytes=LARGEST_UNPACKED // MB)
    if main.startswith("word/"):
        from remembot.knowledge.reading.word import read_docx

        return "DOCX", read_docx(path, main)
    from remembot.knowledge.reading.workbook import read_xlsx

    return "XLSX", read_xlsx(path, options.columns)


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

            return read_html(file)
        case "Markdown":
            from remembot.knowledge.reading.markdown import read_markdown

            return read_markdown(file)
        case "JSON":
            from remembot.knowledge.reading.records import read_json

            return read_json(file, options.jq)
        case "CSV":
            return read_delimited(file, options)
    return map(Text, file.pieces())
