"""The numbers that Word puts before paragraphs."""

import re
from collections import defaultdict

from remembot.knowledge.reading.counting import numeral
from remembot.knowledge.reading.office.package import Element, attribute, find, setting

_SERIES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_HAN = ("chineseCounting", "japaneseCounting", "taiwaneseCounting", "ideographDigital")


class Numbering:
    """Is asked for each numbered paragraph in turn."""

    def __init__(self, definitions: Element) -> None:
        designs = {attribute(each, "abstractNumId"): each for each in definitions.iterfind("{*}abstractNum")}
        by_style = {setting(each, "styleLink"): key for key, each in designs.items()}
        self._lists: dict[str, tuple[str, dict[int, Element]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        # Lists of one design count on together, unless one says that it starts again.
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for instance in definitions.iterfind("{*}num"):
            key, design = attribute(instance, "numId"), setting(instance, "abstractNumId") or ""
            if design in designs and (style := setting(designs[design], "numStyleLink")):
                design = by_style.get(style, design)
            own = [*(designs[design].iter("{*}lvl") if design in designs else ()), *instance.iter("{*}lvl")]
            self._lists[key] = design, {int(attribute(level, "ilvl") or 0): level for level in own}
            for override in instance.iterfind("{*}lvlOverride"):
                if start := setting(override, "startOverride"):
                    self._restarts[key, int(attribute(override, "ilvl") or 0)] = int(start)

    def next(self, key: str, depth: int | None, style: str | None) -> str:
        """The label of the next item in this list. With no `depth`, the list names the paragraph's style."""
        design, levels = self._lists.get(key, ("", {}))
        if depth is None:
            depth = next(
                (depth for depth, level in levels.items() if style and setting(level, "pStyle") == style), 0
            )
        if depth not in levels:
            return "" if key == "0" else "-"
        counts, level = self._counts[design], levels[depth]
        for other in levels:
            if other < depth:
                counts.setdefault(other, _start(levels[other]))
            elif other > depth and depth < int(setting(levels[other], "lvlRestart") or other):
                counts.pop(other, None)
        counts[depth] = self._restarts.pop((key, depth), counts.get(depth, _start(level) - 1) + 1)
        if setting(level, "numFmt") == "bullet":
            return "-"

        def written(found: re.Match[str]) -> str:
            place = int(found[1]) - 1
            series = (setting(levels[place], "numFmt") or "") if place in levels else "none"
            if series == "none":
                return ""
            first = "一" if series.startswith(_HAN) else _SERIES.get(series, "1")
            return numeral(counts.get(place, 1), first if find(level, "isLgl") is None else "1")

        return re.sub(r"%([1-9])", written, setting(level, "lvlText") or "").strip()


def _start(level: Element) -> int:
    return int(setting(level, "start") or 0)
