import pytest

from remembot.base.contract import Command, Delivery, Person
from remembot_adapters.telegram import albums
from tests.standins.telegram import MENTION, user
from tests.waiting import until

ANA, BEN = user(1, "Ana"), user(2, "Ben")


def member(id, chat, album=None):
    return {"update_id": id, "message": {"chat": {"id": chat}, "media_group_id": album}}


async def test_an_album_across_polls_and_a_restart_is_one_turn(telegram, intake, listening, heard):
    group = telegram.group()
    group.send_photo(ANA, b"1", media_group_id="a")
    telegram.private(BEN).say(BEN, "elsewhere")
    async with listening():
        await until(lambda: intake.accepted)
    assert ([said.text for said in intake.log], len(telegram.unconfirmed)) == (["elsewhere"], 2)

    intake.accepted.clear()
    async with listening():
        await until(lambda: intake.accepted)
        captioned = group.send_photo(ANA, b"2", f"{MENTION} compare", media_group_id="a")
        group.send_photo(ANA, b"3", media_group_id="a")
        group.say(ANA, "afterwards")
        await telegram.all_confirmed()
    _, album, after = intake.accepted
    assert (album.id, album.content.text) == (str(captioned["message_id"]), "compare")
    assert [telegram.files[file.reference] for file in album.content.attachments] == [b"1", b"2", b"3"]
    assert (album.content.addressed, after.content.text) == (True, "afterwards")


@pytest.mark.parametrize("caption", [None, "/learn"])
async def test_an_album_needs_no_caption_and_may_carry_a_command(telegram, heard, monkeypatch, caption):
    monkeypatch.setattr(albums, "QUIET_SECONDS", 0)
    telegram.private(ANA).send_file(ANA, "a.txt", b"a", media_group_id="a")
    telegram.private(ANA).send_file(ANA, "b.txt", b"b", caption, media_group_id="a")
    [album] = await heard()
    assert isinstance(album.content, Command) == bool(caption)
    assert [file.name for file in album.content.attachments] == ["a.txt", "b.txt"]


def test_half_an_album_is_never_confirmed():
    backlog = albums.Backlog()
    first, other, last = member(1, 10, "a"), member(2, 20, "b"), member(3, 10, "a")
    assert backlog.release([first, other, last], 0, 0) == []
    updates = [first, other, last, member(4, 20, "b")]
    for now, album, offset in ((1, [first, last], 1), (2, [other, updates[3]], 5)):
        assert (backlog.release(updates, now, now), backlog.offset) == ([album], 1)
        backlog.stored([album])
        assert backlog.offset == offset


async def test_admin_rights_are_asked_for_each_time(telegram, heard):
    group = telegram.group()
    topic = group.topic()
    for admin in (True, False, True):
        group.set_admin(ANA, admin)
        topic.say(ANA, "/help")
        assert (await heard())[-1].admin is admin
    button = {"id": "7", "from": ANA, "chat_instance": "1", "data": "x", "message": group.say(ANA, "talk")}
    telegram._presses.add("7")
    telegram.push(callback_query=button)
    assert [incoming.admin for incoming in (await heard())[-2:]] == [False, True]
    telegram.refuse(500, "Internal Server Error", ["getChatMember"])
    group.say(ANA, "/help")
    group.say(user(1087968824, "Group", is_bot=True), "/help", sender_chat=group.info)
    group.say(user(136817688, "Channel", is_bot=True), "/help", sender_chat={"id": -9, "type": "channel"})
    assert [incoming.admin for incoming in (await heard())[-3:]] == [False, True, False]
    assert len(telegram.called("getChatMember")) == 5


async def test_quotes(telegram, heard):
    topic = telegram.group().topic()
    alert = topic.send_file(user(9, "Monitor", is_bot=True), "log.txt", b"x", "Disk full on db1")
    topic.say(ANA, f"{MENTION} why?", reply_to=alert)
    topic.say(ANA, f"{MENTION} where?", reply_to=alert, quote={"text": "db1", "position": 13})
    origin = {"type": "user", "date": 1, "sender_user": BEN}
    source = {"origin": origin, "chat": {"id": -9, "type": "supergroup"}, "message_id": alert["message_id"]}
    topic.say(ANA, f"{MENTION} true?", external_reply=source, quote={"text": "It rains", "position": 0})
    topic.say(ANA, f"{MENTION} hi")
    whole, part, foreign, plain = [incoming.content for incoming in await heard()]
    assert whole.quote.author == Person("telegram:9", "Monitor", "en", anonymous=True)
    assert (whole.quote.text, whole.quote.attachments[0].name) == ("Disk full on db1", "log.txt")
    assert whole.quote.time.timestamp() == alert["date"]
    assert (part.quote.selected, part.quote.id, part.reply_to) == ("db1", *[str(alert["message_id"])] * 2)
    assert (foreign.quote.text, foreign.quote.author.name, foreign.reply_to) == ("It rains", "Ben", None)
    assert foreign.quote.id != part.quote.id
    assert (plain.quote, plain.reply_to) == (None, None)


async def test_a_draft_can_be_stopped(telegram, adapter, heard):
    chat = telegram.private(ANA)
    async with adapter.sender.open(Delivery(chat.key, True, "key", {}, (), None)) as outlet:
        outlet.update("Once upon")
        await until(lambda: chat.drafts)
    chat.stop_draft()
    [stop] = await heard()
    assert (stop.chat.key, stop.author.key, stop.content) == (chat.key, "telegram:1", Command("stop"))


async def test_a_live_location_is_heard_once(telegram, intake, heard):
    message = telegram.private(ANA).say(ANA, location={"latitude": 1, "longitude": 2, "live_period": 900})
    telegram.push(edited_message=message | {"location": {"latitude": 1, "longitude": 3}})
    assert (len(await heard()), intake.edits) == (1, [])
