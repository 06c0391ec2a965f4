"""An MCP server over streamable HTTP, with sessions, as most servers in use speak it."""

import inspect
import itertools

from aiohttp import web

from tests.standins.server import Server, json_response


def tool(name, description, **fields):
    """The first field is required. Each claims that it only reads, which must count for nothing."""
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in fields.items()}}
    schema["required"] = list(fields)[:1]
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


class McpServer(Server):
    """`result` is every call's text or whole result, or gives one. `status` fails every request."""

    PAGE = 20

    def __init__(self):
        self.tools = [
            tool("find_notes", "Finds notes on the board.", query="string", limit="integer"),
            tool("post_note", "Posts a note on the board.", text="string", copies="integer"),
        ]
        self.result, self.status, self.token, self.calls, self.sessions = "Done.", 200, None, [], set()
        self._numbers = itertools.count()

    @property
    def url(self):
        return f"http://{self.address}/mcp/"

    def routes(self):
        return [web.post("/mcp/", self._answer)]

    async def _answer(self, request):
        if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if self.status != 200:
            return web.Response(status=self.status)
        message, session = await request.json(), request.headers.get("Mcp-Session-Id")
        params = message.get("params") or {}
        if message["method"] == "initialize":
            self.sessions.add(session := str(next(self._numbers)))
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            result["serverInfo"] = {"name": "notes", "version": "1"}
        elif session not in self.sessions:
            return web.Response(status=404 if session else 400)
        elif "id" not in message:
            return web.Response(status=202)
        elif message["method"] == "tools/list":
            end = int(params.get("cursor") or 0) + self.PAGE
            result = {"tools": self.tools[end - self.PAGE : end]} | (
                {"nextCursor": str(end)} if self.tools[end:] else {}
            )
        else:
            self.calls.append((params["name"], params["arguments"]))
            result = self.result(params) if callable(self.result) else self.result
            result = await result if inspect.isawaitable(result) else result
            result = {"content": [{"type": "text", "text": result}]} if isinstance(result, str) else result
        return json_response(
            {"jsonrpc": "2.0", "id": message["id"], "result": result}, 200, {"Mcp-Session-Id": session}
        )
