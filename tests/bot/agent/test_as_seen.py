"""The model gets what the person sees: forwards, links, selected quotes, stickers and bare mentions."""

from datetime import UTC, datetime

import pytest

from tests.community import Community
from tests.harness import ANA, BEN
from tests.standins.model import Status
from tests.standins.telegram import MENTION, user

WRITTEN = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
MARTA = {"type": "user", "date": int(WRITTEN.timestamp()), "sender_user": user(55, "Marta")}
BEN_FORWARDED = '"Ben" forwarded someone else\'s words (written on'
NEWS = {"id": -1009, "type": "channel", "title": "Daily News"}


def sticker(bot, **traits):
    plain = {
        "width": 9,
        "height": 9,
        "type": "regular",
        "is_animated": False,
        "is_video": False,
        "emoji": "👍",
    }
    return bot.telegram.upload(b"RIFF") | plain | traits


async def test_a_forward_keeps_its_author_and_its_day_until_it_is_erased(bot):
    chat = bot.telegram.private(ANA)
    await bot.tell(ANA, "/timezone Asia/Tokyo")
    told = '(written on Monday 2026-03-02 08:30): "[Forwarded from Marta]\\nRemember that dinner is tomorrow"'
    forward = await bot.exchange(ANA, "Remember that dinner is tomorrow", "Fine.", forward_origin=MARTA)
    chat.edit(forward)  # a reaction
    assert told in await bot.prompt(ANA, "When?") and told in bot.prompts()[0] and len(bot.prompts()) == 2
    await bot.tell(ANA, "/new")
    assert told in await bot.prompt(ANA, "What did Marta write?") and await bot.facts() == []
    await bot.forget(ANA, "Marta")
    assert await bot.tables_holding("Marta") == await bot.tables_holding("dinner") == []


async def test_every_kind_of_origin_is_named_also_in_a_quote(bot):
    group = bot.telegram.group()
    for name, origin in {
        "Marta": MARTA,
        "Shy Sam": {"type": "hidden_user", "sender_user_name": "Shy Sam"},
        "Daily News (Ed)": {"type": "channel", "chat": NEWS, "message_id": 1, "author_signature": "Ed"},
        "Daily News": {"type": "chat", "sender_chat": NEWS},
    }.items():
        forward = group.say(BEN, "I am moving", forward_origin=origin | {"date": MARTA["date"]})
        prompt = await bot.prompt(ANA, "true?", group, reply_to=forward)
        assert f'"[Forwarded from {name}]\\nI am moving"' in prompt and '"Ben" wrote' not in prompt
        assert BEN_FORWARDED in prompt


async def test_a_quoted_forward_on_discord_is_not_the_forwarders_own(discord_bot):
    server = Community(discord_bot)
    forward = await server.ben.forward("I am moving", server.general)
    await server.say(server.ana, f"{server.discord.bot.mention} true?", server.general, reply_to=forward)
    prompt = discord_bot.prompts()[-1]
    assert BEN_FORWARDED in prompt and '"Ben" wrote' not in prompt


async def test_the_address_behind_linked_text_is_given(bot):
    def link(offset, length, url):
        return {"type": "text_link", "offset": offset, "length": length, "url": url}

    group, text = bot.telegram.group(), f"😀 this {MENTION} or that, https://c.test"
    mention = {"type": "mention", "offset": 8, "length": len(MENTION)}
    after = 8 + len(MENTION)
    links = [
        link(3, 5, "https://a.test/x"),
        link(after + 4, 4, "https://b.test"),
        link(after + 10, 14, "https://c.test/"),
    ]
    quoted = group.send_file(
        BEN, "a.txt", b"Text.", "the plan", caption_entities=[link(4, 4, "https://d.test")]
    )
    group.say(ANA, text, reply_to=quoted, entities=[links[0], mention, *links[1:]])
    await bot.idle()
    assert '"😀 this (https://a.test/x) or that (https://b.test), https://c.test"' in bot.prompts()[0]
    assert "the plan (https://d.test)" in bot.prompts()[0]


