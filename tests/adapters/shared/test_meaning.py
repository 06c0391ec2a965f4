"""What a model or a person wrote is what each platform shows."""

import random
import re

import pytest

from remembot.base.text import inline
from remembot_adapters.discord import markdown as discord
from remembot_adapters.telegram import markdown as telegram
from remembot_adapters.terminal.markup import plain_text
from tests.harness import ANA

# As Discord's apps read a line: an address whole, then an escape, then whatever formats.
_DISCORD = re.compile(
    r"""<(https?://[^\s>]+)> | (https?://[^\s<]+) | \\([^0-9A-Za-z\s])
      | (?:\*\*|__|~~|\|\||\*|`)(?=\S)((?:\\.|[^\\])+?)(?:\*\*|__|~~|\|\||\*|`) | \b_((?:\\.|[^\\_])+?)_\b""",
    re.VERBOSE,
)


def on_discord(markdown):
    return _DISCORD.sub(lambda found: found[found.lastindex], "\n".join(discord.render(markdown)))


@pytest.fixture(params=["telegram", "discord", "terminal"])
def shown(request):
    readers = {"telegram": lambda text: telegram.render(text).text, "discord": on_discord}
    return readers.get(request.param, plain_text)


@pytest.mark.parametrize(
    "text",
    [
        "Open __init__.py, then pkg/__main__.py.",
        'Check __name__ == "__main__", obj.__dict__ and __FILE__',
        "打开__init__.py和__pycache__目录",
        "self._a and b_.c, in /_next_/static",
        "https://example.com/_a_/b?c=_d_&e=__f__",
        "2*n + 3*m, (a+b)*(c+d)*(e+f), (a-b)**2 or (c-d)**2",
        'Match "*.py" or "*.js", src/*/tests/*.txt and **/*.md',
    ],
)
def test_marks_that_are_meant_stay(shown, text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "markdown",
    [
        *("**注意：**内容", "**注意：**Python 很慢", "这是**“重点”**。", "用Go**（可选）**1次", "**好。**😀"),
        *(
            "**甲**、**乙**，**丙：**A",
            "**Note:**text",
            "**B**old",
            "a)**Title**",
            "**/forget** or **docs/**",
            "**a**/**b**",
        ),
    ],
)
def test_bold_is_bold(shown, markdown):
    assert shown(markdown) == markdown.replace("**", "")


def test_underscores_still_stress(shown):
    assert shown("_See /privacy._ It is __very good__, _no_.") == "See /privacy. It is very good, no."


def test_code_is_left_alone_on_discord():
    text = r"`__init__ 2*n*m https://a.io/a\_b` and ``a`__x__``"
    assert discord.render(text) == [text]


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("my_notes #2.md", "[my_notes #2.md](https://a.io/x_y)"),
        ("__init__.py", r"\_\_init\_\_.py (<https://a.io/x_y>)"),
        ("a](https://evil.io)", r"a\](https://evil.io) (<https://a.io/x_y>)"),
    ],
)
def test_a_links_words_show_no_backslash_on_discord(name, sent):
    assert discord.render(f"[{inline(name)}](https://a.io/x_y)") == [sent]


PIECES = [
    *"\\`*_[]<>|~#$&+-=!(). ",
    *("<br>", "<b>", "&amp;", "1.", "7) ", "+ ", "- ", "---", "__init__", "猫", "：", "word", " "),
    *(" https://a.io/x_y~z#top", " https://a.io/?q=[1]&b=*", "[a](b)"),
]


def test_what_people_wrote_is_shown_as_written(shown):
    rng = random.Random(0)
    for _ in range(300):
        text = " ".join("".join(rng.choices(PIECES, k=rng.randint(1, 6))).split()) or "x"
        assert shown(inline(text)) == text
        assert shown(f"1. {inline(text)}") == f"1. {text}"
        assert shown(f"Title\n{inline(text)}") == f"Title\n{text}"


async def test_the_commands_that_list_peoples_words(bot):
    fact, name = "+ 44 20 is my line, and <br> my tag", "1. a<br>.txt"
    await bot.tell(ANA, f"/remember {fact}")
    assert f"1. {fact}" in await bot.tell(ANA, "/memories")
    await bot.tell(ANA, "What is my line?")
    assert f"• {fact}" in await bot.tell(ANA, "/why")
    bot.telegram.private(ANA).send_file(ANA, name, b"Some words.", "/learn")
    await bot.idle()
    assert f"1. {name}" in await bot.tell(ANA, "/docs")
