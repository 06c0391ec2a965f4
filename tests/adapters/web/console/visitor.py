"""Someone at the console, with an HTTP client for a browser."""

from dataclasses import dataclass
from functools import cached_property

import aiohttp
import lxml.html

from remembot.service.operator.sign_in import issue_link
from tests.waiting import until

PAGES = ("/", "/?period=week", "/?period=month", "/knowledge", "/people", "/jobs")


async def address_of(bot):
    return (await until(lambda: bot.rows("select address from processes"), "the bot to report its port"))[0][
        0
    ]


@dataclass
class Page:
    status: int
    headers: dict
    source: str

    @cached_property
    def tree(self):
        return lxml.html.fromstring(self.source)

    @property
    def text(self):
        return " ".join(" ".join(self.tree.itertext()).split())


class Visitor:
    def __init__(self, bot):
        self.bot, self.csrf = bot, ""

    async def __aenter__(self):
        self.address = await address_of(self.bot)
        self.client = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))
        return self

    async def __aexit__(self, *_):
        await self.client.close()

    async def request(self, method, path, **options):
        async with self.client.request(method, f"{self.address}/console{path}", **options) as response:
            return Page(response.status, response.headers, await response.text())

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, **fields):
        return await self.request("POST", path, data={"csrf": self.csrf} | fields)

    async def sign_in(self):
        page = await self.post("/sign-in", token=await issue_link(self.bot.conn))
        (self.csrf,) = page.tree.xpath("//header//input[@name='csrf']/@value")

    async def upload(self, name, content, **fields):
        form = aiohttp.FormData({"csrf": self.csrf} | fields, quote_fields=False)
        form.add_field("file", content, filename=name)
        return await self.request("POST", "/knowledge/upload", data=form)