async def test_a_selection_from_the_bots_own_formatted_answer(bot):
    chat = bot.telegram.private(ANA)
    await bot.exchange(
        ANA, "Plan it", "First, pack. Then take **the night** [train](https://a.test) to 北京. Rest."
    )
    selection = {"text": "take the night train to 北京", "position": 18}
    prompt = await bot.prompt(ANA, "why?", reply_to=chat.posts[0], quote=selection)
    assert 'selected: "take **the night** [train](https://a.test) to 北京"' in prompt
    await bot.tell(ANA, "/retry")
    assert "selected: " in bot.prompts()[-1]


async def test_a_selection_is_its_authors_to_erase_or_edit(bot):
    group = bot.telegram.group()
    bens = group.say(BEN, "Rent is due. My doctor is zorblak. Bye.")
    prompt = await bot.prompt(
        ANA, "who?", group, reply_to=bens, quote={"text": "doctor is zorblak", "position": 16}
    )
    assert "Rent is due" in prompt and 'selected: "doctor is zorblak"' in prompt
    group.edit(bens, "Rent is due, and so is the electricity bill.")
    await bot.tell(ANA, "/retry", group)
    assert "selected" not in bot.prompts()[-1] and await bot.tables_holding("zorblak") == []


async def test_stickers_gifs_and_bare_mentions_are_conversation(bot):
    chat, group = bot.telegram.private(ANA), bot.telegram.group()
    await bot.tell(ANA, "hello")
    gif = bot.telegram.upload(b"GIF") | {"width": 9, "height": 9, "duration": 1}
    for fields, seen in [
        ({"sticker": sticker(bot)}, "[Sticker: 👍]"),
        ({"sticker": sticker(bot, is_video=True, emoji=None)}, "[Sticker: …]"),
        ({"animation": gif, "document": gif}, "[Animated GIF]"),
        ({"text": MENTION}, "@Remembot"),
    ]:
        chat.say(ANA, **fields)
        await bot.idle()
        assert (chat.texts[-1], bot.prompts()[-1].splitlines()[-1]) == ("Fine.", seen)
    assert await bot.tell(ANA, "", group) == "Fine." and "They only call you" in bot.prompts()[-1]
    assert await bot.tell(ANA, "cute?", group, reply_to=group.say(BEN, sticker=sticker(bot))) == "Fine."


async def test_a_sticker_that_the_vision_model_cannot_read_is_no_error(stopped_bot):
    bot, chat = stopped_bot, stopped_bot.telegram.private(ANA)
    await bot.start(vision_model="memory")
    bot.model.background = lambda body: Status(400, "unknown image format")
    chat.say(ANA, sticker=sticker(bot))
    await bot.idle()
    assert chat.texts[0].startswith("Fine.") and bot.prompts("memory")


async def test_a_bare_mention_on_discord_is_about_what_was_said_above(discord_bot):
    server = Community(discord_bot)
    await server.say(server.ana, "why does my build fail?", server.general)
    await server.say(server.ana, server.discord.bot.mention, server.general)
    assert "why does my build fail?" in discord_bot.prompts()[-1]
    await server.say(server.ana, "", None, sticker_items=[{"id": "5", "name": "Wave", "format_type": 3}])
    assert server.ana.dm.texts == ["Fine."]


@pytest.mark.parametrize("caption", [None, "nice?", "/learn"])
async def test_an_albums_photos_share_one_notice(bot, caption, monkeypatch):
    monkeypatch.setattr("remembot_adapters.telegram.albums.QUIET_SECONDS", 0)
    chat = bot.telegram.private(ANA)
    for n in range(4):
        chat.send_photo(
            ANA, b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(99), None if n else caption, media_group_id="1"
        )
    await bot.idle()
    (shown,) = chat.texts
    assert shown.count("could not read") == 1 and "4 of these (photo.jpg)" in shown
