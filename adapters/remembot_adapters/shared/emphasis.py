"""Which stars and underscores are emphasis. CommonMark's answer loses some that are meant, and shows some that are not."""

import regex
from markdown_it.rules_inline import StateInline, emphasis

_MEANT_STARS = regex.compile(
    r"""(?<=[A-Za-z0-9]) \*+ (?=[A-Za-z0-9(]) | (?<=\)) (?: \*(?=[A-Za-z0-9(]) | \*\*(?=[0-9(]) )  # 2*n, (a+b)**2
      | (?<=/) \*{1,2} (?=/|\.\w) | (?<![\w*]) \*\* (?=/\*[.\w])  # src/*/x, **/*.py
      | (?<![\w*]) \* (?=\.\w)  # *.py""",
    regex.VERBOSE | regex.ASCII,
)
_MEANT_UNDERSCORES = regex.compile(
    r"""(?<!\w) __ (?: [a-z][a-z0-9_]{0,60} | [A-Z][A-Z0-9_]{0,60} ) __ (?!\w)  # __init__, __FILE__
      | (?<=[/=]|\w\.) _++ (?=\w) | (?<=\w) _++ (?=/|\.\w)  # in a path, an address or a dotted name""",
    regex.VERBOSE | regex.ASCII,
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
# These take no space after or before them, whatever the script beside.
_CLOSING = regex.compile(r"[:：。，、；！？）】》」』”…]")
_OPENING = regex.compile(r"[（【《「『“]")

KEPT = "kept marks"
"""If a parse's `env` has a list under this key, it gets the text, start and end of the marks that stay."""


def chat_emphasis(state: StateInline, silent: bool) -> bool:
    """An inline rule by which `2*n + 3*m` and `__init__.py` keep their marks, and `**注意：**内容` is bold."""
    start, mark = state.pos, state.src[state.pos]
    if silent or mark not in "*_":
        return False
    star_is_open = any(d.open and d.marker == ord("*") for d in state.delimiters[-1:])
    meant = _MEANT_STARS if mark == "*" else _MEANT_UNDERSCORES
    if not (mark == "*" and star_is_open) and (kept := meant.match(state.src, start, state.posMax)):
        state.pending += kept[0]
        state.pos = kept.end()
        state.env.get(KEPT, []).append((state.src, start, state.pos))
        return True
    emphasis.tokenize(state, silent)
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if mark == "*":
        unspaced = _UNSPACED.search(before + after)
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open |= bool((unspaced and after.strip()) or _OPENING.match(after))
            delimiter.close |= bool((unspaced and before.strip()) or _CLOSING.match(before))
    return True
