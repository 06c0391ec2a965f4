"""EPUB, whose chapters are web pages."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from remembot.base.text import encoding_of
from remembot.knowledge.chunks import DocumentRefused, Unread
from remembot.knowledge.reading.blocks import Anchor, Block, Title
from remembot.knowledge.reading.office.package import resolved, whole
from remembot.knowledge.reading.webpage import read_html


def read_epub(path: Path) -> Iterator[Block]:
    with ZipFile(path) as package:
        index = whole(package, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        book = whole(package, index)
        yield Title(book.findtext(".//{*}title") or "")
        items = {item.get("id"): item for item in book.iter("{*}item")}
        locked = {
            resolved("", each.get("URI"))
            for each in whole(package, "META-INF/encryption.xml").iter("{*}CipherReference")
        }
        sheets = {
            resolved(index, item.get("href")) for item in book.iterfind(".//{*}item[@media-type='text/css']")
        }
        css = "".join(
            package.read(name).decode(errors="replace") for name in package.namelist() if name in sheets
        )
        for item in (
            items[key] for key in dict.fromkeys(each.get("idref") for each in book.iter("{*}itemref"))
        ):
            if (chapter := resolved(index, item.get("href"))) in locked:
                raise DocumentRefused("encrypted")
            if "html" in item.get("media-type", ""):
                content = package.read(chapter)
                page = read_html(content.decode(encoding_of(content), "replace"), css)
                yield from (block for block in page if not isinstance(block, Anchor))
        pictures = [item for item in items.values() if item.get("media-type", "").startswith("image/")]
        if count := sum("cover" not in item.get("id", "") + item.get("properties", "") for item in pictures):
            yield Unread("unread.pictures", {"count": count})
