"""Markdown to text and entities. Whatever Telegram cannot show as formatting stays as text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from telegram import MessageEntity
from telegram.constants import MessageLimit

from remembot.base.text import clean
from remembot_adapters.shared.markdown import parser, swollen, too_deep, without_unfinished_link
from remembot_adapters.shared.tables import lay_out_tables
from remembot_adapters.telegram.formatted import Formatted, Span

# A message holds 100 spans. Formatting may make a reply four messages, and one more for every thousand characters.
_SPARE_SPANS = 4 * MessageLimit.MESSAGE_ENTITIES
_CHARACTERS_A_SPAN = 10
# Every message that holds some of a link's words repeats its address.
_LONGEST_ADDRESS = 2048
_MARKS = {"strong": MessageEntity.BOLD, "em": MessageEntity.ITALIC, "s": MessageEntity.STRIKETHROUGH}
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"(https?://[\w.-]+\.\w+/(?:[!-~]*[\w/])?)", re.ASCII)
_LANGUAGE = re.compile(r"[\w+#.-]{0,32}", re.ASCII)
_LINE_BREAK_TAG = re.compile(r"<br ?/?>")


def _line_break_tag(state: StateInline, silent: bool) -> bool:
    """Models write one in a table's cell. Being a rule, it leaves an escaped one alone."""
    if not (tag := _LINE_BREAK_TAG.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = tag.end()
    return True


_PARSER = parser().enable("strikethrough")
_PARSER.inline.ruler.before("autolink", "line_break_tag", _line_break_tag)


def render(markdown: str) -> Formatted:
    markdown = clean(markdown)
    tokens = _PARSER.parse(lay_out_tables(markdown))
    if too_deep(tokens):
        return Formatted(markdown)
    rendered = _Writer().write(tokens)
    while len(rendered.spans) > _SPARE_SPANS + len(markdown) // _CHARACTERS_A_SPAN:
        rendered = rendered.plainer()
    return Formatted(markdown) if swollen(rendered.text, markdown) or not rendered.text.strip() else rendered


def render_unfinished(markdown: str) -> Formatted:
    """Closes what the last line has opened, so that a preview shows no stray marks."""
    earlier, newline, line = markdown.rpartition("\n")
    if markdown.count("```") % 2 == 0 and "```" not in line:
        line = without_unfinished_link(line)
        for mark in ("`", "**", "~~"):
            outside_code = line if mark == "`" else "".join(line.split("`")[::2])
            if outside_code.count(mark) % 2:
                line = line.rstrip()
                line = line.removesuffix(mark) if line.endswith(mark) else line.removesuffix(mark[0]) + mark
    return render(earlier + newline + line)


class _Writer:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._spans: list[Span] = []
        self._marks: dict[str, Span] = {}
        self._depths = Counter[str]()
        self._link: Span | None = None
        self._quotes: list[int] = []
        self._list_depth = 0
        self._gap = ""
        self._after_bullet = False

    def write(self, tokens: Sequence[Token]) -> Formatted:
        for token in tokens:
            self._block(token)
        spans = sorted(dict.fromkeys(self._spans), key=lambda span: (span.start, -span.end))
        return Formatted("".join(self._pieces), tuple(spans))

    def _block(self, token: Token) -> None:
        match token.type:
            case "inline":
                self._begin_block()
                self._inline(token.children or ())
            case "paragraph_close":
                self._gap = "\n" if token.hidden else "\n\n"
            case "heading_open":
                self._begin_block()
                self._open(MessageEntity.BOLD)
            case "heading_close":
                self._close(MessageEntity.BOLD)
                self._gap = "\n\n"
            case "fence" | "code_block":
                self._begin_block(own_line=True)
                self._code_block(token)
                self._gap = "\n\n"
            case "hr":
                self._begin_block()
                self._add("————————")
                self._gap = "\n\n"
            case "blockquote_open":
                self._begin_block(own_line=True)
                self._quotes.append(self._length)
            case "blockquote_close":
                start = self._quotes.pop()
                if not self._quotes:  # Telegram's quotes do not nest.
                    self._end(Span(MessageEntity.BLOCKQUOTE, start, start))
            case "bullet_list_open" | "ordered_list_open":
                self._list_depth += 1
            case "bullet_list_close" | "ordered_list_close":
                self._list_depth -= 1
                if not self._list_depth:
                    self._gap = "\n\n"
            case "list_item_open":
                self._begin_block(own_line=True)
                bullet = token.info + token.markup if token.info else "•"
                self._add("    " * (self._list_depth - 1) + bullet + " ")
                self._after_bullet = True

    def _begin_block(self, *, own_line: bool = False) -> None:
        self._add(self._gap or ("\n" if own_line and self._after_bullet else ""))
        self._gap, self._after_bullet = "", False

    def _code_block(self, token: Token) -> None:
        language, code = token.info.strip(), token.content.removesuffix("\n")
        if not code.strip() or not _LANGUAGE.fullmatch(language):  # Then the fence's own line is content.
            language, code = "", f"{language}\n{code}".rstrip()
        span = Span(MessageEntity.PRE, self._length, self._length, language=language or None)
        self._add(code)
        self._end(span)

    def _inline(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            match token.type:
                case "text" | "text_special":
                    self._words(token.content)
                case "softbreak" | "hardbreak":
                    self._add("\n")
                case "code_inline":
                    self._code(token.content)
                case "link_open":
                    self._open_link(str(token.attrs["href"]))
                case "link_close":
                    self._close_link()
                case "image":
                    self._image(token)
                case _ if token.nesting > 0:
                    self._open(_MARKS[token.tag])
                case _ if token.nesting < 0:
                    self._close(_MARKS[token.tag])

    def _words(self, text: str) -> None:
        # Disarming the @ in a bare address would break Telegram's own link, so it gets one of ours.
        for index, piece in enumerate(_BARE_ADDRESS.split(text)):
            start = self._length
            self._add(piece)
            if index % 2 and "@" in piece and len(piece) <= _LONGEST_ADDRESS and not self._link:
                self._end(Span(MessageEntity.TEXT_LINK, start, start, url=piece))

    def _code(self, code: str) -> None:
        """Code can be part of no other inline entity: a link wins over it, and emphasis steps around it."""
        start = self._length
        if self._link:
            self._add(code)
            return
        for mark in self._marks.values():
            self._end(mark)
        self._add(code)
        self._end(Span(MessageEntity.CODE, start, start))
        self._marks = {kind: replace(mark, start=self._length) for kind, mark in self._marks.items()}

    def _image(self, token: Token) -> None:
        inside_link = self._link is not None
        if not inside_link:
            self._open_link(str(token.attrs["src"]))
        self._inline(token.children or ())
        if not inside_link:
            self._close_link()

    def _open_link(self, url: str) -> None:
        self._link = Span(MessageEntity.TEXT_LINK, self._length, self._length, url=url)

    def _close_link(self) -> None:
        """Only the web is linked: a tg:// link can ping. Any other address is written out."""
        link, self._link = self._link, None
        if link is None or not link.url:
            return
        if link.start == self._length:
            self._add(link.url)
        if len(link.url) <= _LONGEST_ADDRESS and _WEB_ADDRESS.fullmatch(link.url):
            self._end(link)
        elif not link.url.endswith(self._pieces[-1]):
            self._add(f" ({link.url})")

    def _open(self, kind: str) -> None:
        """Bold within bold is one span."""
        self._depths[kind] += 1
        self._marks.setdefault(kind, Span(kind, self._length, self._length))

    def _close(self, kind: str) -> None:
        self._depths[kind] -= 1
        if not self._depths[kind]:
            self._end(self._marks.pop(kind))

    def _end(self, span: Span) -> None:
        if self._length > span.start:
            self._spans.append(replace(span, end=self._length))

    def _add(self, text: str) -> None:
        if text:
            self._pieces.append(text)
            self._length += len(text)
