"""A connection to one server, through the official SDK."""

import json
import logging
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client

from remembot.outside.calls import Json
from remembot.outside.mcp.config import Entry
from remembot.outside.mcp.failures import Lost

MOST_TOOLS = 1000
_LARGEST_EVENT = 8 << 20
_CONNECT_SECONDS = 10

for _name in ("mcp", "client"):  # they quote what was sent and received
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Connection:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self) -> list[types.Tool]:
        found, cursor = list[types.Tool](), None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            found += page.tools
            if not (cursor := page.next_cursor) or len(found) >= MOST_TOOLS:
                return found[:MOST_TOOLS]

    async def call(self, name: str, arguments: Json) -> tuple[str, bool]:
        """The text, and whether it is of an error. Raises `Lost` if there is no telling what the server did."""
        try:
            result = await self._client.call_tool(name, dict(arguments))
        except MCPError as error:
            if error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
                return error.message, True
            raise Lost from error
        except Exception as error:  # the SDK lets its transports' and validators' own through
            raise Lost from error
        text = "\n\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return text, bool(result.is_error)


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"({block.type} that cannot be shown)"


@asynccontextmanager
async def connect(entry: Entry, statuses: list[int]) -> AsyncIterator[Connection]:
    """`statuses` is left with that of the last HTTP answer, which the SDK's errors do not give."""

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses[:] = [response.status_code]

    async with AsyncExitStack() as stack:
        if entry.url:
            timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)  # each call has its own limit
            http = httpx2.AsyncClient(
                headers=entry.headers, timeout=timeout, event_hooks={"response": [note]}
            )
            transport = streamable_http_client(
                entry.url,
                http_client=await stack.enter_async_context(http),
                terminate_on_close=False,  # which would wait for a server that hangs
                max_sse_event_size=_LARGEST_EVENT,
            )
        else:
            # Its own log may quote anyone.
            transport = stdio_client(_process(entry), errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: ASYNC230, SIM115
        yield Connection(await stack.enter_async_context(Client(transport, cache=None)))


def _process(entry: Entry) -> StdioServerParameters:
    named = Path(entry.command).expanduser()
    wanted = entry.cwd / named if os.sep in entry.command else named
    if not (entry.cwd.is_dir() and (program := shutil.which(wanted, path=entry.env.get("PATH")))):
        raise FileNotFoundError
    # The SDK adds some of the bot's variables. Only PATH stays, without which npx and uvx do not start.
    unset = [f"-u{name}" for name in get_default_environment() if name not in (*entry.env, "PATH")]
    return StdioServerParameters(
        command="/usr/bin/env",
        args=[*unset, str(program), *entry.args],
        env=entry.env,
        cwd=entry.cwd,
    )
