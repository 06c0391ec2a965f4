"""Reads a page or file on the public web for one turn, and keeps nothing of it."""

import asyncio
import re
from contextlib import aclosing
from dataclasses import replace

from yarl import URL

from remembot.base.masking import SECRET
from remembot.base.text import inline
from remembot.knowledge.chunks import Chunk, DocumentRefused, Unread
from remembot.knowledge.documents import Home
from remembot.knowledge.sources.ingester import Ingester
from remembot.knowledge.sources.web.urls import page_name, parse_url
from remembot.outside import calls
from remembot.outside.calls import Excerpt, Json, Occasion, Outcome, OutsideTool, best_first, one_text
from remembot.outside.links import (
    MOST_LINKS,
    addresses_in,
    is_certain,
    links_to_read,
    with_scheme,
    without_addresses,
)

READ_PAGE = "read_page"
LARGEST_PAGE = 20 << 20
MOST_CHARACTERS = 1_000_000
# A picture on a web page is nothing to remark on.
_USUAL = ("unread.pictures", "unread.pictures_on_pages")


class PageReader:
    def __init__(self, ingester: Ingester) -> None:
        self._ingester = ingester
        self.tool = OutsideTool(
            READ_PAGE,
            READ_PAGE,
            "Read a web page whose address came up earlier, when you need its text.",
            one_text("address", "Its address, exactly as it was written"),
            only_reads=False,  # an address can carry anything to anyone
            run=self._call,
        )

    async def read_links(self, occasion: Occasion) -> list[Outcome]:
        """Those that the question holds."""
        if not (addresses := addresses_in(occasion.question)):
            return []
        chosen = links_to_read(occasion.question)
        read = await asyncio.gather(*(self._read(address, occasion) for address in chosen))
        outcomes = [
            outcome
            for address, outcome in zip(chosen, read, strict=True)
            if outcome.excerpts or is_certain(address)
        ]
        if left := [address for address in addresses[:100] if is_certain(address) and address not in chosen]:
            problem = occasion.say("outside.too_many_links", limit=MOST_LINKS)
            outcomes.append(_unread(occasion, ", ".join(map(_name, left)), problem))
        return outcomes

    async def _call(self, arguments: Json, occasion: Occasion) -> Outcome:
        return await self._read(str(arguments["address"]).strip(), occasion)

    async def _read(self, address: str, occasion: Occasion) -> Outcome:
        try:
            if SECRET in address:
                return _unread(occasion, _name(address), occasion.say("outside.masked"))
            url = parse_url(with_scheme(address))
            chunks, unread, whole = await self._chunks(url, occasion)
        except DocumentRefused as refusal:
            return _unread(occasion, _name(address), refusal.explain(occasion.say))
        name, say = page_name(url), occasion.say
        parts = [
            Excerpt(0, 0, name, str(url), c.title, c.section, c.page, c.row, c.text, c.anchor) for c in chunks
        ]
        outcome = Outcome(name, await best_first(parts, without_addresses(occasion.question)), whole=whole)
        if missing := " ".join(part.explain(say) for part in unread if part.reason not in _USUAL):
            return replace(outcome, remark=say("files.partly_read", name=inline(name), parts=inline(missing)))
        return outcome

    async def _chunks(self, url: URL, occasion: Occasion) -> tuple[list[Chunk], list[Unread], bool]:
        """Also whether that is all of it."""
        chunks, unread, room = list[Chunk](), list[Unread](), MOST_CHARACTERS
        reading = self._ingester.glance(
            Home(occasion.asker.chat_id, occasion.asker.person_id), url, LARGEST_PAGE
        )
        try:
            async with asyncio.timeout(calls.UNASKED_SECONDS), aclosing(reading):
                async for part in reading:
                    if isinstance(part, Unread):
                        unread.append(part)
                        continue
                    chunks.append(part)
                    if (room := room - len(part.text)) < 0:
                        return chunks, unread, False
        except TimeoutError:
            if not chunks:
                raise DocumentRefused("too_slow_for_a_question") from None
            return chunks, unread, False
        if not chunks:
            raise DocumentRefused("no_passages")
        return chunks, unread, True


def _name(address: str) -> str:
    return re.sub(r"^\w+://([^/]*@)?", "", address).removesuffix("/")  # never repeat a password


def _unread(occasion: Occasion, name: str, problem: str) -> Outcome:
    remark = occasion.say("files.unread", name=inline(name, 120), reason=inline(problem, 500))
    return Outcome(name, problem=problem, remark=remark)
