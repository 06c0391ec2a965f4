import json
from dataclasses import replace

import pytest

from remembot.outside import calls, reach
from tests.harness import ANA
from tests.standins.mcp_server import McpServer
from tests.standins.searxng import SearXNG
from tests.standins.website import Names, Website


@pytest.fixture
async def site():
    async with Website() as server:
        server.at = lambda path: server.url(path, "pages.test")
        yield server


@pytest.fixture
async def searxng():
    async with SearXNG() as server:
        yield server


@pytest.fixture
async def notes():
    async with McpServer() as server:
        yield server


@pytest.fixture
def mcp_file(tmp_path):
    def write(**servers):
        (path := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return path

    return write


@pytest.fixture
def start(stopped_bot, searxng, mcp_file, monkeypatch):
    """Starts a bot for which the web is `pages.test`, on loopback, and no other name."""
    # So that a busy machine trips none of them.
    monkeypatch.setattr(calls, "UNASKED_SECONDS", 100)
    monkeypatch.setattr(reach, "WARM_UP_SECONDS", 100)

    async def start(*, public=True, mcp=None, **settings):
        if mcp:
            settings = {"mcp_config": mcp_file(**mcp), "owners": f"telegram:{ANA['id']}"} | settings
        await stopped_bot.start(**{"read_links": True, "search_url": searxng.url} | settings)
        ingester = stopped_bot.installation.ingester
        ingester.network = replace(ingester.network, resolver=Names("pages.test"))
        if public:
            ingester.network = replace(ingester.network, is_public=lambda address: address == "127.0.0.1")
        return stopped_bot

    return start
