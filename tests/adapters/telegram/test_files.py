import logging
import traceback
from dataclasses import replace

import pytest

from remembot.base.contract import Attachment
from remembot.base.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable
from tests.standins.telegram import MENTION, TOKEN, user

ANA = user(1, "Ana")
SIZE = {"width": 1, "height": 1}
STICKER = SIZE | {"type": "regular", "is_animated": False, "is_video": False, "emoji": "👍"}


@pytest.fixture
def stored(telegram):
    return lambda content: Attachment("a.txt", "text/plain", None, telegram.upload(content)["file_id"])


async def test_each_kind_of_file_is_named_and_can_be_fetched(telegram, adapter, heard, tmp_path):
    chat = telegram.private(ANA)
    chat.send_file(ANA, "Résumé 1.PDF", b"0", "read this")
    chat.send_photo(ANA, b"1")
    chat.send_voice(ANA, b"2")
    chat.say(ANA, audio=telegram.upload(b"3") | {"duration": 1, "file_name": "song.wav"})
    chat.say(ANA, video=telegram.upload(b"4") | SIZE | {"duration": 1})
    chat.say(ANA, sticker=telegram.upload(b"5") | STICKER)
    chat.say(ANA, document=telegram.upload(b"6"))
    seen = []
    for number, incoming in enumerate(await heard()):
        [file] = incoming.content.attachments
        await adapter.sender.download(file, tmp_path / "file", 1)
        assert (tmp_path / "file").read_text() == str(number)
        seen.append((incoming.content.text, file.name, file.media_type))
    assert seen == [
        ("read this", "Résumé 1.PDF", "application/pdf"),
        ("", "photo.jpg", "image/jpeg"),
        ("", "voice.ogg", "audio/ogg"),
        ("", "song.wav", "audio/x-wav"),
        ("", "video.mp4", "video/mp4"),
        ("[Sticker: 👍]", "sticker.webp", "image/webp"),
        ("", "document", ""),
    ]


async def test_a_command_takes_its_own_file_or_the_one_replied_to(telegram, heard):
    group = telegram.group()
    earlier = group.send_file(ANA, "earlier.txt", b"x")
    group.send_file(ANA, "own.txt", b"x", f"/learn{MENTION}", reply_to=earlier)
    group.say(ANA, "/learn", reply_to=earlier)
    group.say(ANA, "/help", reply_to=earlier)
    commands = [incoming.content for incoming in (await heard())[1:]]
    assert [(command.name, [file.name for file in command.attachments]) for command in commands] == [
        ("learn", ["own.txt"]),
        ("learn", ["earlier.txt"]),
        ("help", []),
    ]


async def test_the_lower_limit_holds_whatever_size_was_claimed(telegram, adapter, stored, tmp_path):
    for file, ours, reported in [
        (stored(b"x" * 11), 10, 10),
        (replace(stored(b"x"), size=21 << 20), 1 << 30, 20 << 20),
        (stored(bytes(21 << 20)), 1 << 30, 20 << 20),
    ]:
        with pytest.raises(AttachmentTooLarge) as caught:
            await adapter.sender.download(file, tmp_path / "file", ours)
        assert caught.value.limit == reported


@pytest.mark.parametrize(
    ("method", "status", "failure"),
    [
        ("getFile", 400, AttachmentGone),
        ("getFile", 502, PlatformUnavailable),
        ("download", 404, AttachmentGone),
        ("download", 500, PlatformUnavailable),
        ("download", 302, PlatformUnavailable),
    ],
)
async def test_failures_keep_the_token_and_no_redirect_is_followed(
    telegram, adapter, stored, tmp_path, caplog, method, status, failure
):
    caplog.set_level(logging.DEBUG)
    file = stored(b"x")
    telegram.refuse(status, f"No {TOKEN}", [method], Location=f"/file/bot{TOKEN}/files/{file.reference}")
    with pytest.raises(failure) as caught:
        await adapter.sender.download(file, tmp_path / "file", 10)
    assert TOKEN.partition(":")[2] not in "".join(traceback.format_exception(caught.value)) + caplog.text
