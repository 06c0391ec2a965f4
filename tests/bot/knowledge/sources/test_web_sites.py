import gzip
import time
from itertools import pairwise

import pytest
from aiohttp import web

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.web import site as limits
from remembot.knowledge.sources.web.fetcher import Network
from remembot.knowledge.sources.web.site import Site
from remembot.knowledge.sources.web.urls import parse_url
from tests.standins.website import Names, Website, html, redirect, sitemap


@pytest.fixture
async def site():
    async with Website() as server:
        yield server


async def visit(url):
    """Each page's path, with "ok" or the reason for its refusal. Under "end", why the visit ended early."""
    found = {}
    async with Network(resolver=Names("docs.test")).open(public_only=False) as fetcher:
        try:
            async for at, page in Site(fetcher, parse_url(url), largest=1 << 20, pause_seconds=0).pages():
                found[at.path] = page.reason if isinstance(page, DocumentRefused) else "ok"
        except DocumentRefused as refusal:
            found["end"] = refusal.reason
    return found


async def test_a_crawl_stays_under_the_start_and_obeys_robots(site):
    async with Website() as other:
        links = [
            "a#top",
            "a",
            "index.html",
            "/blog/",
            other.url("/docs/"),
            "secret/x",
            "logo.png",
            "mailto:a@b.test",
        ]
        front = html("Front", *links, "dead", "away", "sneak", "文档")
        site.pages = {
            "/robots.txt": "\ufeffUser-agent: *\nDisallow: /*/secret/",
            "/docs": redirect("/docs/"),
            "/docs/": front,
            "/docs/index.html": front,
            "/docs/a": html("A", "deep/b", "./"),
            "/docs/deep/b": html("B"),
            "/docs/文档": html("C"),
            "/docs/away": redirect(other.url("/docs/")),
            "/docs/sneak": redirect("secret/x"),
        }
        assert await visit(site.url("/docs")) == {
            **dict.fromkeys(["/docs/", "/docs/a", "/docs/deep/b", "/docs/文档"], "ok"),
            "/docs/dead": "page_gone",
            "/docs/away": "redirect_off_site",
            "/docs/sneak": "redirect_off_site",
        }
        assert not other.requests
        assert not {"/blog/", "/docs/secret/x", "/docs/logo.png"} & set(site.visited)
        assert site.visited.count("/docs/a") == 1


async def test_a_start_that_redirects_keeps_its_folder(site):
    site.pages = {
        "/docs/": redirect(site.url("/docs/intro", host="docs.test")),
        "/docs/intro": html("Intro", "next"),
        "/docs/next": html("Next"),
    }
    assert await visit(site.url("/docs/")) == {"/docs/intro": "ok", "/docs/next": "ok"}


async def test_sitemaps_are_found_through_robots_indexes_and_gzip(site):
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url('/maps/all.xml')}",
        "/maps/all.xml": sitemap(site.url("/maps/1.xml.gz"), site.url("/maps/all.xml"), index=True),
        "/maps/1.xml.gz": gzip.compress(sitemap(site.url("/docs/unlinked"), site.url("/blog/")).encode()),
        "/docs/": html("Front"),
        "/docs/unlinked": html("Unlinked"),
        "/blog/": html("Blog"),
    }
    assert await visit(site.url("/docs/")) == {"/docs/": "ok", "/docs/unlinked": "ok"}
    assert await visit(site.url("/maps/all.xml")) == {"/docs/unlinked": "ok", "/blog/": "ok"}


@pytest.mark.parametrize("kind", ["front page only", "entities", "garbage", "cut gzip"])
async def test_a_useless_sitemap_leaves_it_to_the_crawl(site, kind):
    entities = (
        f'<!DOCTYPE urlset [<!ENTITY e "{site.url("/hidden")}">]><urlset><url><loc>&e;</loc></url></urlset>'
    )
    maps = {
        "front page only": sitemap(site.url()),
        "entities": entities,
        "garbage": "{",
        "cut gzip": b"\x1f\x8b\x08",
    }
    site.pages = {"/sitemap.xml": maps[kind], "/": html("Front", "a"), "/a": html("A"), "/hidden": html("H")}
    assert await visit(site.url()) == {"/": "ok", "/a": "ok"}


@pytest.mark.parametrize(
    ("robots", "reason"), [("User-agent: remembot\nDisallow: /", "robots_forbid"), (503, "page_failed")]
)
async def test_a_closed_site_is_left_alone(site, robots, reason):
    site.pages = {"/robots.txt": robots, "/": html("Front")}
    assert await visit(site.url()) == {"end": reason}
    assert site.visited == ["/robots.txt"]


async def test_crawl_delay_and_retry_after_are_obeyed(site):
    times = []

    async def page(request):
        times.append(time.monotonic())
        return web.Response(text=html(request.path, "a", "b"), content_type="text/html")

    async def busy_once(_request):
        site.pages["/b"] = html("B")
        return web.Response(status=429, headers={"Retry-After": "0"})

    site.pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.05", "/": page, "/a": page, "/b": busy_once}
    assert await visit(site.url()) == {"/": "ok", "/a": "ok", "/b": "ok"}
    assert all(later - earlier >= 0.045 for earlier, later in pairwise(times))


async def test_a_site_past_the_limit_is_cut_and_says_so(site, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PAGES", 3)
    site.pages = {f"/{n}.html": html(n, f"{n + 1}.html") for n in range(9)}
    assert await visit(site.url("/0.html")) == {
        **{f"/{n}.html": "ok" for n in range(3)},
        "end": "site_too_large",
    }


async def test_a_failing_server_is_not_hammered(site):
    site.pages = {"/": html("Front", *range(50))} | {f"/{n}": 500 for n in range(50)}
    found = await visit(site.url())
    assert found["end"] == "site_failing"
    assert list(found.values()).count("page_failed") == limits.MOST_FAILURES_IN_A_ROW
