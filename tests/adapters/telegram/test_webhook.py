"""Telegram by webhook, with two gateways behind one address."""

import asyncio
import json
from contextlib import suppress

import pytest
from aiohttp import ClientSession

from remembot.base.errors import SetupError
from remembot.service.operator.erasers import PersonEraser
from remembot_adapters.app.server import serve
from remembot_adapters.telegram import albums, webhook
from remembot_adapters.telegram.adapter import connect
from remembot_adapters.web.site import serve_http
from tests.harness import ANA, BEN
from tests.probing import addresses, answers, becomes, echo
from tests.waiting import until

PUBLIC = "https://bot.example"


async def gateway(bot, url=PUBLIC):
    settings = bot.installation.settings.model_copy(update={"telegram_webhook_url": url})
    async with connect(settings) as adapter:
        await serve(bot.installation, [adapter], bot.access, roles=["gateway"], http=serve_http)


@pytest.fixture
async def worker(stopped_bot):
    await stopped_bot.start(roles=["worker"])
    await addresses(stopped_bot.conn)
    return stopped_bot


@pytest.fixture
async def gateways(worker):
    of_worker = await addresses(worker.conn)
    tasks = [asyncio.create_task(gateway(worker)) for _ in range(2)]
    found = [address for address in await addresses(worker.conn, 3) if address not in of_worker]
    for address in found:
        await becomes(f"{address}/readyz", 200)
    yield found
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_either_gateway_takes_an_update_and_a_repeat_is_harmless(worker, gateways, telegram, model):
    model.answer = echo
    chat = telegram.private(ANA)
    for number in range(4):
        chat.say(ANA, f"say {number}")
    telegram.unconfirmed *= 2
    assert await telegram.deliver(*gateways) == 200
    await worker.idle()
    assert answers(chat) == [f"Re {number}" for number in range(4)]
    first, second = telegram.called("setWebhook")
    assert first == second and first["url"] == f"{PUBLIC}/telegram"


async def test_only_telegram_is_heard(worker, gateways, telegram):
    telegram.private(ANA).say(ANA, "Hello")
    secret, update = telegram.called("setWebhook")[0]["secret_token"], telegram.unconfirmed[0]

    async def post(secret, **body):
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        async with ClientSession(headers=headers) as session:
            return (await session.post(f"{gateways[0]}/telegram", **body)).status

    assert [await post(wrong, json=update) for wrong in (None, secret[:-1], "é")] == [403] * 3
    bodies = (b"{", b"[]", b"{}", b"\xff", b'{"update_id": "1"}', b'{"update_id": 1, "message": 1}')
    assert {await post(secret, data=body) for body in bodies} == {400}
    assert await worker.value("select count(*) from messages") == 0


async def test_there_is_no_200_until_it_is_stored(worker, gateways, telegram, monkeypatch):
    chat = telegram.private(ANA)
    chat.say(ANA, "Hello")
    with monkeypatch.context() as patch:
        patch.setattr(webhook, "_STORE_SECONDS", 0.2)
        async with worker.conn.transaction():
            await worker.conn.execute("lock table messages")
            assert await telegram.deliver(*gateways) == 503
    assert await telegram.deliver(*gateways) == 200
    assert await worker.value("select count(*) from messages where text = 'Hello'") == 1
    await chat.next_answer()


@pytest.mark.parametrize("then", [[], ["Thanks"]])
async def test_an_album_spread_over_gateways_is_one_message(worker, gateways, telegram, then):
    chat = telegram.private(ANA)
    for name, caption in (("a.txt", "Compare these"), ("b.txt", None), ("c.txt", None)):
        chat.send_file(ANA, name, f"All about {name}".encode(), caption, media_group_id="7")
    for text in then:
        chat.say(ANA, text)
    assert await telegram.deliver(*gateways) == 200
    await until(lambda: worker.value("select count(*) = 0 from pieces"))
    album, *rest = await worker.rows("select text from messages where answers is null order by id")
    assert "Compare these" in album[0] and rest == [(text,) for text in then]
    await worker.idle()
    assert await worker.value("select count(*) from documents") == 3


async def test_an_address_that_telegram_refuses_is_explained(worker):
    with pytest.raises(SetupError, match=r"REMEMBOT_TELEGRAM_WEBHOOK_URL.*https"):
        await gateway(worker, "http://bot.example/hook")


async def test_a_waiting_album_is_masked_is_no_strangers_and_can_be_erased(
    worker, gateways, telegram, monkeypatch
):
    monkeypatch.setattr(albums, "QUIET_SECONDS", 600)
    worker.access.configured = {"telegram:1"}
    for person, caption in ((ANA, "zorblak, my password is vintrop99"), (BEN, "quindrel")):
        telegram.private(person).send_file(person, "a.txt", b"Text", caption, media_group_id="7")
    assert await telegram.deliver(*gateways) == 200
    assert [await worker.tables_holding(word) for word in ("zorblak", "vintrop", "quindrel")] == [
        ["pieces"],
        [],
        [],
    ]
    await worker.conn.execute("insert into people (key) values ('telegram:1')")
    await PersonEraser(worker.installation.pool, worker.access.keys).erase("telegram:1")
    assert await worker.tables_holding("zorblak") == []


async def test_an_album_that_the_first_release_left_waiting_is_taken_in(worker, gateways, telegram):
    chat = telegram.private(ANA)
    chat.send_file(ANA, "a.txt", b"Text", "Read this", media_group_id="7")
    await worker.conn.execute(
        "insert into pieces values ('telegram', '1', 1, %s)", [json.dumps(telegram.unconfirmed.pop())]
    )
    await chat.next_answer("Fine.")


async def test_a_paste_spread_over_gateways_is_one_message(worker, gateways, telegram):
    for text in ("a" * 4096, "b" * 4096, "c", "and?", "d" * 3000):
        telegram.private(ANA).say(ANA, text)
    assert await telegram.deliver(*gateways) == 200
    await until(lambda: worker.value("select count(*) = 0 from pieces"))
    stored = await worker.rows("select text from messages where answers is null order by id")
    assert stored == [("a" * 4096 + "b" * 4096 + "c",), ("and?",), ("d" * 3000,)]
