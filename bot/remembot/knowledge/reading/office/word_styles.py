"""How a Word paragraph or run looks, from its own properties and its style's."""

import re

from remembot.knowledge.reading.office.package import Element, attribute, local

Look = dict[str, str]
"""Each property's value, by Word's name for it."""

TITLE, CONTENTS = "title", "contents"
_PROPERTIES = {
    "b",
    "strike",
    "dstrike",
    "vanish",
    "vertAlign",
    "outlineLvl",
    "numId",
    "ilvl",
    "pStyle",
    "rStyle",
}


def is_on(look: Look, *names: str) -> bool:
    return any(look.get(name) in ("", "1", "true", "on") for name in names)


def _own(*holders: Element) -> Look:
    return {
        name: attribute(each, "val")
        for holder in holders
        for each in holder
        if (name := local(each.tag)) in _PROPERTIES
    }


class Styles:
    def __init__(self, definitions: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in definitions.iterfind("{*}style")}
        self._looks: dict[str, Look] = {}

    def of_paragraph(self, paragraph: Element) -> Look:
        own = _own(*paragraph.iterfind("{*}pPr"), *paragraph.iterfind("{*}pPr/{*}numPr"))
        return self._look(own.get("pStyle", "")) | own

    def of_run(self, run: Element, paragraph: Look) -> Look:
        if not (own := _own(*run.iterchildren("{*}rPr"))):
            return paragraph
        return paragraph | self._look(own.get("rStyle", "")) | own

    def _look(self, key: str) -> Look:
        if key not in self._looks:
            self._looks[key] = {}  # a style may be based on itself
            if (style := self._styles.get(key)) is not None:
                named = {local(each.tag): attribute(each, "val") for each in style}
                own = _own(
                    *style.iterfind("{*}pPr"), *style.iterfind("{*}pPr/{*}numPr"), *style.iterfind("{*}rPr")
                )
                base = {
                    name: value
                    for name, value in self._look(named.get("basedOn", "")).items()
                    if name != "role"
                }
                self._looks[key] = base | own | _built_in(named.get("name", "").lower())
        return self._looks[key]


def _built_in(name: str) -> Look:
    """Styles' ids are translated with Word, but the names of its own are not."""
    if numbered := re.fullmatch(r"heading ([1-9])", name):
        return {"outlineLvl": str(int(numbered[1]) - 1)}
    return {"role": TITLE} if name == "title" else {"role": CONTENTS} if name.startswith("toc ") else {}
