import asyncio
import time

import pytest

from remembot.base.contract import Button, Delivery, File, Press, Reply
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot_adapters.shared.streaming import Pace
from remembot_adapters.telegram import sender
from tests.standins.telegram import MENTION, user
from tests.waiting import until

ANA = user(1, "Ana")
YES_NO = [[Button("Yes", "yes:1"), Button("No", "no:1")]]
PARAGRAPHS = [letter * 3000 for letter in "abc"]
LONG = "\n\n".join(PARAGRAPHS)


def delivery(chat, route=None, ledger=None):
    """`ledger` plays the core's record of what has been posted."""
    ledger = [] if ledger is None else ledger

    async def record(ids):
        ledger[:] = ids

    return Delivery(chat.key, chat.id > 0, "key", route or {}, tuple(ledger), record)


@pytest.fixture
def send(adapter):
    async def send(chat, markdown, route=None, ledger=None, **extras):
        async with adapter.sender.open(delivery(chat, route, ledger)) as outlet:
            return await outlet.finish(Reply(markdown, **extras))

    return send


@pytest.fixture
def chat(telegram):
    return telegram.private(ANA)


@pytest.fixture
def brisk(monkeypatch):
    for name in ("PRIVATE_PACE", "GROUP_PACE"):
        monkeypatch.setattr(sender, name, Pace(0, 0.01, 0, 0.01))


async def test_a_fast_answer_is_one_call(telegram, adapter, chat):
    ledger = []
    async with adapter.sender.open(delivery(chat, ledger=ledger)) as outlet:
        outlet.update("Hel")
        await asyncio.sleep(0)
        ids = await outlet.finish(Reply("Hello **Ana**"))
    [post] = chat.posts
    assert (post.text, post.marked("bold"), ids) == ("Hello Ana", ["Ana"], [str(post.id)])
    assert (len(telegram.calls), ledger) == (1, [])


async def test_a_long_answer_in_a_topic(telegram, heard, send):
    topic = telegram.group().topic()
    question = topic.say(ANA, f"{MENTION} tell all")
    [incoming] = await heard()
    ledger = []
    ids = await send(topic, LONG, incoming.route, ledger, buttons=YES_NO)
    assert topic.texts == PARAGRAPHS
    assert [post.reply_to for post in topic.posts] == [question["message_id"], None, None]
    assert [list(post.buttons) for post in topic.posts] == [[], [], ["Yes", "No"]]
    assert ledger == ids[:2]


@pytest.mark.parametrize("first_is_deleted", [False, True])
async def test_a_second_attempt_finishes_the_first(telegram, chat, send, first_is_deleted):
    ledger = []
    telegram.refuse(502, "Bad Gateway", after=2)
    with pytest.raises(PlatformUnavailable):
        await send(chat, LONG, ledger=ledger)
    if first_is_deleted:
        chat.delete(chat.posts[0])
    assert await send(chat, LONG, ledger=ledger) == [str(post.id) for post in chat.posts]
    assert chat.texts == PARAGRAPHS


async def test_a_shorter_second_attempt_removes_the_surplus(chat, send):
    await send(chat, "short", ledger=await send(chat, LONG))
    assert chat.texts == ["short"]


async def test_a_429_is_waited_out_even_without_pacing(telegram, chat, send):
    telegram.refuse(429, "Too Many Requests", retry_after=1)
    start = time.monotonic()
    await send(chat, "hello")
    assert time.monotonic() - start > 0.99
    assert chat.texts == ["hello"]


async def test_a_long_429_is_left_to_the_queue_and_still_obeyed(telegram, chat, send):
    telegram.refuse(429, "Too Many Requests", retry_after=3600)
    for _ in range(2):
        with pytest.raises(PlatformUnavailable):
            await send(chat, "hello")
    assert len(telegram.calls) == 1


@pytest.mark.parametrize(("refusals", "code"), [(1, ["@cache"]), (2, [])])
async def test_a_refused_format_gets_plainer_and_keeps_addresses(telegram, chat, send, refusals, code):
    telegram.refuse(400, "Bad Request: can't parse entities", times=refusals)
    await send(chat, "**See** [this](https://example.com/a) on `@cache`", buttons=YES_NO)
    [post] = chat.posts
    assert post.text.replace("\u2060", "") == "See this (https://example.com/a) on @cache"
    assert (post.marked("code"), len(post.entities), len(post.buttons)) == (code, len(code), 2)


