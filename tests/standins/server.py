import json

from aiohttp import web


class Server:
    """An HTTP server on a free loopback port, for use with `async with`."""

    def routes(self):
        raise NotImplementedError

    async def __aenter__(self):
        app = web.Application(client_max_size=64 << 20)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()


def json_response(body, status=200, headers=None):
    # No charset: discord.py parses a body only under this exact content type.
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)
