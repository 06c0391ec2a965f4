"""Markdown keeps its source text. The parser only finds the headings and tables in it."""

import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from remembot.knowledge.reading.blocks import Anchor, Block, Heading, Text, Title
from remembot.knowledge.reading.tables import Marked, embedded_rows
from remembot.knowledge.reading.text_file import TextFile

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w#])(.*?\n)\1[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"""^title\s*[:=]\s*["']?(.*?)["']?\s*$""", re.MULTILINE)
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


def read_markdown(file: TextFile) -> Iterator[Block]:
    pending, enough = "", 0
    slugs = Counter[str]()
    for place, piece in enumerate(file.pieces()):
        if place == 0 and (front := _FRONT_MATTER.match(piece)):
            if title := _TITLE.search(front[2]):
                yield Title(title[1])
            yield Text(front[2] + "\n")
            piece = piece[front.end() :]
        if len(pending) > enough:
            # The last block may go on in the next piece, so it waits.
            whole = pending[: pending.rfind("\n") + 1]
            lines, nodes = _parse(whole)
            done = lines[: _span(nodes[-1])[0]] if nodes else []
            yield from _blocks(done, nodes[:-1], slugs)
            pending = pending[sum(map(len, done)) :]
            enough = 2 * len(pending)
        pending += piece
    yield from _blocks(*_parse(pending), slugs)


def _parse(text: str) -> tuple[list[str], list[SyntaxTreeNode]]:
    return re.findall(r".*\n|.+", text), SyntaxTreeNode(_BLOCKS.parse(text)).children


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    assert node.map
    return node.map


def _blocks(lines: list[str], nodes: list[SyntaxTreeNode], slugs: Counter[str]) -> Iterator[Block]:
    done = 0
    for node in nodes:
        if node.type not in ("heading", "table"):
            continue
        start, end = _span(node)
        yield Text("".join(lines[done:start]))
        if node.type == "heading":
            text = _plain(node.children[0].content)
            yield Anchor(_slug(text, slugs))
            yield Heading(int(node.tag[1]), text)
            done = start
        else:
            rows = (row for part in node.children for row in part.children)
            cells = [[cell.children[0].content for cell in row.children] for row in rows]
            yield from embedded_rows(
                [Marked(cells[0]), *cells[1:]] if any(cells[0]) else cells, has_header=any(cells[0])
            )
            done = end
    yield Text("".join(lines[done:]))


def _plain(source: str) -> str:
    tokens = _INLINE.parseInline(source)[0].children or []
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


def _slug(heading: str, taken: Counter[str]) -> str:
    """The anchor that GitHub and its like give a heading."""
    slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    taken[slug] += 1
    return slug if taken[slug] == 1 else f"{slug}-{taken[slug] - 1}"
