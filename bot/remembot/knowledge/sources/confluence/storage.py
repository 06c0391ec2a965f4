"""Confluence's storage format, turned into the HTML that a reader of the page sees."""

import re
from html import escape
from typing import Any

from lxml import etree

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_SELF_CLOSING = re.compile(r"<((?:ac|ri):[\w-]+|time)(\s[^<>]*)?/>")
_NOT_FOR_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_TAGS = {
    "ac:plain-text-body": "pre",
    "ac:task-list": "ul",
    "ac:task": "li",
    **dict.fromkeys(("ac:rich-text-body", "ac:layout-cell", "ac:adf-content", "ac:caption"), "div"),
}
_UNSEEN = {"ac:placeholder", "ac:task-id", "ac:task-uuid", "ac:adf-attribute", "ac:adf-fallback"}
_SHOWN_PARAMETERS = {"title", "key"}  # of a panel or a status, and of a Jira issue


def as_html(title: str, storage: str) -> bytes:
    """What macros draw from elsewhere, such as an included page, is not in it."""
    # It is XML with HTML's entities and undeclared prefixes, which only an HTML parser takes.
    source = _SELF_CLOSING.sub(r"<\1\2></\1>", _CDATA.sub(lambda found: escape(found[1]), storage))
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    body: Any = etree.fromstring(f"<body>{source}".encode(errors="replace"), parser)[0]
    for element in reversed(list(body.iterdescendants())):
        if (text := _shown_instead(element)) is not None:
            element.clear(keep_tail=True)
            element.text = _NOT_FOR_XML.sub(" ", text)
        if ":" in element.tag:
            element.tag = _TAGS.get(element.tag, "span")
    body.tag = "div"
    return page(title, body)


def page(title: str, content: Any) -> bytes:
    inner = etree.tostring(content, method="html", encoding="unicode", with_tail=False)
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
    # With the byte-order mark, nobody has to guess the encoding.
    return f"{head}<main><h1>{escape(title)}</h1>{inner}</main>".encode("utf-8-sig", "replace")


def _shown_instead(element: Any) -> str | None:
    """None for an element that shows its own content. Its children have had their turn."""
    text = "".join(element.itertext()) if element.tag in ("ac:parameter", "ac:task-status") else ""
    match element.tag:
        case "ac:parameter":
            return f" {text} " if element.get("ac:name") in _SHOWN_PARAMETERS else ""
        case "ac:task-status":
            return "[x] " if text.strip() == "complete" else "[ ] "
        case "time" if not element.text:
            return str(element.get("datetime", ""))
        case "ac:emoticon":
            return str(element.get("ac:emoji-fallback") or f"({element.get('ac:name', '')})")
        case "ac:link" if not "".join(element.itertext()).strip():
            return _link_text(element)
    return "" if element.tag in _UNSEEN else None


def _link_text(link: Any) -> str:
    for target in link:
        for attribute in ("ri:content-title", "ri:filename", "ri:username", "ri:space-key"):
            if name := target.get(attribute):
                return str(name)
        if target.get("ri:account-id") or target.get("ri:userkey"):
            return "@someone"
    return str(link.get("ac:anchor", ""))
