"""Tells a web page's content from the site around it."""

import re
from typing import Any

from remembot.knowledge.reading.blocks import one_line

Element = Any  # lxml's stubs cannot type what XPath returns

HEADING = re.compile(r"h[1-6]")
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
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar", "doc-toc"}
_NAMES = re.compile(
    r"(site-?|main-?|top-?)?(nav|navbar|navigation|menu|sidebar|footer)|breadcrumbs?|sphinxsidebar"
    r"|nav-?(header|footer|panel)|pagination|pager|toc|table-of-contents"
    r"|headerlink|mw-editsection|skip-link|cookie-(banner|notice|consent)"
)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_STRUCK = {"s", "del", "strike"}
_LOOKS = {
    "s": re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.IGNORECASE),
    "sup": re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    "sub": re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
}
_TURNS_PAGE = re.compile(
    r"\W*(prev(ious)?|next)( (page|chapter|section))?\W*|[上下]一[页頁章节篇]|[«‹←].*|.*[»›→]", re.I
)
_TITLES_IN_A_BAR = 200  # characters: beside its links, a bar may name the pages that they lead to
_LABEL_IN_A_BAR = 12


def _apply_styles(root: Element, sheets: str) -> None:
    """Gives its tag to what a style strikes out, raises or lowers. Word processors export such text by class."""
    rules = (rule.rpartition("{") for rule in (sheets + "".join(root.xpath("//style/text()"))).split("}"))
    by_class = {
        found[1]: declarations
        for selectors, _, declarations in rules
        if any(look.search(declarations) for look in _LOOKS.values())
        for selector in selectors.split(",")
        if (found := re.fullmatch(r"(?:span)?\.([\w-]+)", selector.strip()))
    }
    for element in root.xpath("body//*[@style or @class]" if by_class else "body//*[@style]"):
        style = ";".join(
            [element.get("style", ""), *(by_class.get(name, "") for name in element.get("class", "").split())]
        )
        tag = next((tag for tag, look in _LOOKS.items() if look.search(style)), None)
        if tag == "s":
            _empty(element)
        elif tag and element.tag == "span":
            element.tag = tag


def main_content(root: Element, style_sheets: str) -> Element:
    """The element that holds the content, with the site's furniture and whatever is struck out emptied."""
    _apply_styles(root, style_sheets)
    marked = root.xpath("(//main | //*[@role='main'])[not(@hidden)][normalize-space()]")
    content = marked[0] if marked else root
    foldable = set(content.xpath(".//@aria-controls"))  # hidden only until a click, like the answers in a FAQ
    half = _length(content) / 2
    for element in list(content.iterdescendants()):
        if (
            element.tag in _STRUCK
            or element.tag in _NEVER_TEXT
            # Names mislead: a wrapper around the whole text may well be called "sidebar".
            or (_is_furniture(element, bool(marked), foldable) and _length(element) <= half)
        ):
            _empty(element)
    for bar in _page_turning_bars(content):
        _empty(bar)
    return content


def _empty(element: Element) -> None:
    element.clear(keep_tail=True)
    if element.tag not in ("td", "th"):  # which keep their column's place
        element.tag = "span"


def _length(element: Element) -> int:
    """How much it says outside links and scripts."""
    texts = element.xpath(
        ".//text()[not(ancestor::a or parent::script or parent::style)]", smart_strings=False
    )
    return sum(len(text.strip()) for text in texts)


def _names(element: Element) -> list[str]:
    return f"{element.get('class', '')} {element.get('id', '')}".lower().split()


def _is_furniture(element: Element, in_main: bool, foldable: set[str]) -> bool:
    if element.get("role") in _ROLES:
        return True
    if "#" in element.get("href", "") and "".join(element.itertext()).strip() in ("#", "¶", "§", "🔗"):
        return True
    hidden = element.get("hidden") in ("", "hidden") or _INVISIBLE.search(element.get("style", ""))
    if hidden and element.get("role") != "tabpanel" and element.get("id") not in foldable:
        return True
    if element.tag in ("header", "footer", "aside") and not in_main:
        is_note = element.get("role") in ("note", "doc-footnote")
        return not is_note and not element.xpath("ancestor::article | ancestor::section | .//h1")
    # A section's id comes from its heading, which may well be "Menu".
    named_by_author = element.tag in ("section", "dt") or HEADING.fullmatch(element.tag)
    return not named_by_author and any(map(_NAMES.fullmatch, _names(element)))


def _page_turning_bars(content: Element) -> list[Element]:
    """Around each link to the previous or next page, the table or the line that holds little else."""
    holders: dict[Element, list[bool]] = {}
    for link in content.iter("a"):
        declared = link.get("accesskey", "").lower() in ("n", "p", "u") or bool(
            {"next", "prev"} & set(link.get("rel", "").split())
        )
        if declared or _TURNS_PAGE.fullmatch(one_line("".join(link.itertext()))[:100]):
            holder = next(link.iterancestors("p", "div", "ul", "table"), link)
            holders.setdefault(holder, []).append(declared)
    return [
        holder
        for holder, links in holders.items()
        if holder is not content
        and not holder.xpath(".//h1 | .//h2 | .//h3 | .//p[not(a)][normalize-space()]")
        and _length(holder) <= (_TITLES_IN_A_BAR if sum(links) > 1 else _LABEL_IN_A_BAR)
        and (any(links) or len(holder.findall(".//a")) <= 2 * len(links) + 1)
    ]
