"""Fetching one URL. Every connection, allowed or not, is aimed at a loopback server of the test's own."""

import asyncio
import gzip

import pytest
from aiohttp import web

from remembot.base.wording import Words
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.web.addresses import is_public
from remembot.knowledge.sources.web.fetcher import Network, NotModified
from remembot.knowledge.sources.web.urls import Scope, page_name, parse_url
from tests.standins.website import Names, Website, redirect

MB = 1 << 20


@pytest.fixture
async def site():
    async with Website() as server:
        server.pages["/"] = "hello"
        yield server


async def fetch(url, public_only=False, etag="", **network):
    network = Network(resolver=Names("docs.test", "wiki.test"), **network)
    async with (
        network.open(public_only=public_only) as fetcher,
        fetcher.get(parse_url(url), MB, etag=etag) as page,
    ):
        return page, page.path.read_bytes()


async def refusal(url, **arguments):
    with pytest.raises(DocumentRefused) as raised:
        await fetch(url, **arguments)
    assert raised.value.explain(Words("en"))
    return raised.value


@pytest.mark.parametrize(
    "address",
    [
        "0.0.0.0",
        "10.1.2.3",
        "100.64.0.1",
        "127.0.0.1",
        "169.254.169.254",
        "172.16.0.1",
        "192.168.1.1",
        "192.0.0.192",
        "198.18.0.1",
        "168.63.129.16",
        "224.0.0.1",
        "240.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fe80::1",
        "fec0::1",
        "fd00:ec2::254",
        "ff0e::1",
        "2001:db8::1",
        "::ffff:10.0.0.1",
        "::ffff:7f00:1",
        "::10.0.0.1",
        "::ffff:0:10.0.0.1",
        "64:ff9b::a00:1",
        "64:ff9b:1::1",
        "2002:a00:1::",
        "2001:0:4136:e378:8000:63bf:f5ff:fffe",
        "2606:4700::5efe:10.0.0.1",
        "2606:4700::1%eth0",
        "2130706433",
        "0x7f000001",
        "0177.0.0.1",
        "127.1",
        "010.8.8.8",
        "localhost",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_public_addresses(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "url",
    [
        "ftp://a.test/",
        "file:///a.txt",
        "a.test/page",
        "http://",
        "http://a.test:99999/",
        "http://[::1",
        "",
        "http://a b/",
    ],
)
def test_only_web_addresses_are_taken(url):
    with pytest.raises(DocumentRefused, match="url_invalid"):
        parse_url(url)


def test_a_login_in_the_address_is_refused():
    with pytest.raises(DocumentRefused, match="url_has_login"):
        parse_url("https://ana:secret@a.test/")


def test_one_spelling_and_a_readable_name():
    assert str(parse_url(" HTTP://A.test:80#top ")) == "http://a.test/"
    assert str(parse_url("https://a.test/x/../%E6%96%87.html?v=1#b")) == "https://a.test/%E6%96%87.html?v=1"
    assert page_name(parse_url("https://a.test/%E6%96%87.html")) == "a.test/文.html"


@pytest.mark.parametrize("start", ["/v1.2", "/v1.2/", "/v1.2/index.html"])
def test_a_start_page_stands_for_its_folder(start):
    scope = Scope.under(parse_url(f"https://a.test{start}"))
    assert parse_url("http://a.test/v1.2/a/b") in scope
    for outside in ["a.test/v1.23/", "a.test/", "b.test/v1.2/", "a.test:8/v1.2/", "a.test/v1.2/..%2Fx"]:
        assert parse_url(f"https://{outside}") not in scope


async def test_a_page_is_saved_until_the_block_ends_and_not_sent_twice(site):
    site.pages["/old"] = redirect("/")
    page, body = await fetch(site.url("/old"))
    assert (body, page.size, str(page.url)) == (b"hello", 5, site.url())
    assert not page.path.exists()
    with pytest.raises(NotModified):
        await fetch(site.url("/old"), etag=page.etag)


@pytest.mark.parametrize("host", ["127.0.0.1", "wiki.test", "[::ffff:127.0.0.1]", "127.1", "2130706433"])
async def test_an_internal_address_is_not_contacted(site, host):
    assert (await refusal(site.url(host=host), public_only=True)).reason in ("host_not_public", "url_invalid")
    assert not site.requests


async def test_an_internal_name_cannot_be_told_from_an_unknown_one(site):
    internal = await refusal(site.url(host="wiki.test"), public_only=True)
    unknown = await refusal(site.url(host="nowhere.test"), public_only=True)
    assert (internal.reason, internal.values) == (unknown.reason, unknown.values) == ("host_not_public", {})
    assert (await fetch(site.url(host="wiki.test")))[1] == b"hello"


@pytest.mark.parametrize("host", ["127.0.0.1", "wiki.test", "docs.test"])
async def test_the_address_is_checked_again_after_a_redirect(site, host):
    async with Website() as internal:
        site.pages["/"] = redirect(internal.url(host=host))
        verdicts = iter([True, False])
        refused = await refusal(
            site.url(host="docs.test"), public_only=True, is_public=lambda _: next(verdicts)
        )
        assert refused.reason == "host_not_public"
        assert site.visited == ["/"] and not internal.requests


async def test_only_the_operator_gets_the_proxy_and_the_logins(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine docs.test login ana password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("no_proxy", "")
    async with Website() as proxy:
        proxy.pages["/"] = "by proxy"
        monkeypatch.setenv("http_proxy", proxy.url())
        url = site.url(host="docs.test")
        assert (await fetch(url, public_only=True, is_public=lambda _: True))[1] == b"hello"
        assert "Authorization" not in site.requests[0].headers and not proxy.requests
        assert (await fetch(url))[1] == b"by proxy"
        assert "Authorization" in proxy.requests[0].headers


async def packed(_request):
    return web.Response(body=gzip.compress(bytes(20 * MB), 1), headers={"Content-Encoding": "gzip"})


async def cut_short(request):
    response = web.StreamResponse(headers={"Content-Length": "100"})
    await response.prepare(request)
    await response.write(b"half")
    request.transport.close()
    return response


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (404, "page_gone"),
        (403, "page_closed"),
        (500, "page_failed"),
        (304, "page_failed"),
        (redirect("/"), "redirect_loop"),
        (redirect("file:///notes.txt"), "redirect_invalid"),
        (redirect("http://ana:secret@docs.test/"), "redirect_invalid"),
        pytest.param(bytes(MB + 1), "page_too_large", id="large"),
        (packed, "page_too_large"),
        (cut_short, "page_broken"),
    ],
)
async def test_a_failure_names_its_cause(site, page, reason):
    site.pages["/"] = page
    assert (await refusal(site.url())).reason == reason


async def test_a_server_that_trickles_runs_out_of_time(site):
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b".")
            await asyncio.sleep(0.01)

    site.pages["/"] = trickle
    assert (await refusal(site.url(), page_seconds=0.1)).reason == "page_slow"


async def test_https_to_a_plain_server_is_refused(site):
    assert (await refusal(site.url().replace("http:", "https:"))).reason == "host_insecure"
