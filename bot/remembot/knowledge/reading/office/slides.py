"""PPTX. Each slide is a page."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from remembot.knowledge.chunks import Unread
from remembot.knowledge.reading.blocks import Block, Title, ranges
from remembot.knowledge.reading.marks import lowered, raised
from remembot.knowledge.reading.office.converted import SLIDE, read_document
from remembot.knowledge.reading.office.package import (
    Element,
    find,
    link_of,
    related,
    rewritten,
    title_of,
    whole,
)

_MAIN = "ppt/presentation.xml"
_NUMBER = """<sp xmlns="{}" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
<txBody><a:p><a:pPr><a:buNone/></a:pPr><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"""


def read_pptx(path: Path) -> Iterator[Block]:
    with ZipFile(path) as package:
        yield Title(title_of(package))
        changed, hidden = {_MAIN: whole(package, _MAIN)}, []
        links = related(package, _MAIN)
        for number, entry in enumerate(changed[_MAIN].findall("{*}sldIdLst/{*}sldId"), 1):
            _, part = links[link_of(entry)]
            changed[part] = slide = whole(package, part)
            if slide.get("show") in ("0", "false"):
                hidden.append(number)
                entry.getparent().remove(entry)
            elif (shapes := find(slide, "cSld", "spTree")) is not None:
                _write_out_marks(shapes)
                # The title leads, wherever it lies in the stack of shapes.
                shapes[:0] = shapes.xpath("*[*/*/*[local-name()='ph'][@type='title' or @type='ctrTitle']]")
                shapes.insert(
                    0, etree.fromstring(_NUMBER.format(etree.QName(shapes).namespace, f"{SLIDE}{number}"))
                )
        content = rewritten(package, changed)
    yield from read_document(content, "pptx")
    if hidden:
        yield Unread("unread.hidden_slides", {"pages": ranges(hidden)})


def _write_out_marks(shapes: Element) -> None:
    for look in shapes.iterfind(".//{*}rPr[@baseline]"):
        if (height := float(look.get("baseline").rstrip("%"))) and (
            text := find(look.getparent(), "t")
        ) is not None:
            text.text = (raised if height > 0 else lowered)(text.text or "")
