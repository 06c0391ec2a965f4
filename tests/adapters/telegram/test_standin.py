"""The other tests mean something only if the stand-in notices a bad request."""

import aiohttp
import pytest

from tests.standins.telegram import TOKEN, Telegram, user

GOOD = {"chat_id": 1, "text": "😀 hello", "link_preview_options": {"is_disabled": True}}


def entities(*spans, **fields):
    return {"entities": [{"type": kind, "offset": at, "length": n, **fields} for kind, at, n in spans]}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"colour": "red"}, "unknown parameters"),
        ({"message_thread_id": 5}, "thread not found"),
        ({"text": " "}, "empty"),
        ({"text": "😀" * 2049}, "too long"),
        ({"text": "hi @ana_b"}, "pinged"),
        ({"link_preview_options": {}}, "previews are on"),
        (entities(("bold", 3, 6)), "out of bounds"),
        (entities(("bold", 1, 2)), "in two"),
        (entities(("bold", 2, 3), ("italic", 3, 4)), "overlap"),
        (entities(*[("bold", 3, 1)] * 101), "beyond 100"),
        (entities(("text_link", 3, 5), url="tg://user?id=1"), "not to the web"),
        ({"reply_markup": {"inline_keyboard": [[{"text": "x", "callback_data": "猫" * 22}]]}}, "BUTTON_DATA"),
    ],
)
async def test_a_bad_request_fails_the_test(change, complaint):
    with pytest.raises(AssertionError, match=complaint):
        async with Telegram() as telegram, aiohttp.ClientSession() as session:
            telegram.private(user(1, "Ana"))
            await session.post(f"{telegram.url}/bot{TOKEN}/sendMessage", json=GOOD | change)
