"""Whether the outside services that the operator named answer."""

import asyncio

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.knowledge.sources.web.fetcher import Network
from remembot.outside.reach import mcp_servers
from remembot.outside.web_search import NAME, WebSearch
from remembot_adapters.shared.findings import Finding


async def check_search(url: str) -> Finding:
    search = WebSearch(url, Network())
    await search.probe()
    if (found := search.report()).failing:
        return Finding(NAME, "failed", found.summary, found.fix)
    return Finding(NAME, "ok", f"SearXNG at {search.host} answers.")


async def check_mcp(settings: Settings) -> list[Finding]:
    """Starts each server and lists its tools. It calls none."""
    try:
        servers = mcp_servers(settings)
    except SetupError as error:
        return [Finding.of("MCP file", error)]
    async with asyncio.TaskGroup() as group:
        running = [group.create_task(server.run()) for server in servers]
        for server in servers:
            await server.tried.wait()
        reports = [server.report() for server in servers]
        for task in running:
            task.cancel()
    findings = []
    for it in reports:
        if it.failing:
            findings.append(Finding(it.name, "failed", it.summary, it.fix))
        elif it.warnings:
            findings.append(Finding(it.name, "warning", it.warnings[0], 'Check its "readOnly" and "tools".'))
        else:
            findings.append(Finding(it.name, "ok", f"{it.summary}."))
    return findings
