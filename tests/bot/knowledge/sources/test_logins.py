"""Sites behind a token or password, and the login pages that they send in a page's place."""

import logging

import pytest
from aiohttp import web
from yarl import URL

from remembot.base.settings import Settings, read_settings
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.kinds import source_meant, without_secrets
from remembot.knowledge.sources.logins import read_login
from remembot.knowledge.sources.web.login_pages import is_login_page
from tests.standins.website import Website, html, redirect

FORM = "<!doctype html><h1>Anmelden</h1><form><input name=u><input TYPE=Password></form>"
PROSE = "<p>" + "The office opens at nine. " * 200


class Gated(Website):
    """Without `wanted` among a request's headers, it answers with `otherwise`."""

    wanted, otherwise = ("Authorization", "Bearer zorblak"), 401

    async def answer(self, request):
        if request.headers.get(self.wanted[0]) == self.wanted[1] or request.path == "/gate":
            return await super().answer(request)
        return (
            await self.otherwise(request) if callable(self.otherwise) else web.Response(status=self.otherwise)
        )


@pytest.mark.parametrize(
    ("variables", "headers"),
    [
        ("TOKEN=zorblak", {"Authorization": "Bearer zorblak"}),
        ("USER=ana PASSWORD='pä:ss'", {"Authorization": "Basic YW5hOnDDpDpzcw=="}),
        ("USER=ana TOKEN=t", {"Authorization": "Basic YW5hOnQ="}),
        ("HEADER=Cookie TOKEN=session=1", {"Cookie": "session=1"}),
    ],
)
def test_a_login_is_read_from_the_env_file(variables, headers, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    lines = [f"REMEMBOT_LOGIN_WIKI_{each}\n" for each in variables.split()]
    (tmp_path / ".env").write_text("".join(lines), "utf-8")
    assert read_login("wiki").headers == headers
    read_settings(Settings)
    assert "not a setting" not in caplog.text
    with pytest.raises(DocumentRefused, match="login_missing"):
        read_login("other")


async def test_a_token_goes_to_its_own_server_and_is_kept_nowhere(operator, bot, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "remembot")
    async with Gated() as site, Website() as other:
        site.pages = {
            "/docs/": html("Front.", "a"),
            "/docs/a": html("Inner."),
            "/out": redirect(other.url("/x")),
        }
        other.pages["/x"] = html("Outside.")
        assert await operator.add(site.url("/docs/"), "site") == {"docs": "page_closed"}
        assert await operator.add(site.url("/docs/"), "site", login="wiki") == {"docs": "login_missing"}
        assert await operator.sources() == []

        monkeypatch.setenv("REMEMBOT_LOGIN_WIKI_TOKEN", "zorblak")
        assert await operator.add(site.url("/docs/"), "site", login="wiki") == {"docs": "added", "a": "added"}
        assert await operator.add(site.url("/out"), login="wiki") == {"out": "added"}
        assert await operator.add(site.url("/docs/"), "site", login="typo") == {"docs": "login_missing"}
        site.pages["/docs/a"] = html("Edited.")
        assert await operator.sync() == {"a": "replaced"}
        assert other.requests and not any("Authorization" in each.headers for each in other.requests)

        site.wanted, site.otherwise = ("Authorization", "Bearer renewed"), 404
        assert await operator.sync() == {"docs": "page_gone", "out": "page_gone"}
    assert len(await operator.names()) == 3
    assert await bot.tables_holding("zorblak") == [] and "zorblak" not in caplog.text


async def test_a_crawl_with_a_sessions_cookie_does_not_log_itself_out(operator, monkeypatch):
    monkeypatch.setenv("REMEMBOT_LOGIN_WIKI_HEADER", "Cookie")
    monkeypatch.setenv("REMEMBOT_LOGIN_WIKI_TOKEN", "session=1")
    async with Gated() as site:
        site.wanted = ("Cookie", "session=1")
        site.pages = {"/": html("Front.", "users/sign_out", "?do=logout", "a"), "/a": html("Inner.")}
        assert (await operator.add(site.url(), "site", login="wiki"))["a"] == "added"
        assert not any("out" in request.path_qs for request in site.requests)


async def test_a_login_page_replaces_and_removes_nothing(operator):
    async with Website() as site, Website() as provider:
        closed = {
            "form": redirect("/gate"),
            "in-place": FORM,
            "sso": redirect(provider.url("/authorize?client_id=1")),
            "script": redirect("/docs/account?back=/docs/script"),
            "broken": redirect("/login"),
        }
        site.pages = {
            "/docs/": html("Front.", *closed, "away"),
            "/faq": html("Good."),
            "/docs/away": html("Good"),
        }
        site.pages |= {f"/docs/{name}": html(f"Good {name}.") for name in closed}
        await operator.add(site.url("/docs/"), "site")
        await operator.add(site.url("/faq"))
        before = await operator.text()

        site.pages |= {f"/docs/{name}": page for name, page in closed.items()}
        site.pages |= {"/gate": FORM, "/faq": redirect("/gate"), "/docs/account": html("Loading…")}
        site.pages["/docs/away"] = redirect("/maintenance")
        site.pages["/maintenance"] = html("Back soon.")
        failures = dict.fromkeys([*closed, "faq"], "page_needs_login") | {"away": "redirect_off_site"}
        assert await operator.sync() == failures
    assert await operator.text() == before
    assert "login page" in (await operator.library.sources())[-1].error


@pytest.mark.parametrize(
    ("page", "final", "verdict"),
    [
        (FORM, "/doors", True),
        ("<p>Enter your e-mail.<input autocomplete=username>", "/u/identifier", True),
        ("<div id=app></div>", "/users/sign_in", True),
        ("<meta http-equiv=Refresh content='0; url=/login'><p>Redirecting", "/doors", True),
        ("<header><input type=password></header><p>The code is 4817.", "/doors", False),
        ("<p>Write <code>&lt;input type=password&gt;</code>.", "/doors", False),
        (FORM + PROSE, "/en/doors", False),
        (PROSE, "/guides/sso", False),
        ("<p>The code is 4817.", "/blogin/doors", False),
    ],
)
def test_a_login_page_is_told_from_a_page_that_has_to_do_with_logins(page, final, verdict, tmp_path):
    (path := tmp_path / "page").write_text(page)
    assert is_login_page(path, URL("https://a.test/doors"), URL(f"https://a.test{final}")) is verdict


@pytest.mark.parametrize(
    ("target", "query", "reason"),
    [
        ("https://ana:zorblak1@a.test/", None, "url_has_login"),
        ("https://a.test/?private_token=zorblak1234567", None, "url_has_token"),
        ("postgresql://ana:zorblak1@db/team", None, "query_missing"),
        ("postgresql://ana:p@zorblak1@db/team", "select 1", "database_url_invalid"),
        ("postgresql:/ana:zorblak1@db/team", "select 1", "database_url_invalid"),
        ("oracle://ana:zorblak1@db/team", "select 1", "database_unsupported"),
    ],
)
def test_a_secret_in_an_address_that_is_refused_is_not_repeated(target, query, reason):
    with pytest.raises(DocumentRefused, match=reason):
        source_meant(target, query=query)
    assert "zorblak" not in without_secrets(target)
