"""The main content of an HTML page."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lxml import etree

from remembot.knowledge.chunks import Refused
from remembot.knowledge.reading.blocks import Block, Heading, Text, Title, one_line, paragraph
from remembot.knowledge.reading.decoding import TextFile
from remembot.knowledge.reading.limits import DEEPEST_NESTING
from remembot.knowledge.reading.tables import embedded_rows

Element = Any  # lxml's stubs cannot type what XPath returns

_NEVER_TEXT = {
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "iframe",
    "select",
    "title",
    "nav",
    "rt",
    "rp",
}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar"}
_FURNITURE_NAMES = re.compile(
    r"(site-?|main-?|top-?)?(nav|navbar|navigation|menu|sidebar|footer)|breadcrumbs?|sphinxsidebar"
    r"|headerlink|mw-editsection|skip-link|cookie-(banner|notice|consent)"
)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HEADING = re.compile(r"h[1-6]")
_LINE = re.compile(r"br|li|dt|dd|tr")
_PARAGRAPH = re.compile(
    r"p|div|section|article|main|aside|header|footer|blockquote|[oud]l|table|t[dh]|(fig)?caption|figure"
    r"|details|summary|address|form|fieldset|center|hr"
)
_WIDEST_SPAN = 1000


def read_html(file: TextFile) -> Iterator[Block]:
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, huge_tree=True, encoding="utf-8")
    # A browser shows what follows these tags, where libxml2 drops it.
    source = re.sub(r"(?i)</(?:body|html)\s*>", "", "".join(file.pieces()))
    root: Element = etree.fromstring(source.encode(), parser)
    if any("RESOURCE_LIMIT" in error.type_name for error in parser.error_log):
        raise Refused("nested_too_deeply", levels=DEEPEST_NESTING)
    if root is None:
        return
    yield Title(root.findtext("head/title") or "")
    content = _main_content(root)
    for loose, parts in groupby(_walk(content, 0), lambda part: isinstance(part, str)):
        if loose:
            lines = "".join(map(str, parts)).split("\n")
            if text := re.sub(r"\n{3,}", "\n\n", "\n".join(map(one_line, lines))).strip():
                yield paragraph(text)
        else:
            yield from (part for part in parts if not isinstance(part, str))


def _main_content(root: Element) -> Element:
    """The element that holds the content, with the site's furniture emptied."""
    marked = root.xpath("(//main | //*[@role='main'])[not(@hidden)][normalize-space()]")
    content = marked[0] if marked else root
    foldable = set(content.xpath(".//@aria-controls"))  # hidden only until a click, like the answers in a FAQ
    half = _length(content) / 2
    for element in list(content.iterdescendants()):
        # Names mislead: a wrapper around the whole text may well be called "sidebar".
        if element.tag in _NEVER_TEXT or (
            _is_furniture(element, bool(marked), foldable) and _length(element) <= half
        ):
            element.clear(keep_tail=True)
            element.tag = "span"
    return content


def _length(element: Element) -> int:
    """How much it says outside links and scripts."""
    texts = element.xpath(
        ".//text()[not(ancestor::a or parent::script or parent::style)]", smart_strings=False
    )
    return sum(len(text.strip()) for text in texts)


def _is_furniture(element: Element, in_main: bool, foldable: set[str]) -> bool:
    if element.get("role") in _FURNITURE_ROLES:
        return True
    if element.get("href", "").startswith("#") and "".join(element.itertext()).strip() in (
        "#",
        "¶",
        "§",
        "🔗",
    ):
        return True
    hidden = element.get("hidden") in ("", "hidden") or _INVISIBLE.search(element.get("style", ""))
    if hidden and element.get("role") != "tabpanel" and element.get("id") not in foldable:
        return True
    if element.tag in ("header", "footer", "aside") and not in_main:
        return not element.xpath("ancestor::article | ancestor::section | .//h1")
    names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
    # A section's id comes from its heading, which may well be "Menu".
    named_by_author = element.tag == "section" or _HEADING.fullmatch(element.tag)
    return not named_by_author and any(map(_FURNITURE_NAMES.fullmatch, names))


def _walk(element: Element, depth: int) -> Iterator[Block | str]:
    """Running text comes as strings, in which only the line breaks are meant."""
    if depth > DEEPEST_NESTING:
        raise Refused("nested_too_deeply", levels=DEEPEST_NESTING)
    tag = element.tag
    if _HEADING.fullmatch(tag):
        if text := _flat_text(element):
            yield from (Heading(int(tag[1]), text), paragraph(text))
    elif tag == "pre":
        for line_break in element.iter("br"):
            line_break.text = "\n"
        yield Text("".join(element.itertext()).strip("\n") + "\n\n")
    elif tag == "table" and (rows := _data_rows(element)):
        yield from (paragraph(_flat_text(caption)) for caption in element.findall("caption"))
        marked = rows[0].getparent().tag == "thead" or rows[0].find("td") is None
        by_side = all(row.find("th") is not None and row.find("td") is not None for row in rows)
        yield from embedded_rows(_grid(rows), has_header=marked or (False if by_side else None))
    else:
        gap = "\n\n" if _PARAGRAPH.fullmatch(tag) else ""
        yield "\n- " if tag == "li" else "\n" if _LINE.fullmatch(tag) else gap
        yield (element.text or "").replace("\n", " ")
        for child in element:
            yield from _walk(child, depth + 1)
            yield (child.tail or "").replace("\n", " ")
        yield gap


def _flat_text(element: Element) -> str:
    for inner in element.iterdescendants():
        if _LINE.fullmatch(inner.tag) or _PARAGRAPH.fullmatch(inner.tag):
            inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return one_line("".join(element.itertext()))


def _data_rows(table: Element) -> list[Element]:
    """No rows for a table that only lays out the page."""
    if table.get("role") == "presentation" or table.xpath(".//table | .//h1 | .//h2 | .//pre"):
        return []
    rows = table.xpath(".//tr[td or th]")
    return rows if len(rows) > 1 and any(len(row) > 1 for row in rows) else []


def _grid(rows: list[Element]) -> list[list[str]]:
    """A merged cell's text is repeated in each place that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in grid[number]:
                column += 1
            places = dict.fromkeys(range(column, column + _span(cell, "colspan")), _flat_text(cell))
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(places)
    return [[row.get(column, "") for column in range(max(row) + 1)] for row in grid]


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([1-9][0-9]{0,5})", cell.get(name, ""))
    return min(int(digits[1]), _WIDEST_SPAN) if digits else 1
