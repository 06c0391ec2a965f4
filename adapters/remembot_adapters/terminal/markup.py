"""Markdown for a terminal: no control character gets through, and nothing that looks like HTML is lost."""

import re
import textwrap

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from remembot_adapters.shared.markdown import parser, swollen, too_deep

_PARSER = parser().enable(["strikethrough", "table"])
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def harmless(text: str) -> str:
    return _CONTROL.sub("", text)


def parse(markdown: str) -> list[Token]:
    tokens = _PARSER.parse(harmless(markdown))
    if too_deep(tokens) or any(too_deep(token.children or ()) for token in tokens):
        return [Token("code_block", "code", 0, content=harmless(markdown))]
    _tidy(tokens)
    return tokens


def _tidy(tokens: list[Token]) -> None:
    for token in tokens:
        token.content = harmless(token.content)  # again, since `&#13;` has now been decoded
        if token.type == "softbreak":  # in a chat, a line break is meant
            token.type = "hardbreak"
        _tidy(token.children or [])


def plain_text(markdown: str) -> str:
    text = _plain(SyntaxTreeNode(parse(markdown)))
    return harmless(markdown) if swollen(text, markdown) else text


def _plain(node: SyntaxTreeNode) -> str:
    parts = [_plain(child) for child in node.children]
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "fence" | "code_block":
            return node.content.removesuffix("\n")
        case "hardbreak":
            return "\n"
        case "hr":
            return "---"
        case "link" | "image":
            label, address = "".join(parts), str(node.attrs.get("href") or node.attrs.get("src") or "")
            return label if address in (label, "") else f"{label} ({address})"
        case "bullet_list":
            return "\n".join(_item("- ", part) for part in parts)
        case "ordered_list":
            first = int(node.attrs.get("start", 1))
            return "\n".join(_item(f"{number}. ", part) for number, part in enumerate(parts, first))
        case "blockquote":
            return textwrap.indent("\n\n".join(parts), "> ")
        case "tr":
            return " | ".join(parts)
        case "list_item" | "table" | "thead" | "tbody":
            return "\n".join(parts)
        case "root":
            return "\n\n".join(parts)
        case _:
            return "".join(parts)


def _item(marker: str, text: str) -> str:
    return marker + text.replace("\n", "\n" + " " * len(marker))
