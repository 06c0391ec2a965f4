"""CommonMark as Discord messages: its dialect, its length, and every code block closed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it.token import Token

from remembot.base.text import clean
from remembot_adapters.discord.escapes import respelt
from remembot_adapters.shared.markdown import parser, without_unfinished_link
from remembot_adapters.shared.splitting import cut
from remembot_adapters.shared.tables import lay_out_tables

LIMIT = 2000
"""Code points in a message."""

_BLOCKS = parser().disable("inline")
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}(?=\s|$)", re.ASCII)
_SPAN = re.compile(
    r"(`{1,2})[^`\n].*?\1|(\*\*|~~|\|\|)\S.*?\2|!?\[[^\[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*+\)"
)
_IMAGE = re.compile(r"`[^`\n]+`|!(\[[^\[\]\n]+\]\(https?://)")
_ONE_LINE_FENCE = re.compile(r"```([^`\n]+)```")


@dataclass(frozen=True)
class _Block:
    text: str
    language: str | None = None
    """None for prose."""

    def wrap(self, text: str) -> str:
        return text.rstrip() if self.language is None else f"```{self.language}\n{text}\n```"


def render(markdown: str, *, unfinished: bool = False) -> list[str]:
    """The messages that show `markdown`; none if it is blank."""
    blocks = [block for block in _blocks(markdown) if block.text.strip()]
    if unfinished and blocks and blocks[-1].language is None:
        blocks[-1] = _Block(_close_spans(blocks[-1].text))
    parts = [""]
    for block in blocks:
        rest = block.text
        while rest.strip():
            before = f"{parts[-1]}\n" if parts[-1] else ""
            end = _fit(block, rest, LIMIT - len(before) - len(block.wrap("")), may_wait=bool(before))
            if rest[:end].strip():
                parts[-1] = before + block.wrap(rest[:end])
            rest = rest[end:].removeprefix("\n") if end else rest
            if rest.strip():
                parts.append("")
    return [part.strip() for part in parts if part.strip()]


def _fit(block: _Block, text: str, room: int, *, may_wait: bool) -> int:
    """How much of `text` goes into this message. Zero, only if it `may_wait`, sends it all to the next."""
    if len(text) <= room:
        return len(text)
    if may_wait and room < LIMIT // 4:
        return 0
    if block.language is None:
        end = cut(text[: room + 1], room)
        broken = (span for span in _SPAN.finditer(text, 0, 2 * LIMIT) if 0 < span.start() < end < span.end())
        return next((span.start() for span in broken), end)
    line_end = text.rfind("\n", 0, room + 1)
    if may_wait and (line_end <= 0 or len(block.wrap(text)) <= LIMIT):
        return 0
    return line_end if line_end > 0 else cut(text[: room + 1], room)


def _blocks(markdown: str) -> Iterator[_Block]:
    markdown = lay_out_tables(re.sub(r"\r\n?", "\n", clean(markdown)))
    lines = markdown.split("\n")
    done = 0
    for token in _BLOCKS.parse(markdown):
        start, end = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            list_marker = lines[start].partition(token.markup)[0].strip(" \t>") if token.markup else ""
            yield _prose([*lines[done:start], list_marker])
            yield _code(token)
            done = end
        elif token.type == "hr":
            lines[start] = "───"
        elif token.type == "heading_open" and len(token.markup) > 3:  # Discord has three levels.
            lines[start] = lines[start].replace(token.markup, "###", 1)
    yield _prose(lines[done:])


def _prose(lines: list[str]) -> _Block:
    text = _ONE_LINE_FENCE.sub(r"`\1`", "\n".join(lines).strip("\n"))
    return _Block(_break_fences(_IMAGE.sub(lambda match: match[1] or match[0], respelt(text))))


def _code(token: Token) -> _Block:
    info = token.info.strip()
    language = match[0] if (match := _LANGUAGE.match(info)) else ""
    stray = info.removeprefix(language).strip()
    code = f"{stray}\n{token.content}" if stray else token.content
    return _Block(_break_fences(code.strip("\n")), language)


def _break_fences(text: str) -> str:
    """Discord takes any three backticks as a fence, and has no escape for them but a zero-width space."""
    return re.sub(r"``(?=`)", "``\u200b", text)


def _close_spans(text: str) -> str:
    """Makes a half-written last line look as it will when finished."""
    head, newline, line = text.rstrip().rpartition("\n")
    if len(line) > LIMIT:  # It will be cut, and its marks may land in different messages.
        return text
    unpaired = _SPAN.sub("x", line)
    if unpaired.endswith(("`", "*", "~")):
        line = line.rstrip("`*~ ")
        unpaired = _SPAN.sub("x", line)
    if "`" in unpaired:
        line += "`"
        unpaired = unpaired.partition("`")[0] + "x"
    else:
        line = without_unfinished_link(line)
    marks = re.findall(r"(?<!\w)(\*\*|~~)(?=\S)", unpaired)
    return head + newline + line + "".join(reversed(marks))
