import asyncio

import pytest

from remembot.base.contract import Button, File, Reply
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot.base.wording import Words
from tests.waiting import until

PARAGRAPHS = [letter * 1500 for letter in "abc"]
LONG = "\n\n".join(PARAGRAPHS)
POST = "POST .*/messages"


@pytest.fixture
def send(discord, adapter, delivery):
    async def send_to_general(reply, route=None):
        async with adapter.sender.open(delivery(discord.general, route)) as outlet:
            outlet.update(reply.markdown)
            return await outlet.finish(reply)

    return send_to_general


async def test_a_fast_answer_is_one_call_without_a_gateway(discord, send, recorded):
    discord.requests.clear()
    ids = await send(Reply("Hi @everyone, see https://example.test"))
    assert discord.requests == [f"POST /channels/{discord.general.id}/messages"]
    assert (ids, recorded) == ([discord.general.replies[0].id], [])


async def test_a_slow_answer_types_then_grows_in_place(discord, brisk_sender, delivery, recorded):
    general = discord.general
    async with brisk_sender.open(delivery(general)) as outlet:
        await until(lambda: general.typing >= 2)
        outlet.update("```py\nx = 1")
        message = await general.shows("x = 1")
        outlet.update(LONG)
        await until(lambda: len(recorded) == 3)
        assert await outlet.finish(Reply("Short after all.")) == [message.id]
    assert message.versions == ["```py\nx = 1\n```", PARAGRAPHS[0], "Short after all."]
    assert general.replies == [message]


async def test_a_deleted_preview_is_posted_again(discord, brisk_sender, delivery):
    async with brisk_sender.open(delivery(discord.general)) as outlet:
        outlet.update("Hel")
        await (await discord.general.shows("Hel")).delete()
        await outlet.finish(Reply("Hello"))
    assert discord.general.texts == ["Hello"]


async def test_withdrawing_takes_the_preview_down(discord, brisk_sender, delivery):
    async with brisk_sender.open(delivery(discord.general)) as outlet:
        outlet.update("Hel")
        await discord.general.shows("Hel")
        await outlet.withdraw()
    assert discord.general.texts == []


async def test_a_retry_finishes_what_was_posted(discord, send, recorded):
    discord.refuse(POST, 503, after=2)
    with pytest.raises(PlatformUnavailable):
        await send(Reply(LONG))
    assert len(recorded) == 2
    discord.requests.clear()
    assert await send(Reply(LONG)) == [message.id for message in discord.general.replies]
    assert discord.general.texts == PARAGRAPHS
    assert [line.split()[0] for line in discord.requests] == ["PATCH", "PATCH", "POST"]


async def test_a_post_that_was_never_recorded_is_reused(discord, send):
    assert await send(Reply("First try")) == await send(Reply("Second try"))
    assert discord.general.texts == ["Second try"]


async def test_a_429_is_waited_out(discord, send):
    discord.refuse(POST, 429, times=2, retry_after=0.02)
    await send(Reply("Hi"))
    assert discord.general.texts == ["Hi"]


async def test_a_long_429_is_left_to_the_queue(discord, send):
    discord.refuse(POST, 429, retry_after=600)
    with pytest.raises(PlatformUnavailable):
        await send(Reply("Hi"))


async def test_finishing_while_typing_waits_on_a_global_limit(discord, brisk_sender, delivery, caplog):
    discord.refuse("typing", 429, retry_after=0.2, everywhere=True)
    async with asyncio.timeout(20), brisk_sender.open(delivery(discord.general)) as outlet:
        await until(lambda: "Global rate limit" in caplog.text)
        await outlet.finish(Reply("Hi"))
    assert discord.general.texts == ["Hi"]


@pytest.mark.parametrize(("status", "code"), [(403, 50007), (403, 50013), (404, 10003), (400, 200000)])
async def test_a_refusal_is_final(discord, send, status, code):
    discord.refuse(POST, status, code)
    with pytest.raises(Undeliverable, match=str(code)):
        await send(Reply("Hi"))


@pytest.mark.parametrize("obstacle", ["deleted", "no history permission"])
async def test_a_reply_that_cannot_quote_still_arrives(discord, ana, send, obstacle):
    question = await ana.ask("hi", discord.general)
    if obstacle == "deleted":
        await question.delete()
    else:
        discord.refuse(POST, 400, 160002)
    await send(Reply("Hello"), {"reply_to": question.id})
    assert [(message.text, message.reply_to) for message in discord.general.replies] == [("Hello", None)]


async def test_buttons_and_file_go_under_the_last_part(discord, send):
    await send(Reply(LONG, [[Button("x" * 200, "a")], [], [Button("No", "b")]], File("记忆.json", b"[]")))
    *leading, last = discord.general.replies
    assert (list(last.buttons.values()), last.files) == (["a", "b"], {"记忆.json": b"[]"})
    assert not any(message.buttons or message.files for message in leading)


async def test_a_refused_file_is_explained(discord, send):
    await send(Reply("Here it is.", file=File("big.bin", bytes(11 << 20))))
    assert discord.general.texts == ["Here it is.", Words("en")("discord.file_refused")]


async def test_a_blank_reply_is_still_a_valid_message(discord, send):
    await send(Reply(" \x00\ud800\n"))
    assert discord.general.texts == ["…"]


async def test_the_standin_records_violations(discord, send):
    with pytest.raises(Undeliverable):
        await send(Reply("Hi", [[Button("A", "same"), Button("B", "same")]]))
    assert "custom_id" in discord.violations.pop()
