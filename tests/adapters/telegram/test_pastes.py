"""A paste that Telegram split is one message."""

import pytest

from remembot.base.contract import Command
from remembot_adapters.telegram import albums
from tests.harness import ANA, BEN
from tests.standins.telegram import MENTION

LONG = "word " * 818 + "zorbla"
OWN_TEXTS = "select text from messages where answers is null order by id"


def text(id, length, sender=1, date=0, **fields):
    message = {"chat": {"id": -5}, "from": {"id": sender}, "date": date, "text": "x" * length}
    return {"update_id": id, "message": message | fields}


@pytest.mark.parametrize(
    ("updates", "groups"),
    [
        (
            [text(1, 4096), text(2, 9, sender=2), text(3, 2100), text(4, 4000), text(5, 9)],
            [[1, 3, 4], [2], [5]],
        ),
        ([text(1, 2000), text(2, 4000)], [[1], [2]]),
        ([text(1, 4096), text(2, 9, date=60)], [[1], [2]]),
        ([text(1, 4096), text(2, 0, text="/stop")], [[1], [2]]),
        ([text(1, 4096), text(2, 9, forward_origin={})], [[1], [2]]),
        ([text(1, 4096), text(2, 9, is_topic_message=True, message_thread_id=7)], [[1], [2]]),
    ],
)
def test_what_belongs_to_a_paste(updates, groups):
    assert [[update["update_id"] for update in group] for group in albums.grouped(updates)] == groups


def test_only_a_text_that_may_go_on_is_held_back():
    backlog, first, short = albums.Backlog(), text(1, 4096), text(2, 9)
    assert backlog.release([first], 0, 0) == [] and backlog.offset == 1
    assert backlog.release([first, short], 0.1, 0.1) == [[first, short]]
    assert albums.Backlog().release([short], 0, 0) == [[short]]


async def test_it_is_stored_whole_and_each_piece_can_be_edited(bot):
    chat = bot.telegram.private(ANA)
    first, second, last = (
        chat.say(ANA, piece) for piece in (LONG, "k " + "vintrop " * 500, "quindrel " * 20)
    )
    await bot.idle()
    whole = f"{LONG}k {'vintrop ' * 499}vintrop\n\n{'quindrel ' * 19}quindrel"
    assert await bot.rows(OWN_TEXTS) == [(whole,)] and len(chat.texts) == 1
    chat.edit(first)
    chat.edit(second, "k is all.")
    chat.edit(last, "Why?")
    await bot.idle()
    assert await bot.rows(OWN_TEXTS) == [(f"{LONG}k is all.\n\nWhy?",)] and len(chat.texts) == 1


async def test_one_mention_serves_for_all_and_a_key_across_the_cut_is_masked(bot):
    group, lines = bot.telegram.group(), ["A1b2" * 16] * 40
    group.say(ANA, "\n".join([f"{MENTION} is this valid?", "-----BEGIN PRIVATE KEY-----", *lines]))
    group.say(BEN, "meanwhile")
    group.say(ANA, "\n".join([*lines, "-----END PRIVATE KEY-----", "Thanks"]))
    await bot.idle()
    assert await bot.rows(OWN_TEXTS) == [("is this valid?\n[secret]\n\n[secret]\nThanks",)]


async def test_a_command_takes_the_rest_as_its_argument(telegram, heard):
    for piece in ("/learn " + "a" * 4000, "b" * 200):
        telegram.private(ANA).say(ANA, piece)
    assert [each.content for each in await heard()] == [Command("learn", f"{'a' * 4000}\n\n{'b' * 200}")]
