"""Texts of any length, written as shapes: what stands in ⟦ ⟧ is repeated, and № counts the repeats."""

import re
from itertools import count

_REPEATED = re.compile("⟦(.*?)⟧", re.DOTALL)

_FRAGMENTS = [
    *[
        "a",
        "A",
        "1",
        ".",
        "!",
        "?",
        ",",
        ":",
        "-",
        "_",
        "*",
        "`",
        "~",
        "|",
        "[",
        "]",
        "(",
        ")",
        "<",
        ">",
        "#",
        "@",
        "&",
        "\\",
        "/",
        "=",
        "+",
        "'",
        '"',
        "{",
        "猫",
        "。",
        "ก",
        "😀",
        "🇫",
        "́",
        "\u200d",
    ],
    *(" ", "\t", "\n", "\r", "\u3000", " \n", "\n\n ", "\u0301\u0316", "\uff9e\u0301", "a\u200d", "e\u0301"),
    *("a ", "a\n", "a\n\n", "a. ", "a, ", "a.", "a-", "a_", "a'", "aA", "1 ", "1,", "1.", "1-", "1/", "w№ "),
    # Markdown
    *("*a ", "a* ", "*a* ", "a*", "**a ", "**a** ", "*_", "_a ", "~~a ", "||a ", "猫*", "`a", "`a` ", "``a`"),
    *("```", "```\n", "```a", "~~~", "~~~\n", "\ta\n#\n", "# a\n", "a\n=\n", "***\n", "<br>", "&#1", "&amp;"),
    *("[](", "[a](", "[a](<", "[a](b (", '[a](b "', "[a]", "[a](b)", "![", "![[]()", "[ (](", "](", "]()"),
    *(
        "- ",
        "- a\n",
        "1. a\n",
        "> ",
        "> a\n",
        ">\n",
        "- - - - - - - - a\n",
        "|a",
        "|a|\n",
        "|-",
        "a|b\n-|-\n",
    ),
    *("> # a\nb\n", "> ```\na\n", "[a]: b\n", "[a\n", '[a]: b "\n'),
    *("@ab ", "`@ab` @ab ", "http://", "http://a.b/", "http://a.b/@", "[a](http://a.io) ", "<a@b.c>", "<a:"),
    # Citations
    *(
        "[1]",
        "a[1]",
        "a[1] ",
        "[1,",
        "[1",
        "【1",
        "\nSources:",
        "\nSources:\n- a",
        "\n* Source: a.pdf",
        "\n[1] a",
    ),
    # Secrets
    *(
        "sk-",
        "eyJaaaaaaaa.",
        "/botsk-",
        "://a:",
        "bearer ",
        "token=",
        "token=a1",
        "4111 ",
        "4111111111111111 ",
    ),
    *(
        "-----BEGIN PRIVATE KEY-----",
        "password ",
        "password: ",
        "my password is x1y2. ",
        "pw",
        "密码",
        "pin ",
    ),
    # Requests, facts and dates
    *(
        "remember that ",
        "please ",
        "about ",
        "from now on ",
        "以后",
        "记住",
        "，猫",
        ", what ",
        "的事",
        "吗。",
    ),
    *(
        "I keep bees, ",
        "I do not ",
        "a Ana№ ",
        "№ ",
        "in May ",
        "1 day ",
        "十",
        "did you ",
        "--a ",
        '@"a ',
        "\\ ",
    ),
    # What only a model writes
    *("<think>", "</think>", "`<think>", "<|", "<a_", '{"a":', '{"a"', "{}", "<tool_call>", "<parameter=a"),
]

