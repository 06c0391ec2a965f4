import random
import re

import pytest

from remembot_adapters.discord.markdown import LIMIT, render

FAMILY = "👨‍👩‍👧‍👦"
CODE = "max_size = 2*n; List<String> __x__"


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        (f"Use `{CODE}`:\n```java\n{CODE}\n```\nDone.", f"Use `{CODE}`:\n```java\n{CODE}\n```\nDone."),
        ("~~~py\n#### x\n---\n~~~", "```py\n#### x\n---\n```"),
        ("1. Run:\n   ```sh\n   ls\n     -l\n   ```", "1. Run:\n```sh\nls\n  -l\n```"),
        ("````md\n```\n````", "```md\n``\u200b`\n```"),
        ("```print(1)\nprint(2)", "```\nprint(1)\nprint(2)\n```"),
        ("##### Small\n\n***\n![cat](https://x.test/c)", "### Small\n\n───\n[cat](https://x.test/c)"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "```\na  b\n-  -\n1  2\n```"),
        ("2**8 and a lone `", "2**8 and a lone `"),
    ],
)
def test_discords_dialect(markdown, shown):
    assert render(markdown) == [shown]


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("a **bold wo", "a **bold wo**"),
        ("a **bold*", "a **bold**"),
        ("a **bold**", "a **bold**"),
        ("a **", "a"),
        ("**see `f(x", "**see `f(x`**"),
        ("see [the docs](https://exa", "see the docs"),
        ("2**8", "2**8"),
    ],
)
def test_half_written_markdown(markdown, shown):
    assert render(markdown, unfinished=True) == [shown]


def test_long_code_is_cut_between_lines_and_reopened():
    lines = [f"    {CODE} # {n}" for n in range(200)]
    parts = render("```java\n" + "\n".join(lines) + "\n```")
    assert all(part.startswith("```java\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


def test_a_span_is_not_cut():
    assert render("word " * 397 + "**one two three four five** end")[1] == "**one two three four five** end"


@pytest.mark.parametrize("stuck", ["`", "**a ", "[a](", "["])
def test_a_model_stuck_on_one_mark_is_rendered_whole(stuck):
    parts = render("a " + stuck * 10_000, unfinished=True)
    assert "".join(parts).count(stuck[0]) == 10_000 * stuck.count(stuck[0])


def document(rng):
    """Random Markdown, whose words are all digits, Han or emoji, so that they can be told from markup."""

    def words(most):
        return " ".join(
            rng.choice([str(rng.random())[2:8], "猫" * 9, FAMILY]) for _ in range(rng.randint(1, most))
        )

    def lines(margin=""):
        return "\n".join(margin + words(rng.choice([4, 4, 30])) for _ in range(rng.randint(1, 60)))

    makers = [
        lambda: words(500),
        lambda: FAMILY * rng.randint(1, 400),
        lambda: lines(rng.choice(["- ", "> ", "#### ", "    "])),
        lambda: f"**{words(9)}** `{words(9)}` ``` {words(3)}",
        lambda: f"```python\n{lines()}\n```",
        lambda: f"~~~\n{words(600)}\n```\n\n{lines()}\n~~~",
        lambda: f"- x\n  ```\n{lines('  ')}\n  ```",
        lambda: f"| a | b |\n|---|---|\n| {words(2)} | {words(9)} |",
        lambda: "\n" * rng.randint(1, 2500),
    ]
    return "\n\n".join(rng.choice(makers)() for _ in range(rng.randint(1, 7)))


def test_no_text_is_lost_and_every_part_is_valid():
    word = re.compile(f"[0-9猫]|{FAMILY}")
    for seed in range(150):
        rng = random.Random(seed)
        whole = document(rng)
        for markdown, unfinished in ((whole, False), (whole[: rng.randint(0, len(whole))], True)):
            parts = render(markdown, unfinished=unfinished)
            assert all(part.strip() and len(part) <= LIMIT for part in parts), seed
            assert all(part.count("```") % 2 == 0 for part in parts), seed
            assert [found for part in parts for found in word.findall(part)] == word.findall(markdown), seed
