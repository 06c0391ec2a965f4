"""The main content of an HTML page."""

import re
from collections.abc import Iterator

from lxml import etree

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading.blocks import (
    Anchor,
    Block,
    Heading,
    Lead,
    SectionEnd,
    Text,
    Title,
    one_line,
    paragraph,
)
from remembot.knowledge.reading.counting import numeral
from remembot.knowledge.reading.furniture import HEADING, Element, main_content
from remembot.knowledge.reading.limits import DEEPEST_NESTING
from remembot.knowledge.reading.marks import lowered, raised
from remembot.knowledge.reading.tables import Cells, Covered, Marked, embedded_rows

_LINE = re.compile(r"br|li|dt|dd|tr")
_PARAGRAPH = re.compile(
    r"p|div|section|article|main|aside|header|footer|blockquote|[oud]l|table|t[dh]|(fig)?caption|figure"
    r"|details|summary|address|form|fieldset|center|hr"
)
_BOX_TAGS = {"aside", "blockquote", "figure", "details", "li", "dd"}
# DocBook's and Docutils' admonitions, and what style sheets call theirs.
_BOX_CLASS = re.compile(r"\b(note|tip|important|caution|warning|admonition|callout|alert)\b")
_SELF_CLOSED = re.compile(r"<(title|script|style|a|div|span|p|iframe|textarea)(\s[^<>]*)?/>")
_WIDEST_SPAN = 1000
_TERM_LEVEL = 7
_LONG_DEFINITION = 300


def read_html(source: str, style_sheets: str = "") -> Iterator[Block]:
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, huge_tree=True, encoding="utf-8")
    if "www.w3.org/1999/xhtml" in source[:2000]:
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    # A browser shows what follows these tags, where libxml2 drops it.
    source = re.sub(r"(?i)</(?:body|html)\s*>", "", source)
    root: Element = etree.fromstring(source.encode(), parser)
    if any("RESOURCE_LIMIT" in error.type_name for error in parser.error_log):
        raise DocumentRefused("nested_too_deeply", levels=DEEPEST_NESTING)
    if root is None:
        return
    yield Title(root.findtext("head/title") or "")
    content = main_content(root, style_sheets)
    _write_out_marks(content)
    page = _Page(content)
    page.walk(content, 0)
    page.end_paragraph()
    yield from page.blocks


def _write_out_marks(content: Element) -> None:
    for element in reversed(list(content.iter("sup", "sub", "input"))):
        if element.tag != "input":
            text = (raised if element.tag == "sup" else lowered)("".join(element.itertext()))
            element.clear(keep_tail=True)
            element.text = text
        elif element.get("type") == "checkbox" and element.get("disabled") is not None:  # a task list
            element.text = "☐ " if element.get("checked") is None else "☑ "


