"""The ZIP files of XML that Office and OpenDocument save."""

import io
import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading.limits import DEEPEST_NESTING

Element = Any

# Names are matched in any namespace, because Office's "strict" files use other ones.


def local(name: object) -> str:
    return str(name).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if local(key) == name), "")


def find(element: Element, *path: str) -> Element:
    return element.find("/".join(f"{{*}}{name}" for name in path))


def setting(element: Element, *path: str) -> str | None:
    found = find(element, *path)
    return None if found is None else attribute(found, "val")


def whole(package: ZipFile, part: str) -> Element:
    """An empty element for a part that is missing."""
    try:
        content = package.read(part)
    except KeyError:
        return etree.Element("missing")
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, remove_comments=True))


def streamed(package: ZipFile, part: str, *names: str) -> Iterator[Element]:
    """The outermost elements with these names. Each is freed once it has been used."""
    tags = [f"{{*}}{name}" for name in names]
    with package.open(part) as file:
        try:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False, remove_comments=True):
                if next(element.iterancestors(*tags), None) is None:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            if "depth" in str(error):
                raise DocumentRefused("nested_too_deeply", levels=DEEPEST_NESTING) from None
            raise


def resolved(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(target))).lstrip("/")


def related(package: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By their ids, the kind and the name of the parts that this one refers to."""
    folder, name = posixpath.split(part)
    return {
        link.get("Id"): (link.get("Type", "").rpartition("/")[2], resolved(part, link.get("Target", "")))
        for link in whole(package, f"{folder}/_rels/{name}.rels")
    }


def link_of(element: Element) -> str:
    """The id by which it refers to another part."""
    return next((value for key, value in element.items() if key.endswith("relationships}id")), "")


def title_of(package: ZipFile) -> str:
    title = whole(package, "docProps/core.xml").findtext("{*}title") or whole(package, "meta.xml").findtext(
        "*/{*}title"
    )
    return (
        "" if title in (None, "Word Document", "PowerPoint Presentation") else title
    )  # programs' placeholders


def empty(element: Element, text: str = "") -> None:
    """Leaves only this text in its place."""
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + text + (element.tail or "")
    else:
        before.tail = (before.tail or "") + text + (element.tail or "")
    parent.remove(element)


def rewritten(package: ZipFile, changed: dict[str, Element]) -> bytes:
    """A copy with these parts changed. Pictures and films, which are not read, are left empty."""
    with ZipFile(copy := io.BytesIO(), "w") as target:
        for name in dict.fromkeys(package.namelist()):
            if name in changed:
                target.writestr(name, etree.tostring(changed[name], encoding="utf-8"))
            else:
                target.writestr(
                    name, package.read(name) if name.endswith((".xml", ".rels", "mimetype")) else b""
                )
    return copy.getvalue()
