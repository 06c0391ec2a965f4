import logging
import traceback

import pytest
from aiohttp import web
from pydantic import SecretStr

from remembot.base.errors import SetupError
from remembot_adapters.telegram.adapter import connect
from tests.standins.server import Server
from tests.standins.telegram import TOKEN, user
from tests.waiting import until

SECRET = TOKEN.partition(":")[2]


class NotTelegram(Server):
    def __init__(self, status):
        self.status = status

    def routes(self):
        return [web.post("/{path:.*}", self.echo)]

    async def echo(self, request):
        return web.Response(status=self.status, text=f"<html>Nothing at {request.path}</html>")


async def complaint(settings, **changes):
    with pytest.raises(SetupError) as caught:
        async with connect(settings.model_copy(update=changes)):
            pass
    assert "\n" not in str(caught.value)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize("token", [f"1:{SECRET}", SECRET, f"{TOKEN}/x y", ""])
async def test_a_wrong_token_names_its_setting(settings, token):
    assert "TELEGRAM_BOT_TOKEN" in await complaint(settings, telegram_token=SecretStr(token))


@pytest.mark.parametrize("status", [200, 403, 404, 502])
async def test_another_server_is_not_blamed_on_the_token(settings, status, caplog):
    async with NotTelegram(status) as server:
        url = f"http://{server.address}"
        assert "REMEMBOT_TELEGRAM_API_URL" in await complaint(settings, telegram_api_url=url)
    assert SECRET not in caplog.text


async def test_an_unreachable_address_names_its_setting(settings):
    async with NotTelegram(200) as stopped:
        pass
    assert "Cannot reach" in await complaint(settings, telegram_api_url=f"http://{stopped.address}")


async def test_proxy_variables_are_honoured(telegram, settings, monkeypatch):
    monkeypatch.setenv("http_proxy", telegram.url)
    async with NotTelegram(404) as direct:
        url = f"http://{direct.address}"
        assert "HTTP 404" in await complaint(settings, telegram_api_url=url)
        monkeypatch.setenv("no_proxy", "")
        async with connect(settings.model_copy(update={"telegram_api_url": url})) as adapter:
            assert adapter.lane == "telegram"


async def test_a_revoked_token_ends_listening(telegram, adapter, intake):
    telegram.token = "another"
    with pytest.raises(SetupError, match="TELEGRAM_BOT_TOKEN"):
        await adapter.listen(intake)


async def test_debug_logs_hold_neither_token_nor_text(telegram, settings, intake, listening, caplog):
    caplog.set_level(logging.DEBUG)
    async with connect(settings):
        pass
    ana = user(1, "Ana")
    intake.notice = "confidential answer"
    telegram.refuse(502, f"Bad Gateway for /bot{TOKEN}", methods=["getUpdates"])
    telegram.private(ana).say(ana, "confidential question")
    async with listening():
        await until(lambda: telegram.private(ana).texts)
    assert "Bad Gateway" in caplog.text
    assert SECRET not in caplog.text
    assert "confidential" not in caplog.text
