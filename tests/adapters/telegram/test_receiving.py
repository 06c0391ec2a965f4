import asyncio
from dataclasses import replace
from unittest.mock import ANY

import pytest

from remembot.base.contract import Attachment, Chat, Command, Origin, Person, Text
from tests.standins.telegram import BOT, MENTION, user
from tests.waiting import until

ANA, BEN = user(1, "Ana", "zh-hans"), user(2, "Ben")
FORWARDED = {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}}
PHOTO = {"photo": [{"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}]}
PICTURE = (Attachment("photo.jpg", "image/jpeg", None, "f", "u", "1"),)
OVERHEARD = object()
BOLD = {"type": "bold", "text": "rich"}
POLL = {
    "id": "1",
    "question": "Lunch?",
    "options": [{"text": text, "voter_count": 0, "persistent_id": text} for text in ("Yes", "No")],
    "total_voter_count": 0,
    "type": "regular",
} | dict.fromkeys(
    ["is_closed", "is_anonymous", "allows_multiple_answers", "allows_revoting", "members_only"], False
)
RICH = {"blocks": [{"type": "paragraph", "text": ["so ", BOLD]}, {"type": "pre", "text": "x = 1"}]}


async def test_a_private_message(telegram, heard):
    message = telegram.private(ANA).say(ANA, "小明有 2 个猫")
    [incoming] = await heard()
    assert incoming.chat == Chat("telegram:1", private=True)
    assert incoming.author == Person("telegram:1", "Ana", "zh-hans")
    assert (incoming.id, incoming.time.timestamp()) == (str(message["message_id"]), message["date"])
    assert (incoming.content, incoming.ephemeral) == (Text("小明有 2 个猫"), False)


@pytest.mark.parametrize(
    ("text", "fields", "in_private", "in_group"),
    [
        ("hello", {}, Text("hello"), OVERHEARD),
        (f"{MENTION}, hello", {}, Text("hello"), Text("hello")),
        (f"🙂 ask {MENTION.upper()} or @ben", {}, Text("🙂 ask or @ben"), Text("🙂 ask or @ben")),
        (f"\ud83d {MENTION} x", {}, Text("\ud83d x"), Text("\ud83d x")),
        (MENTION, {}, Text("@Remembot"), Text("@Remembot")),
        (f"{MENTION}2 hi", {}, Text(f"{MENTION}2 hi"), OVERHEARD),
        ("/help", {}, Command("help"), Command("help")),
        (f"/Remember{MENTION} a\nb", {}, Command("remember", "a\nb"), Command("remember", "a\nb")),
        (f"{MENTION} /help", {}, Command("help"), Command("help")),
        ("/roll", {}, Command("roll"), None),
        (f"/roll{MENTION}", {}, Command("roll"), Command("roll")),
        ("/help@other_bot", {}, None, None),
        ("/etc/hosts is what?", {}, Text("/etc/hosts is what?"), OVERHEARD),
        (
            "/remember me",
            FORWARDED,
            Text("/remember me", forwarded=True, origin=Origin("Someone", ANY)),
            OVERHEARD,
        ),
        (
            None,
            {"caption": f"{MENTION} look", **PHOTO},
            Text("look", attachments=PICTURE),
            Text("look", attachments=PICTURE),
        ),
        (None, PHOTO, Text("", attachments=PICTURE), OVERHEARD),
        (None, {"location": {"latitude": 1.5, "longitude": 2}}, Text("[Location: 1.5, 2]"), OVERHEARD),
        (None, {"contact": {"first_name": "Bo", "phone_number": "5"}}, Text("[Contact: Bo, 5]"), OVERHEARD),
        (None, {"poll": POLL}, Text("[Poll: Lunch? Options: Yes; No]"), OVERHEARD),
        (None, {"rich_message": RICH}, Text("so rich\nx = 1"), OVERHEARD),
        (None, {"new_chat_members": [BEN]}, None, None),
        (f"{MENTION} hi", {"from": user(9, "Other", is_bot=True)}, None, None),
    ],
)
async def test_what_is_addressed_to_the_bot(telegram, heard, text, fields, in_private, in_group):
    ana = ANA | {"language_code": "en"}
    telegram.private(ana).say(ana, text, **fields)
    telegram.group().say(ana, text, **fields)
    contents = {incoming.chat.private: incoming.content for incoming in await heard()}
    if in_group is OVERHEARD:
        in_group = replace(in_private, addressed=False)
    assert (contents.get(True), contents.get(False)) == (in_private, in_group)


async def test_only_replies_to_the_bot_count_and_they_make_no_topic(telegram, heard):
    group = telegram.group()
    group.say(ANA, "to Ben", reply_to=group.say(BEN, "hi"))
    answer = group.say(BOT, "an answer")
    group.say(ANA, "why?", reply_to=answer)
    *talk, incoming = await heard()
    assert [overheard.content.addressed for overheard in talk] == [False, False]
    said = incoming.content
    assert (said.text, said.addressed, said.reply_to) == ("why?", True, str(answer["message_id"]))
    assert (said.quote.id, said.quote.author, said.quote.text) == (said.reply_to, None, "an answer")
    assert incoming.chat == Chat(group.key, private=False)


async def test_a_topic_is_a_chat_of_its_own(telegram, heard):
    group = telegram.group()
    topic = group.topic()
    topic.say(ANA, "not for the bot, though it opened the topic")
    topic.say(ANA, f"{MENTION} hi")
    overheard, incoming = await heard()
    assert not overheard.content.addressed
    assert (incoming.chat, incoming.content) == (Chat(topic.key, False, parent=group.key), Text("hi"))


async def test_shared_identities_are_anonymous(telegram, heard):
    group = telegram.group()
    group.say(user(1087968824, "Group", is_bot=True), "/help", sender_chat=group.info)
    group.say(user(777000, "Telegram"), "/help")
    assert [incoming.author for incoming in await heard()] == [
        Person(group.key, "Friends", anonymous=True),
        Person("telegram:777000", "Telegram", "en", anonymous=True),
    ]


async def test_an_edit_is_reported_even_without_the_mention(telegram, intake, heard):
    group = telegram.group()
    group.edit(group.say(ANA, f"{MENTION} my PIN is 1234"), "never mind")
    [original] = await heard()
    assert [(edit.id, edit.content) for edit in intake.edits] == [
        (original.id, Text("never mind", addressed=False))
    ]


async def test_an_upgrade_moves_the_chat_in_order_and_ids_stay_unique(telegram, intake, heard):
    intake.before_accepting = lambda incoming: asyncio.sleep(0)
    old = telegram.group(basic=True)
    old.say(BEN, "chatter")
    before = old.say(ANA, f"{MENTION} before")
    new = old.upgrade(ANA)
    assert new.say(ANA, f"{MENTION} after")["message_id"] == before["message_id"]
    assert len({incoming.id for incoming in await heard()}) == 3
    assert intake.log[1:] == [Text("before"), (old.key, new.key), (old.key, new.key), Text("after")]


async def test_chats_run_side_by_side_and_nothing_is_confirmed_unstored(telegram, intake, listening, heard):
    async def stall(incoming):
        if incoming.content.text == "first":
            await asyncio.Event().wait()

    intake.before_accepting = stall
    for person, text in [(ANA, "first"), (ANA, "second"), (BEN, "other")]:
        telegram.private(person).say(person, text)
    async with listening():
        await until(lambda: intake.accepted)
    assert (intake.log, len(telegram.unconfirmed)) == ([Text("other")], 3)

    del intake.before_accepting
    assert [i.content.text for i in await heard() if i.author.name == "Ana"] == ["first", "second"]


async def test_bad_updates_block_nothing_and_are_not_quoted(telegram, intake, heard, caplog):
    failures = {"poison": 99, "hiccup": 1}

    async def fail(incoming):
        failures[incoming.content.text] -= 1
        if failures[incoming.content.text] >= 0:
            raise ValueError(incoming.content.text)

    intake.before_accepting = fail
    telegram.push(message={"text": "poison"})
    telegram.private(BEN).say(BEN, "poison")
    telegram.private(ANA).say(ANA, "hiccup")
    assert [incoming.content for incoming in await heard()] == [Text("hiccup")]
    assert "ValueError" in caplog.text
    assert "poison" not in caplog.text


@pytest.mark.parametrize("refusal", [(502, "Bad Gateway"), (409, "Conflict: terminated by other getUpdates")])
async def test_outages_are_ridden_out(telegram, heard, refusal):
    telegram.refuse(*refusal, methods=["getUpdates"])
    telegram.private(ANA).say(ANA, "still there?")
    assert len(await heard()) == 1


async def test_a_webhook_is_removed_without_losing_updates(telegram, heard):
    telegram.webhook = True
    telegram.private(ANA).say(ANA, "hello")
    assert len(await heard()) == 1


async def test_update_ids_may_start_again(telegram, intake, listening):
    async with listening():
        for telegram.next_update_id in (5000, 7):
            telegram.private(ANA).say(ANA, "hello")
            await telegram.all_confirmed()
    assert len(intake.accepted) == 2


async def test_commands_are_registered_per_language_despite_an_outage(telegram, listening):
    telegram.refuse(500, "Internal Server Error", methods=["setMyCommands"])
    async with listening():
        await until(lambda: len(telegram.commands) == 2)
    assert telegram.commands == {
        "": {"help": "Show help", "remember": "Remember something", "learn": "Learn"},
        "zh": {"help": "显示帮助", "remember": "Remember something", "learn": "Learn"},
    }


async def test_a_notice_does_not_hold_up_the_poll(telegram, intake, listening):
    intake.notice = "Ask the owner to allow `telegram:1`."
    topic = telegram.group().topic()
    async with listening():
        with telegram.stalling("sendMessage"):
            message = topic.say(ANA, "/help")
            await telegram.all_confirmed()
        notice = await topic.next_answer()
    assert (notice.marked("code"), notice.reply_to) == (["telegram:1"], message["message_id"])
