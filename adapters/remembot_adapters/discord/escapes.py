"""Where Discord reads a backslash otherwise than CommonMark does.

It needs one before marks that are meant. In an address or a link's words it shows it.
"""

import re
import string

from remembot_adapters.shared.emphasis import KEPT
from remembot_adapters.shared.markdown import parser

_PARSER = parser()
_ESCAPED = re.compile(rf"\\([{re.escape(string.punctuation)}])")
_TAKEN_AS_WRITTEN = re.compile(
    r"""\\. | (`{1,2}+)[^\n]{1,2000}?\1
      | \[ (?P<words>(?:\\.|[^\[\]\\\n]){1,500}+) \]\( (?P<target>https?://[^\s()]{1,2000}+) \)
      | \]\( [^\s)]*+
      | (?P<address>https?://(?:\\[^\s<]|[^\s<\\])++) (?P<before_a_tag>(?=\\<))?""",
    re.VERBOSE,
)
_FORMATS = re.compile(r"[*`\[\]<\\]|~~|\|\||(?<![^\W_])_|_(?![^\W_])")


def respelt(prose: str) -> str:
    return _TAKEN_AS_WRITTEN.sub(_without_escapes, _with_meant_marks_escaped(prose))


def _with_meant_marks_escaped(prose: str) -> str:
    paragraphs = prose.split("\n\n")
    # One run of marks has nothing to pair with.
    paired = {mark for mark in "*_" if len(re.findall(rf"[{mark}]+", prose)) > 1}
    for number, text in enumerate(paragraphs if paired else ()):
        kept: list[tuple[str, int, int]] = []
        _PARSER.parseInline(text, {KEPT: kept})
        pieces, done = [], 0
        for source, start, end in kept:
            if len(source) == len(text) and text[start] in paired:  # a picture's words are parsed apart
                pieces += [text[done:start], re.sub(r"[*_]", r"\\\g<0>", text[start:end])]
                done = end
        paragraphs[number] = "".join(pieces) + text[done:]
    return "\n\n".join(paragraphs)


def _without_escapes(found: re.Match[str]) -> str:
    if found["address"]:
        address = _ESCAPED.sub(r"\1", found["address"])
        return address if found["before_a_tag"] is None else f"<{address}>"
    if not found["words"]:
        return found[0]
    words, target = (_ESCAPED.sub(r"\1", found[part]) for part in ("words", "target"))
    if words != found["words"] and _FORMATS.search(words):
        return f"{respelt(found['words'])} (<{target}>)"
    return f"[{words}]({target})"
