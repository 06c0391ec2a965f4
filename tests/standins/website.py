"""A website whose pages a test sets, and a resolver that knows only the names it is given."""

import hashlib
import socket

from aiohttp import web
from aiohttp.abc import AbstractResolver

from tests.standins.server import Server


def html(text, *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<!doctype html><html><body><main><p>{text}</p></main><nav>{anchors}</nav></body></html>"


def sitemap(*urls, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


def redirect(target):
    async def answer(_request):
        return web.Response(status=302, headers={"Location": target})

    return answer


class Website(Server):
    """`pages` maps a path to its text or bytes, to a status, or to a handler. `down` is a status for all."""

    def __init__(self):
        self.pages, self.requests, self.down = {}, [], None

    def routes(self):
        return [web.get("/{path:.*}", self.answer)]

    def url(self, path="/", host="127.0.0.1"):
        return f"http://{host}:{self.address.partition(':')[2]}{path}"

    @property
    def visited(self):
        return [request.path for request in self.requests]

    async def answer(self, request):
        self.requests.append(request)
        page = self.down or self.pages.get(request.path, 404)
        if isinstance(page, int):
            return web.Response(status=page)
        if callable(page):
            return await page(request)
        body = page if isinstance(page, bytes) else page.encode()
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304)
        kind = "text/html" if body.startswith(b"<!doctype html") else "application/octet-stream"
        return web.Response(body=body, content_type=kind, headers={"ETag": etag})


class Names(AbstractResolver):
    """Each known name is this machine's loopback address."""

    def __init__(self, *known):
        self.known = known

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in self.known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        return [
            {
                "hostname": host,
                "host": "127.0.0.1",
                "port": port,
                "family": socket.AF_INET,
                "proto": 0,
                "flags": 0,
            }
        ]

    async def close(self):
        pass
