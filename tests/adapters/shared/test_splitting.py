import random

import pytest
import regex

from remembot_adapters.shared.splitting import split, utf16_length

FAMILY = "👨‍👩‍👧‍👦"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("one two three\n\nfour\nfive. six seven", "one two three\n\n"),
        ("one two three\nfour. five six seven", "one two three\n"),
        ("one two three. four five six seven", "one two three. "),
        ("one two three four fivesixseven", "one two three four "),
        ("a\n\none two three four fivesixseven", "a\n\none two three four "),
        ("字" * 15 + "。" + "字" * 15, "字" * 15 + "。"),
        (FAMILY * 5, FAMILY * 3),
    ],
)
def test_the_best_break_is_taken(text, first):
    assert split(text, 24)[0] == first


@pytest.mark.parametrize("measure", [len, utf16_length])
def test_parts_fit_and_keep_every_grapheme(measure):
    pieces = ["word", " ", "\n", "\n\n", "\r\n", ". ", "。", "猫", FAMILY, "🇫🇷", "e\u0301", " \u0301", "👍🏽"]
    for seed in range(200):
        rng = random.Random(seed)
        text, limit = "".join(rng.choices(pieces, k=rng.randrange(120))), rng.randrange(16, 80)
        parts = split(text, limit, measure)
        assert all(0 < measure(part) <= limit for part in parts), seed
        assert [g for part in parts for g in regex.findall(r"\X", part)] == regex.findall(r"\X", text), seed


def test_a_grapheme_longer_than_the_limit_is_broken_rather_than_lost():
    text = "a" + "\u0301" * 25
    assert split(text, 10) == [text[:10], text[10:20], text[20:]]
