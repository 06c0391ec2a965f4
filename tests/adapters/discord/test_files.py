import traceback
from dataclasses import replace

import pytest

from remembot.base.contract import Attachment
from remembot.base.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable
from tests.standins.discord import Discord


def hosted(discord, content):
    return Attachment("a.txt", "text/plain", None, discord.upload("a.txt", content)["url"])


@pytest.mark.usefixtures("listening")
async def test_files_arrive_with_messages_and_commands(discord, ana, intake, adapter, tmp_path):
    notes = await ana.send_file("Résumé 1.txt", b"notes", "read this")
    await ana.send_photo(b"photo")
    await ana.send_voice(b"voice")
    await ana.reply(notes, "/learn")
    await ana.slash("learn", "a title", file=("b.pdf", b"slash"))
    seen = []
    for _ in range(5):
        [file] = (await intake.next()).content.attachments
        await adapter.sender.download(file, tmp_path / "file", 5)
        seen.append((file.name, file.media_type, (tmp_path / "file").read_bytes()))
    assert seen == [
        ("Résumé 1.txt", "text/plain", b"notes"),
        ("photo.jpg", "image/jpeg", b"photo"),
        ("voice-message.ogg", "audio/ogg", b"voice"),
        ("Résumé 1.txt", "text/plain", b"notes"),
        ("b.pdf", "application/pdf", b"slash"),
    ]
    assert intake.accepted[-1].content.argument == "a title"
    assert [(o["type"], o["required"]) for o in discord.commands["learn"]["options"]] == [
        (3, False),
        (11, False),
    ]


@pytest.mark.usefixtures("listening")
async def test_a_sticker(ana, intake):
    await ana.say("", sticker_items=[{"id": "5", "name": "Wave", "format_type": 1}])
    said = (await intake.next()).content
    assert (said.text, said.attachments[0].media_type) == ("[Sticker: Wave]", "image/png")


@pytest.mark.parametrize("claimed", [None, 1, 11])
async def test_the_limit_holds_whatever_size_was_claimed(discord, adapter, tmp_path, claimed):
    with pytest.raises(AttachmentTooLarge):
        await adapter.sender.download(replace(hosted(discord, b"x" * 11), size=claimed), tmp_path / "f", 10)
    assert all(path.stat().st_size <= 10 for path in tmp_path.iterdir())


@pytest.mark.parametrize(("status", "failure"), [(404, AttachmentGone), (503, PlatformUnavailable)])
async def test_failures_do_not_quote_the_address(discord, adapter, tmp_path, status, failure):
    discord.refuse("GET /attachments", status)
    with pytest.raises(failure) as caught:
        await adapter.sender.download(hosted(discord, b"x"), tmp_path / "file", 10)
    assert "hm=" not in "".join(traceback.format_exception(caught.value))


async def test_no_other_host_is_asked(adapter, tmp_path):
    async with Discord() as other:
        file = hosted(other, b"x")
        for reference in (file.reference, "not an address", ""):
            with pytest.raises(AttachmentGone):
                await adapter.sender.download(replace(file, reference=reference), tmp_path / "file", 10)
