"""Markdown keeps its source text. The parser only finds the headings and tables in it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from remembot.knowledge.reading.blocks import Block, Heading, Text, Title
from remembot.knowledge.reading.decoding import TextFile
from remembot.knowledge.reading.tables import embedded_rows

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w#])(.*?\n)\1[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"""^title\s*[:=]\s*["']?(.*?)["']?\s*$""", re.MULTILINE)
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


def read_markdown(file: TextFile) -> Iterator[Block]:
    pending, enough = "", 0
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
            yield from _blocks(done, nodes[:-1])
            pending = pending[sum(map(len, done)) :]
            enough = 2 * len(pending)
        pending += piece
    yield from _blocks(*_parse(pending))


def _parse(text: str) -> tuple[list[str], list[SyntaxTreeNode]]:
    return re.findall(r".*\n|.+", text), SyntaxTreeNode(_BLOCKS.parse(text)).children


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    assert node.map
    return node.map


def _blocks(lines: list[str], nodes: list[SyntaxTreeNode]) -> Iterator[Block]:
    done = 0
    for node in nodes:
        if node.type not in ("heading", "table"):
            continue
        start, end = _span(node)
        yield Text("".join(lines[done:start]))
        if node.type == "heading":
            yield Heading(int(node.tag[1]), _plain(node.children[0].content))
            done = start
        else:
            rows = (row for part in node.children for row in part.children)
            cells = [[cell.children[0].content for cell in row.children] for row in rows]
            yield from embedded_rows(cells, has_header=True)
            done = end
    yield Text("".join(lines[done:]))


def _plain(source: str) -> str:
    tokens = _INLINE.parseInline(source)[0].children or []
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))