_BUILT = [
    # Tables
    "|⟦h⟧|\n|-|\n⟦|1|\n⟧",
    "|a|⟦h ⟧|\n|-|-|\n⟦|1|2|\n⟧",
    "|a|⟦*h* ⟧|\n|-|-|\n⟦|1|2|\n⟧",
    "⟦|h⟧|\n⟦|-⟧|\n⟦1\n⟧",
    "|a|\n|-|\n⟦|1⟧\n⟦1\n⟧",
    "⟦> ⟧|a|\n|-|\n⟦1\n⟧",
    ">⟦ ⟧|a|\n>|-|\n⟦>1\n⟧",
    "|a|b|\n|-|-|\n⟦|1|2|\n⟧",
    "|a|b|\n|-|-|\n|" + "a" * 28 + "|b|\n⟦||2\n⟧",
    "⟦" + "|h" * 60 + "\n" + "|-" * 60 + "\n" + "1\n" * 80 + "\n⟧",
    "⟦|" + "h" * 100 + "|\n|-|\n" + "1\n" * 18 + "\n⟧",
    # Nesting
    "⟦*a ⟧⟦a* ⟧",
    "⟦*a ⟧⟦`b` ⟧⟦a* ⟧",
    "⟦*⟧a⟦*⟧",
    "⟦~~a _b ⟧⟦b_ a~~ ⟧",
    "⟦[⟧a⟦]⟧",
    "⟦![⟧a⟦](b)⟧",
    "⟦> ⟧a\n⟦a\n⟧",
    "> " * 15 + "⟦a\n⟧",
    "123456789. " * 8 + "⟦a\n⟧",
    "- " * 8 + "a⟦\n⟧b",
    "⟦***~~a~~*** ⟧",
    # Code and links
    "```\n⟦a\n⟧",
    "```python\n⟦a = 1\n⟧",
    "```python\n⟦\n⟧a",
    "```c\n⟦a ⟧",
    "```⟦a⟧\n⟦a\n⟧",
    "⟦`⟧\n⟦`\n⟧",
    "[⟦a ⟧](http://a.io/⟦b⟧)",
    "[](⟦😀⟧)",
    "[a](http://⟦a.⟧!)",
    "http://⟦a.⟧/",
    "http://a.b/⟦@⟧!",
    "http://a.b/@⟦!⟧",
    "⟦[](⟧)",
    "[a](⟦ ⟧b",
    "⟦](a(b)⟧",
    # Citations
    "a\nSources⟦ ⟧x",
    "a\nSources:⟦ ⟧\nx",
    "a\nSources:\n- a⟦ ⟧\nx",
    "a\nSources:⟦\n⟧x",
    "a\nSources:⟦\n- a.pdf⟧\nx",
    "a [⟦1,⟧1]",
    "a[1]⟦ ⟧x",
    # Secrets
    "token=⟦a.⟧!",
    "token=⟦a1⟧",
    "bearer⟦ ⟧!",
    "-----BEGIN PRIVATE KEY-----⟦ ⟧!",
    "password: x1y2 ⟦!⟧",
    "password: x1y2. ⟦Keep it. ⟧",
    # Tool calls
    "<tool_call>⟦{⟧",
    "<tool_call>a(⟦<parameter=a⟧",
    # Requests and facts
    "remember that ⟦a ⟧?",
    "remember:⟦ ⟧a",
    "以后⟦，⟧",
    "--a⟦ ⟧",
    "I keep⟦.⟧bees",
    "⟦a b c ⟧⟦c b a ⟧",
    "⟦bee, ⟧honey",
    "a⟦\u0301⟧⟦b⟧",
    "a" + "\u0301" * 70 + "⟦bcdefg№⟧",
]

# One of each kind that has been at fault, for a run that takes about a minute.
FEW_SHAPES = [
    *("a⟦\n⟧b", "a\nSources⟦ ⟧x", "⟦a⟧", "⟦a ⟧", "I keep⟦.⟧bees", "a Ana⟦ ⟧b", "⟦a Ana№ ⟧", "⟦\u0301\u0316⟧"),
    *(
        "⟦[](⟧)",
        "⟦http://a.b/⟧",
        "⟦> # a\nb\n⟧",
        "⟦*a ⟧⟦a* ⟧",
        "⟦*_⟧",
        "|⟦h⟧|\n|-|\n⟦|1|\n⟧",
        "⟦|h⟧|\n⟦|-⟧|\n⟦1\n⟧",
    ),
]

_FRAMED = [shape for each in _FRAGMENTS for shape in (f"⟦{each}⟧", f"a ⟦{each}⟧) b")]
SHAPES = list(dict.fromkeys(_FRAMED + _BUILT + FEW_SHAPES))


def written(shape: str, length: int) -> str:
    """The repeated parts share the length equally."""
    share = length // len(_REPEATED.findall(shape))
    numbers = count(10_000)
    text = _REPEATED.sub(lambda part: part[1] * max(share // len(part[1].replace("№", "10000")), 1), shape)
    return re.sub("№", lambda _: str(next(numbers)), text)
