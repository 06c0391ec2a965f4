"""Searching the web through the operator's SearXNG."""

import asyncio
import re
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from yarl import URL

from remembot.base.condition import Condition, Dependency
from remembot.base.text import clean, shorten
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.web.fetcher import BadStatus, Network
from remembot.knowledge.sources.web.urls import page_name, parse_url
from remembot.outside import calls
from remembot.outside.calls import Excerpt, Json, Occasion, Outcome, OutsideTool, one_text

SEARCH_WEB = "search_web"
NAME = "web search"
MOST_RESULTS = 8
_LONGEST_QUERY = 400
_LONGEST_SNIPPET = 400
_LARGEST_ANSWER = 5 << 20
# To SearXNG these choose an engine or a language, or ask for a redirect.
_OPERATORS = re.compile(r"(?<!\S)[!:<]+")

_NOT_SEARXNG = "its answer is not SearXNG's; set REMEMBOT_SEARCH_URL to the address of its front page"
_STATUSES = {
    401: "it wants a login (HTTP 401); write REMEMBOT_SEARCH_URL as https://user:password@host",
    403: "SearXNG refuses to answer in JSON (HTTP 403), as it does by default; "
    "add json to search.formats in its settings.yml, and restart it",
    404: _NOT_SEARXNG,
    429: "SearXNG's limiter turns the bot away (HTTP 429); set server.limiter to false in its settings.yml",
}


class SearchFailed(Exception):
    """Its message gives the operator the cause, a semicolon and the fix."""


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    publishedDate: str | None = None


class _Answer(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[object] = []


class WebSearch:
    def __init__(self, url: str, network: Network) -> None:
        self._url = URL(url.removesuffix("/search")) / "search"
        self._network = network
        self._condition = Condition()
        self.host = self._url.host or ""
        self.tool = OutsideTool(
            SEARCH_WEB,
            SEARCH_WEB,
            "Search the web, for news and other public facts that you do not know. Never for facts about this person.",
            one_text("query", "What to look for, if possible copied from their last message"),
            only_reads=True,
            run=self._call,
        )

    def report(self) -> Dependency:
        return self._condition.report(NAME, self.host)

    async def probe(self) -> None:
        await self._condition.probe(lambda: self.search("weather"), SearchFailed)

    async def search(self, query: str) -> list[Excerpt]:
        with self._condition.watching(SearchFailed):
            answer = await self._ask(_OPERATORS.sub("", query)[:_LONGEST_QUERY])
            if answer.unresponsive_engines and not answer.results:
                raise SearchFailed("SearXNG's engines gave no answer; its /stats page says why")
        found: dict[str, Excerpt] = {}
        for result in answer.results:
            with suppress(DocumentRefused):
                url, title = parse_url(result.url or ""), shorten(clean(result.title or ""), 150)
                text = f"{(result.publishedDate or '')[:10]} {result.content or title}".strip()
                snippet = shorten(clean(text), _LONGEST_SNIPPET)
                excerpt = Excerpt(len(found), 0, page_name(url), str(url), title, title, None, None, snippet)
                found.setdefault(str(url), excerpt)
        return list(found.values())[:MOST_RESULTS]

    async def _call(self, arguments: Json, occasion: Occasion) -> Outcome:
        query = str(arguments["query"])
        try:
            return Outcome(SEARCH_WEB, await self.search(query) if _OPERATORS.sub("", query).strip() else [])
        except SearchFailed:
            problem = occasion.say("outside.no_search")
            return Outcome(SEARCH_WEB, problem=problem, remark=f"_{problem}_")

    async def _ask(self, query: str) -> _Answer:
        url = self._url.update_query(q=query, format="json")
        try:
            async with (
                asyncio.timeout(calls.UNASKED_SECONDS),
                self._network.open(public_only=False) as fetcher,
                fetcher.get(url, _LARGEST_ANSWER, may_follow=lambda to: to.host == url.host) as page,
            ):
                return _Answer.model_validate_json(page.path.read_bytes())
        except BadStatus as refusal:
            usual = f"SearXNG answered with HTTP {refusal.status}; see its log"
            raise SearchFailed(_STATUSES.get(refusal.status, usual)) from None
        except TimeoutError:
            raise SearchFailed(f"{self.host} did not answer in time; see its log") from None
        except ValidationError:
            raise SearchFailed(_NOT_SEARXNG) from None
        except DocumentRefused as refusal:
            unreached = f"{self.host} cannot be reached; check REMEMBOT_SEARCH_URL, and that SearXNG runs"
            raise SearchFailed(unreached if refusal.reason.startswith("host_") else _NOT_SEARXNG) from None
