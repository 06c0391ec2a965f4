"""Reading a reply's Markdown at a cost in proportion to its length, whatever a model got stuck on."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from remembot_adapters.shared.emphasis import chat_emphasis

_MAX_NESTING = 20
# A cell is three tokens, and takes at least its border to write.
_TOKENS_A_CHARACTER = 4
_SPARE_TOKENS = 1000
_MOST_SWELLING = 4
_SPARE_CHARACTERS = 4000
_LINK = re.compile(r"\[([^\[\]]*)\]\([^)]*(\))?")


def parser() -> MarkdownIt:
    """HTML and link definitions are off because they would vanish: `List<String>`, `[1]: https://…`."""
    markdown = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).disable("reference")
    markdown.block.ruler.before("paragraph", "runs_away", _runs_away, {"alt": ["blockquote"]})
    markdown.inline.ruler.at("emphasis", chat_emphasis)
    return markdown


def _runs_away(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Asked whether this line ends a quote or a table.

    A quote ends with its last `>`, or each would search the rest of the text for a continuation. A table ends
    once it is mostly cells that the parser had to fill in.
    """
    if state.parentType == "table":
        return silent and len(state.tokens) > _TOKENS_A_CHARACTER * state.bMarks[line] + _SPARE_TOKENS
    return silent


def too_deep(tokens: Iterable[Token]) -> bool:
    """The parser drops the blocks that lie deeper."""
    return any(token.level >= _MAX_NESTING - 1 for token in tokens)


def swollen(shown: str, markdown: str) -> bool:
    """Whether margins and escapes have made it so much longer that the Markdown itself reads better."""
    return len(shown) > _MOST_SWELLING * len(markdown) + _SPARE_CHARACTERS


def without_unfinished_link(line: str) -> str:
    """Leaves the words of a link whose address is still being written."""
    return _LINK.sub(lambda link: link[0] if link[2] else link[1], line)
