"""All that the operator lets the bot reach, and who may use which."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from remembot.base.condition import Dependency
from remembot.base.keys import EVERYONE
from remembot.base.settings import Settings
from remembot.db.pool import Pool
from remembot.knowledge.sources.ingester import Ingester
from remembot.outside import web_search
from remembot.outside.calls import OutsideTool
from remembot.outside.pages import PageReader
from remembot.outside.web_search import WebSearch
from remembot.people.access import Access
from remembot.people.asker import Asker

if TYPE_CHECKING:
    from remembot.outside.mcp.server import McpServer

# For so long after the bot's own start, a turn waits for servers that are still starting.
WARM_UP_SECONDS: float = 15


def mcp_servers(settings: Settings) -> list["McpServer"]:
    if not settings.mcp_config:
        return []
    from remembot.outside.mcp.config import read_config
    from remembot.outside.mcp.server import McpServer

    return [McpServer(entry) for entry in read_config(settings.mcp_config, settings.key_grammar)]


class Outside:
    def __init__(
        self,
        settings: Settings,
        pool: Pool,
        access: Access,
        ingester: Ingester,
        servers: Sequence["McpServer"],
    ) -> None:
        self._pool = pool
        self._access = access
        self._warm_at = time.monotonic() + WARM_UP_SECONDS
        self.pages = PageReader(ingester) if settings.read_links else None
        self.search = WebSearch(settings.search_url, ingester.network) if settings.search_url else None
        self.servers = servers

    async def tools_for(self, asker: Asker) -> list[OutsideTool]:
        servers = await self._open_to(asker)
        for server in servers:
            if not server.tried.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(server.tried.wait(), self._warm_at - time.monotonic())
        own = [each.tool for each in (self.pages, self.search) if each]
        return own + [tool for server in servers for tool in server.tools]

    async def _open_to(self, asker: Asker) -> Sequence["McpServer"]:
        keys = (EVERYONE, asker.person_key, asker.chat_key, asker.parent, asker.server)
        servers = [server for server in self.servers if not server.entry.allow.isdisjoint(keys)]
        if len(servers) < len(self.servers) and not asker.anonymous:
            async with self._pool.connection() as conn:
                if await self._access.is_owner(conn, asker.person_key):
                    return self.servers
        return servers

    def report(self) -> list[Dependency]:
        return [each.report() for each in (self.search, *self.servers) if each]

    async def probe(self, names: Collection[str]) -> None:
        """A server watches itself."""
        if self.search and web_search.NAME in names:
            await self.search.probe()
