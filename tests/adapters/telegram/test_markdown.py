import random
import re

import pytest

from remembot_adapters.telegram.markdown import render, render_unfinished
from tests.standins.telegram_rules import check_text, covered

FAMILY = "👨‍👩‍👧‍👦"


def sent(formatted):
    """Each part as (text, [(entity type, text covered)]), having passed the stand-in's checks."""
    parts = []
    for part in formatted.split():
        text, entities = part.for_sending()
        entities = [entity.to_dict() for entity in entities]
        check_text(text, entities)
        parts.append((text, [(entity["type"], covered(text, entity)) for entity in entities]))
    return parts


@pytest.mark.parametrize(
    "text",
    [
        "List<String> and <b>x</b>",
        "<div>\nblock\n</div>",
        "max_size = 2*n + 3*m, 2**8 or 2**9",
        "a || b || c",
        "$HOME/$USER costs $5 or ~$6 ~ish",
        "[1]: https://example.com",
        "[x](javascript:alert(1))",
        "ana@example.com",
        "**half",
        "#",
        ">" * 40 + " deep",
    ],
)
def test_text_stays_text(text):
    assert sent(render(text)) == [(text, [])]


@pytest.mark.parametrize(
    ("markdown", "text", "entities"),
    [
        ("# T\n😀 *a* ~~b~~", "T\n\n😀 a b", [("bold", "T"), ("italic", "a"), ("strikethrough", "b")]),
        ("**a `__x__` b**", "a __x__ b", [("bold", "a "), ("code", "__x__"), ("bold", " b")]),
        ("**注意：**内容", "注意：内容", [("bold", "注意：")]),
        ("**B**old", "Bold", [("bold", "B")]),
        (
            "```py\n@cache\n  \\(\\alpha\\) <T>",
            "@cache\n  \\(\\alpha\\) <T>",
            [("pre", "@cache\n  \\(\\alpha\\) <T>")],
        ),
        ("a\n```word", "a\n\nword", [("pre", "word")]),
        ("> a\n>> b", "a\n\nb", [("blockquote", "a\n\nb")]),
        ("> a\nb", "a\n\nb", [("blockquote", "a")]),
        ("# **a** b\n*c *d* e*", "a b\n\nc d e", [("bold", "a b"), ("italic", "c d e")]),
        ("3. a\n   - b\n4. c\n\nd", "3. a\n    • b\n4. c\n\nd", []),
        ("[`a`](https://example.com)", "a", [("text_link", "a")]),
        ("[Ana](tg://user?id=1)", "Ana (tg://user?id=1)", []),
        ("<ana@example.com>", "ana@example.com", []),
        ("**hi @ana** &#64;ben", "hi @\u2060ana @\u2060ben", [("bold", "hi @\u2060ana")]),
        ("|a|b|\n|-|-|\n|1|22|", "a  b\n-  --\n1  22", [("pre", "a  b\n-  --\n1  22")]),
        (
            "|名|b|\n|-|-|\n|猫|[x](https://a.io)|",
            "名: 猫\n\n• b: x",
            [("bold", "名: 猫"), ("text_link", "x")],
        ),
        ("a\x00\ud83db", "ab", []),
    ],
    ids=ascii,
)
def test_formatting(markdown, text, entities):
    assert sent(render(markdown)) == [(text, entities)]


def test_an_address_with_an_at_sign_still_leads_there():
    _, [link] = render("See https://example.com/@ana/post.").for_sending()
    assert link.url == "https://example.com/@ana/post"


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("a **b", "a b"),
        ("a **", "a"),
        ("a **b*", "a b"),
        ("**a `b", "a b"),
        ("see [this](https://exa", "see this"),
        ("[a](https://a.io) and [b (c)](htt", "a and b (c)"),
        ("```\nx ** 2", "x ** 2"),
    ],
)
def test_previews_show_no_stray_marks(markdown, text):
    assert render_unfinished(markdown).text == text


def test_entities_beyond_the_cap_go_to_the_next_part():
    parts = sent(render("\n".join(f"`@user{n}`" for n in range(250))))
    assert [len(entities) for _, entities in parts] == [100, 100, 50]


def test_long_code_stays_code_and_emoji_stay_whole():
    code = "\n".join(f"    line_{n} = 2*n" for n in range(600))
    parts = sent(render(f"```python\n{code}\n```"))
    assert all(entities == [("pre", text)] for text, entities in parts)
    assert "\n".join(text for text, _ in parts) == code
    assert [text for text, _ in sent(render(FAMILY * 400))] == [FAMILY * 372, FAMILY * 28]


SHAPES = [
    *("{} ", "**{}** ", "*{} `{}`* ", "@{} ", "<{}> ", "{}\n", "{}\n\n", "\n# {}\n", "\n- {}\n  - {}\n"),
    *("\n> {}\n>> {}\n", "\n1. {}\n", "[{}](https://example.com) ", "![{}](tg://user?id=1) ", "猫{}。"),
    *("\n```\n@{}\n```\n", "\n\n|{}|{}|\n|-|-|\n|{}|{}|{}|\n\n", "\n\n[{}]: /x\n\n", "https://a.io/@{} "),
    *("**", "*", "_", "`", "~~", "[", "]", "|", "\\", "@", "$", "||", "\n```\n", "\n    ", "\n>", FAMILY),
    *(FAMILY * 50, "x" * 900, "@ab" * 100, "\n" * 50),
]


@pytest.mark.parametrize("seed", range(60))
def test_no_text_is_lost_and_every_part_is_valid(seed):
    rng = random.Random(seed)
    shapes = rng.choices(rng.sample(SHAPES, rng.randint(3, len(SHAPES))), k=rng.choice([5, 50, 400]))
    template = "start " + "".join(shapes)
    words = [f"w{n}w" for n in range(template.count("{}"))]
    markdown = template.format(*words)
    whole = render(markdown)
    languages = [span.language for span in whole.spans if span.language]
    assert set(re.findall(r"w\d+w", " ".join([whole.text, *languages]))) == set(words)
    for formatted in (whole, whole.plainer(), render_unfinished(markdown[: rng.randint(1, len(markdown))])):
        texts = [text for text, _ in sent(formatted)]
        assert re.sub(r"[\s\u2060]", "", "".join(texts)) == re.sub(r"\s", "", formatted.text)
        assert sum(text.count(FAMILY) for text in texts) == formatted.text.count(FAMILY)
