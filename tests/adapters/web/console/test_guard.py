"""Who gets in."""

import asyncio
import logging
from http.cookies import SimpleCookie

import pytest

from remembot.base.errors import SetupError
from remembot.service.operator.sign_in import issue_link
from remembot_adapters.web import site
from remembot_adapters.web.console.address import public_origin
from remembot_adapters.web.console.guard import COOKIE
from tests.adapters.web.console.visitor import PAGES, Visitor

OPEN_TO_ALL = {
    "/sign-in",
    "/static/console.css",
    "/static/clicks.js",
    "/static/upload.js",
    "/static/icon.svg",
}


@pytest.fixture
async def routes(stopped_bot, monkeypatch):
    """Starts the bot, and gives each method and path in the router that it serves."""
    sites, serve = [], site.open_server
    monkeypatch.setattr(site, "open_server", lambda app, *where: sites.append(app) or serve(app, *where))
    await stopped_bot.start()
    async with Visitor(stopped_bot):
        paths = [(route.method, route.resource.canonical) for route in sites[0].router.routes()]
    return [(method, path.removeprefix("/console")) for method, path in paths if path.startswith("/console")]


async def test_every_route_checks_the_session_the_host_and_csrf(routes, stopped_bot):
    assert ("POST", "/people/erase/confirm") in routes
    async with Visitor(stopped_bot) as stranger, Visitor(stopped_bot) as one, Visitor(stopped_bot) as other:
        await one.sign_in()
        await other.sign_in()
        for method, path in routes:
            assert (await one.request(method, path, headers={"Host": "rebound.test"})).status == 421, path
            for headers in ({}, {"Cookie": f"{COOKIE}=guess"}):
                page = await stranger.request(method, path, headers=headers)
                assert page.status == (200 if path in OPEN_TO_ALL and method != "POST" else 401), path
                assert page.headers["Content-Security-Policy"].startswith("default-src 'none';")
                assert "unsafe" not in page.headers["Content-Security-Policy"]
                assert page.headers["Cache-Control"] == "no-store"
            if method == "POST" and path not in OPEN_TO_ALL:
                for csrf in ("", other.csrf, "é"):
                    assert (await one.post(path, csrf=csrf)).status == 403, path
                for headers in ({"Origin": "http://elsewhere.test"}, {"Sec-Fetch-Site": "same-site"}):
                    page = await one.request(method, path, data={"csrf": one.csrf}, headers=headers)
                    assert page.status == 403, path
        assert (await one.upload("a.txt", b"Forged.", csrf=other.csrf)).status == 403
        assert await stopped_bot.value("select count(*) from documents") == 0

        for host in ("localhost:9000", "[::1]:9000"):
            assert (await stranger.get("/sign-in", headers={"Host": host})).status == 200
        for host in ("localhost.rebound.test", "127.0.0.1.rebound.test", "localhost:x", "[", ""):
            assert (await stranger.get("/sign-in", headers={"Host": host})).status in (400, 421), host
        for path in PAGES:
            tree = (await one.get(path)).tree
            assert not tree.xpath(
                "//style | //@style | //script[not(@src)] | //@*[starts-with(name(), 'on')]"
            )
            assert all(
                link.startswith(("/console/", "#")) for link in tree.xpath("//@src | //@href | //@action")
            )
        assert "no such page" in (await one.get("/nowhere")).text


async def test_a_link_survives_previews_works_once_and_expires(bot, stranger, caplog):
    caplog.set_level(logging.DEBUG)
    token, late = await issue_link(bot.conn), await issue_link(bot.conn)
    for method in ("GET", "HEAD", "GET"):
        page = await stranger.request(method, f"/sign-in?token={token}")
        assert page.status == 200 and "Set-Cookie" not in page.headers
        assert page.headers["Referrer-Policy"] == "no-referrer"
    assert await bot.tables_holding(token) == []

    tries = [
        stranger.request("POST", "/sign-in", data={"token": token}, allow_redirects=False) for _ in range(3)
    ]
    won, *lost = sorted(await asyncio.gather(*tries), key=lambda page: page.status)
    assert [page.status for page in (won, *lost)] == [303, 401, 401]
    cookie = SimpleCookie(won.headers["Set-Cookie"])[COOKIE]
    assert (cookie["httponly"], cookie["samesite"], cookie["path"], cookie["secure"]) == (
        True,
        "Strict",
        "/console",
        "",
    )
    assert await bot.tables_holding(cookie.value) == []
    assert token not in caplog.text and cookie.value not in caplog.text
    assert "expired or been used" in (await stranger.get(f"/sign-in?token={token}")).text

    await bot.conn.execute("update console_links set expires_at = expires_at - interval '10 minutes'")
    assert (await stranger.post("/sign-in", token=late)).status == 401
    assert (await stranger.get("/")).status == 200
    await bot.conn.execute("update console_sessions set expires_at = expires_at - interval '12 hours'")
    assert (await stranger.get("/")).status == 401


async def test_the_command_links_to_the_running_bot_and_a_session_outlives_it(stopped_bot, shell):
    bot, result = stopped_bot, await shell.run("console")
    assert (result.status, result.out) == (1, "") and "The bot is not running" in result.err

    await bot.start()
    async with Visitor(bot) as visitor:
        link, _, token = (await shell.run("console")).out.strip().partition("?token=")
        assert link == f"{visitor.address}/console/sign-in"
        page = await visitor.post("/sign-in", token=token)
        csrf, (cookie,) = page.tree.xpath("//input[@name='csrf']/@value")[0], visitor.client.cookie_jar

    await bot.restart(console_url="https://bot.example.org")
    headers = {
        "Host": "bot.example.org",
        "Cookie": f"{COOKIE}={cookie.value}",
        "Origin": "https://bot.example.org",
    }
    async with Visitor(bot) as visitor:
        assert (await visitor.get("/", headers=headers)).status == 200
        await visitor.request("POST", "/sign-out", data={"csrf": csrf}, headers=headers)
        assert (await visitor.get("/", headers=headers)).status == 401

        result = await shell.run("console", REMEMBOT_CONSOLE_URL="https://bot.example.org/console/")
        link, _, token = result.out.strip().partition("?token=")
        assert link == "https://bot.example.org/console/sign-in"
        page = await visitor.request("POST", "/sign-in", data={"token": token}, allow_redirects=False)
        assert SimpleCookie(page.headers["Set-Cookie"])[COOKIE]["secure"]
    assert (await shell.run("console", "--sign-out")).status == 0
    assert await bot.value("select count(*) from console_sessions") == 0


def test_a_public_url_with_a_path_of_its_own_is_refused():
    with pytest.raises(SetupError, match="REMEMBOT_CONSOLE_URL has a path"):
        public_origin("https://example.org/bot")
