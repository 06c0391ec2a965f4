"""The pages in a space's export, as XML or as HTML. It all blocks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any
from xml.etree import ElementTree

from lxml import etree

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.confluence.storage import as_html, page

Opener = Callable[[], IO[bytes]]

# Confluence writes whatever was pasted into a page, though XML forbids these.
_CONTROL_CHARACTERS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_BLOCK = 1 << 16


@dataclass
class Entities:
    """`entities.xml`, which also holds earlier versions, drafts, the trash and restricted pages."""

    open: Opener
    titles: dict[str, str] = field(default_factory=dict)
    """Of the current pages, by id."""
    _parents: dict[str, str | None] = field(default_factory=dict)
    _restricted: set[str] = field(default_factory=set)

    def survey(self) -> None:
        spaces = set()
        for kind, id, properties in self._objects():
            if kind == "ContentPermissionSet" and properties.get("type", "").lower() != "edit":
                self._restricted.add(properties.get("owningContent", ""))
            elif "contentStatus" in properties or kind == "Page":
                self._parents[id] = properties.get("parent")
                is_latest = not (properties.get("originalVersion") or properties.get("originalVersionId"))
                if kind == "Page" and is_latest and properties.get("contentStatus", "current") == "current":
                    self.titles[id] = properties.get("title") or id
                    spaces.add(properties.get("space"))
        if len(spaces - {None}) > 1:
            raise DocumentRefused("export_many_spaces")

    async def look_up(self, id: str) -> tuple[bool, str | None]:
        """What hangs under something that the export lacks counts as restricted."""
        return id in self._restricted or id not in self._parents, self._parents.get(id)

    def bodies(self) -> Iterator[tuple[str, bytes]]:
        """Each current page's id and HTML."""
        for kind, _, properties in self._objects():
            if kind == "BodyContent" and (id := properties.get("content", "")) in self.titles:
                # Inside the export's own CDATA, the end of a page's is written with a space.
                yield id, as_html(self.titles[id], properties.get("body", "").replace("]] >", "]]>"))

    def _objects(self) -> Iterator[tuple[str, str, dict[str, str]]]:
        """A property that refers to another object is given as that one's id."""
        # Each page is taken on whichever thread is free, and lxml's parser corrupts memory when it changes thread.
        parser: Any = ElementTree.XMLPullParser(("start", "end"))
        root = None
        try:
            with self.open() as file:
                while block := file.read(_BLOCK) + file.readline(_BLOCK):
                    parser.feed(_CONTROL_CHARACTERS.sub(b"", block))
                    for event, element in parser.read_events():
                        if root is None:
                            root = element
                        elif event == "end" and element.tag == "object":
                            properties = {
                                each.get("name"): (each.findtext("id") or each.text or "").strip()
                                for each in element.iterfind("property")
                            }
                            yield element.get("class"), element.findtext("id", "").strip(), properties
                            root.clear()
            parser.close()
        except ElementTree.ParseError:
            raise DocumentRefused("damaged", format="XML") from None


def html_page(data: bytes, name: str) -> tuple[str, bytes]:
    """A page's title and content, without the breadcrumbs, bylines and comments around it."""
    root: Any = etree.HTML(data, etree.HTMLParser(encoding="utf-8", huge_tree=True))
    content = None if root is None else root.find(".//*[@id='main-content']")
    if content is None:
        return name, data
    space = " ".join(root.xpath("string(//*[@id='breadcrumbs']/li[1])").split())
    title = " ".join(root.findtext("head/title", "").split())
    title = title.removeprefix(f"{space} : ") if space else title.split(" : ", 1)[-1] or name
    for contents in content.xpath(".//*[contains(@class, 'toc-macro')]"):
        contents.clear(keep_tail=True)
    return title, page(title, content)