class _Page:
    def __init__(self, content: Element) -> None:
        self.blocks: list[Block] = []
        self._running: list[str] = []
        """The paragraph so far, in which only the line breaks are meant."""
        self._marker = ""
        """A list item's, until its first words."""
        self._headings = list(content.iter("h1", "h2", "h3", "h4", "h5", "h6"))
        self._wrappers = {content, *content.xpath(".//h1/ancestor::*[not(self::section)]")}

    def walk(self, element: Element, depth: int) -> None:
        if depth > DEEPEST_NESTING:
            raise DocumentRefused("nested_too_deeply", levels=DEEPEST_NESTING)
        tag = element.tag
        is_block = _PARAGRAPH.fullmatch(tag) or HEADING.fullmatch(tag) or tag == "pre"
        if is_block:
            self.end_paragraph()
        is_alias = tag == "span" and depth and element.getparent().get("id")  # as Sphinx gives its sections
        if not self._running and not is_alias and element not in self._wrappers:
            self._anchor(element)
        if HEADING.fullmatch(tag):
            self._heading(element)
        elif tag == "summary":
            self._lead(_flat_text(element))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self.blocks.append(Text("".join(element.itertext()).strip("\n") + "\n\n"))
        elif tag == "table" and (rows := _data_rows(element)):
            for caption in element.findall("caption"):
                self._lead(_flat_text(caption))
            by_side = all(row.find("th") is not None and row.find("td") is not None for row in rows)
            in_head = rows[0].getparent().tag == "thead"
            self.blocks += embedded_rows(_grid(rows), has_header=in_head or not by_side)
        elif tag == "dl":
            self._definitions(element, depth)
        else:
            self._contents(element, depth)
        if is_block:
            self.end_paragraph()

    def end_paragraph(self) -> None:
        lines = "".join(self._running).split("\n")
        if text := re.sub(r"\n{3,}", "\n\n", "\n".join(map(one_line, lines))).strip():
            self.blocks.append(paragraph(text))
        self._running = []

    def _write(self, text: str | None) -> None:
        if text and not text.isspace():
            self._running += self._marker, text.replace("\n", " ")
            self._marker = ""
        elif text and self._running:
            self._running.append(" ")

    def _contents(self, element: Element, depth: int) -> None:
        if self._running and _LINE.fullmatch(element.tag):
            self._running.append("\n")
        self._write(element.text)
        number = _number(element, "start", 1)
        for child in element:
            if child.tag == "li":
                number = _number(child, "value", number)
                self._marker = (
                    f"{numeral(number, element.get('type', ''))}. " if element.tag == "ol" else "- "
                )
                number += 1
            self.walk(child, depth + 1)
            if child.tag == "li":
                self._marker = ""
            self._write(child.tail)

    def _anchor(self, *elements: Element) -> bool:
        names = (each.get("id") or (each.tag == "a" and each.get("name")) for each in elements)
        if name := next(filter(None, names), None):
            self.blocks.append(Anchor(name))
        return bool(name)

    def _lead(self, text: str) -> None:
        if text:
            self.blocks.append(Lead(self._marker + text))
            self._marker = ""

    def _heading(self, element: Element) -> None:
        self._anchor(*element.iter())
        text = _flat_text(element)
        if element is not self._headings[0] and _titles_a_box(element):
            self._lead(text)
        elif text:
            self.blocks += Heading(int(element.tag[1]), text), paragraph(text)

    def _definitions(self, definitions: Element, depth: int) -> None:
        """An entry that is long, or can be linked to, is a section, so that each of its passages names the term."""
        level = _TERM_LEVEL + depth
        for terms, parts in _entries(definitions):
            names = list(filter(None, map(_flat_text, terms)))
            linked = self._anchor(*(inner for term in terms for inner in term.iter()))
            length = sum(len(text) for part in parts for text in part.itertext())
            if names and length and (linked or length > _LONG_DEFINITION):
                self.blocks.append(Heading(level, ", ".join(names)))
            if length:
                self._lead("\n".join(names))
            else:
                self.blocks.append(paragraph("\n".join(names)))
            for part in parts:
                self.walk(part, depth + 1)
                self.end_paragraph()
            self.blocks.append(SectionEnd(level))


def _entries(definitions: Element) -> list[tuple[list[Element], list[Element]]]:
    """Each run of terms, with all that follows it. HTML lets a <div> wrap an entry."""
    entries: list[tuple[list[Element], list[Element]]] = [([], [])]
    holders = [definitions, *definitions.xpath("div[dt]")]
    for holder in holders:  # old pages indent loose text with <dl>
        for child in [None, *holder]:
            if (loose := holder.text if child is None else child.tail) and loose.strip():
                (wrapped := holder.makeelement("span")).text = loose
                holder.insert(0, wrapped) if child is None else child.addnext(wrapped)
    for element in definitions.xpath("*[not(self::div and dt)] | div[dt]/*"):
        if element.tag == "dt" and entries[-1][1]:
            entries.append(([], []))
        entries[-1][element.tag != "dt"].append(element)
    return entries


def _titles_a_box(heading: Element) -> bool:
    """Such as "Note", after which the section goes on."""
    inner = heading
    while (box := inner.getparent()) is not None and box.tag not in ("body", "section", "article", "main"):
        if box[0] is not inner and (box[0].tag == "p" or HEADING.fullmatch(box[0].tag)):
            return False
        if (
            box.tag in _BOX_TAGS
            or box.get("role") in ("note", "alert")
            or _BOX_CLASS.search(box.get("class", ""))
        ):
            return True
        if inner.getnext() is not None:  # it holds the heading's text, so look no further out
            neighbours = box.getprevious(), box.getnext()
            return all(each is not None and each.tag in ("p", "pre", "ul", "ol") for each in neighbours)
        inner = box
    return False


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


def _grid(rows: list[Element]) -> list[Cells]:
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in grid[number]:
                column += 1
            text = _flat_text(cell) or " ".join(cell.xpath(".//img/@alt"))  # a tick is often a picture
            places = dict.fromkeys(range(column, column + _span(cell, "colspan")), Covered(text))
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(places)
            grid[number][column] = text
    return [
        (Marked if row.getparent().tag == "thead" or row.find("td") is None else list)(
            cells.get(column, "") for column in range(max(cells) + 1)
        )
        for row, cells in zip(rows, grid, strict=True)
    ]


def _span(cell: Element, name: str) -> int:
    return min(_number(cell, name, 1) or 1, _WIDEST_SPAN)


def _number(element: Element, name: str, default: int) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", element.get(name, ""))
    return int(digits[1]) if digits else default
