"""An erase reaches what replies took from a file, even when the file's text has gone before."""

import pytest

from remembot.erase.departure import drop_files_before_new, expire_transcripts
from tests.harness import ANA, BEN
from tests.standins.telegram import MENTION

CAKE = "bake a large almond cake with lemon icing for the office on Friday"
KEPT, BLANKED = f"Avoid zorblak and {CAKE}.", f"Avoid […] and {CAKE}."


@pytest.fixture
async def group(bot):
    group = bot.telegram.group()
    group.set_admin(BEN)
    return group


@pytest.fixture
async def sent(bot, group):
    """Ana's file, of which Ben's answer has a word that no message has."""
    bot.model.answer = lambda body: "Noted."
    sent = group.send_file(ANA, "notes.txt", b"My food allergy is to zorblak.", f"{MENTION} Keep this")
    await bot.idle()
    await bot.exchange(BEN, "Is there a food allergy to mind?", KEPT, group)
    assert "zorblak" in bot.prompts()[-1]
    return sent


async def start_afresh(bot, group):
    await bot.tell(BEN, "/new", group)
    await drop_files_before_new(bot.conn)


async def expire(bot, group):
    ana = "select id from messages where author_name = 'Ana'"
    await bot.conn.execute(f"update messages set sent_at = sent_at - interval '9 days' where turn in ({ana})")
    await expire_transcripts(bot.conn, 7)


@pytest.mark.parametrize("depart", [start_afresh, expire])
@pytest.mark.parametrize(("wish", "left"), [("all", [BLANKED]), ("zorblak", [])])
async def test_forgetting_reaches_its_words(bot, group, sent, depart, wish, left):
    await depart(bot, group)
    assert await bot.value("select count(*) from passages") == 0 and KEPT in await bot.replies()
    await bot.forget(ANA, wish)
    assert await bot.tables_holding("zorblak") == []
    assert [reply for reply in await bot.replies() if reply != "Noted."] == left


async def test_an_edit_reaches_its_words_only_if_it_removes_the_file(bot, group, sent):
    await start_afresh(bot, group)
    group.edit(sent, caption=f"{MENTION} Keep this, please")
    await bot.idle()
    assert KEPT in await bot.replies()
    group.edit(sent, document=bot.telegram.upload(b"Empty") | {"file_name": "notes.txt"})
    await bot.idle()
    assert await bot.replies() == [BLANKED] and await bot.tables_holding("zorblak") == []


async def test_its_name_goes_with_its_message(bot, group, sent):
    await start_afresh(bot, group)
    await bot.forget(ANA, "keep this")
    assert await bot.tables_holding("notes.txt") == await bot.tables_holding("zorblak") == []


async def test_replacing_one_file_of_an_album_spares_the_words_of_the_others(bot, group):
    bot.model.answer = lambda body: "Noted."
    first, _ = (
        group.send_file(ANA, name, text, caption, media_group_id="1")
        for name, text, caption in (
            ("a.txt", b"My food allergy is to zorblak.", f"{MENTION} Keep these"),
            ("b.txt", b"My other food allergy is to vintrop.", None),
        )
    )
    await bot.idle()
    await bot.exchange(BEN, "Is there a food allergy to mind?", f"{KEPT} Skip vintrop.", group)
    await start_afresh(bot, group)
    group.edit(first, document=bot.telegram.upload(b"Empty") | {"file_name": "a.txt"})
    await bot.idle()
    assert await bot.replies() == [f"{BLANKED} Skip vintrop."]
    await bot.forget(ANA, "all")
    assert await bot.tables_holding("vintrop") == []