@pytest.mark.parametrize(
    "refusal",
    [
        (403, "Forbidden: bot was blocked by the user"),
        (400, "Bad Request: not enough rights to send text messages to the chat"),
        (400, "Bad Request: message thread not found"),
    ],
)
async def test_a_shut_chat_is_undeliverable(telegram, chat, send, refusal):
    telegram.refuse(*refusal)
    with pytest.raises(Undeliverable):
        await send(chat, "**hello**")
    assert len(telegram.calls) == 1


@pytest.mark.parametrize("core_knows", [False, True])
async def test_a_reply_follows_an_upgrade(telegram, heard, send, core_knows):
    old = telegram.group(basic=True)
    old.say(ANA, f"{MENTION} hi")
    [incoming] = await heard()
    ledger = await send(old, "a preview", incoming.route)
    new = old.upgrade(ANA)
    await send(new, "another answer")
    await send(new if core_knows else old, "hello", incoming.route, ledger)
    assert [(post.text, post.reply_to) for post in new.posts] == [("another answer", None), ("hello", None)]


async def test_replies_name_the_ids_that_were_returned(telegram, heard, send):
    group = telegram.group(basic=True)
    group.say(ANA, "/help")
    [id] = await send(group, "help", (await heard())[0].route)
    group.say(ANA, "thanks", reply_to=group.posts[0])
    assert (await heard())[1].content.reply_to == id


async def test_a_press_is_answered_and_its_reply_replaces_the_message(telegram, intake, listening, send):
    topic = telegram.group().topic()
    await send(topic, "Sure?", buttons=YES_NO)
    async with listening():
        for intake.notice, toast in [("**Not** yours", "Not yours"), (None, None)]:
            press = topic.press(ANA, "Yes")
            await until(lambda press=press: press in telegram.toasts)
            assert telegram.toasts[press] == toast
    first, second = intake.accepted
    assert (second.content, second.chat.key) == (Press("yes:1"), topic.key)
    assert first.id != second.id
    await send(topic, "Done.", second.route)
    assert [(post.text, post.buttons) for post in topic.posts] == [("Done.", {})]


async def test_a_file_follows_its_text_which_is_not_repeated(telegram, chat, send):
    ledger, file = [], File("记忆 export.json", b"{}")
    telegram.refuse(500, "Internal Server Error", methods=["sendDocument"])
    with pytest.raises(PlatformUnavailable):
        await send(chat, "Your data", ledger=ledger, file=file)
    await send(chat, "Your data", ledger=ledger, file=file)
    assert [(post.text, post.file) for post in chat.posts] == [("Your data", None), ("", (file.name, b"{}"))]


async def test_a_blank_reply_posts_nothing(telegram, chat, send):
    assert (await send(chat, " \n\x00"), telegram.calls) == ([], [])


async def test_more_than_a_hundred_sends_at_once(telegram, send):
    chats = [telegram.private(user(id, "Someone")) for id in range(1, 151)]
    with telegram.stalling("sendMessage"):
        sends = asyncio.gather(*(send(chat, "hello") for chat in chats))
        await until(lambda: len(telegram.called("sendMessage")) == len(chats))
    await sends
    assert all(chat.texts == ["hello"] for chat in chats)


async def test_a_slow_private_answer_shows_typing_then_drafts(adapter, chat, brisk):
    async with adapter.sender.open(delivery(chat)) as outlet:
        await until(lambda: chat.typing)
        outlet.update("It is **ver")
        await until(lambda: chat.drafts)
        assert (chat.drafts, chat.posts) == (["It is ver"], [])
        await outlet.finish(Reply("It is **very** good"))
    assert chat.texts == ["It is very good"]


async def test_a_slow_group_answer_grows_in_one_message(telegram, adapter, brisk):
    group, ledger = telegram.group(), []
    async with adapter.sender.open(delivery(group, ledger=ledger)) as outlet:
        for text in ("One", "One two"):
            outlet.update(text)
            await group.next_answer(text)
        assert await outlet.finish(Reply("One two three")) == ledger
    assert [(post.earlier_texts, post.text) for post in group.posts] == [
        (["One", "One two"], "One two three")
    ]


@pytest.mark.parametrize("withdrawn", [False, True])
async def test_a_preview_in_flight_is_not_left_behind(telegram, adapter, brisk, withdrawn):
    group = telegram.group()
    async with adapter.sender.open(delivery(group)) as outlet:
        with telegram.stalling("sendMessage"):
            outlet.update("One")
            await until(lambda: telegram.called("sendMessage"))
            ending = asyncio.create_task(outlet.withdraw() if withdrawn else outlet.finish(Reply("One two")))
            await asyncio.sleep(0)
        await ending
    assert group.texts == ([] if withdrawn else ["One two"])
