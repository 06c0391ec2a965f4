"""What a model that is stuck on one fragment sends to a chat stays in proportion, and loses no word."""

import pytest

from benchmarks.text_cost.texts import written
from remembot_adapters.discord import markdown as discord
from remembot_adapters.telegram import markdown as telegram
from remembot_adapters.terminal.markup import plain_text
from tests.standins.telegram_rules import check_text


def on_telegram(markdown):
    sent = [part.for_sending() for part in telegram.render(markdown).split()]
    for text, entities in sent:
        check_text(text, [entity.to_dict() for entity in entities])
    return [text for text, _ in sent]


@pytest.mark.parametrize(
    "shape",
    [
        "|⟦h⟧|\n|-|\n⟦|x|\n⟧",
        "|a|⟦*h* ⟧|\n|-|-|\n⟦|x|x|\n⟧",
        "⟦|h⟧|\n⟦|-⟧|\n⟦x\n⟧",
        "|a|b|\n|-|-|\n|" + "a" * 28 + "|b|\n⟦||x\n⟧",
        "⟦|" + "h" * 100 + "|\n|-|\n" + "x\n" * 18 + "\n⟧",
        "⟦*x ⟧⟦x* ⟧",
        "⟦*x ⟧⟦`x` ⟧⟦x* ⟧",
        "⟦***~~x~~*** ⟧",
        "⟦- - - - - - - - x\n⟧",
        "123456789. " * 8 + "⟦x\n⟧",
        "> " * 40 + "⟦x\n⟧",
        "[x](⟦😀⟧)",
    ],
    ids=lambda shape: ascii(shape[:24]),
)
def test_4000_characters_are_a_few_messages(shape):
    markdown = written(shape, 4000)
    for messages, most in (
        (discord.render(markdown), 8),
        (on_telegram(markdown), 8),
        ([plain_text(markdown)], 1),
    ):
        shown = "".join(messages)
        assert len(messages) <= most and len(shown) <= 5 * len(markdown)
        assert shown.count("x") == markdown.count("x")


def test_a_long_address_is_written_once_rather_than_sent_with_every_part():
    address = "https://a.io/" + "b" * 3000
    parts = telegram.render(f"[{'word ' * 3000}]({address})").split()
    assert not any(part.spans for part in parts)
    assert "".join(part.text for part in parts).count("b") == 3000
