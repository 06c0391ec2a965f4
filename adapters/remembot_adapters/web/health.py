"""`/healthz` and `/readyz`."""

from aiohttp import web

from remembot.monitor import Monitor


def health_routes(monitor: Monitor) -> list[web.RouteDef]:
    def answer(ok: bool) -> web.Response:
        parts = monitor.parts() | {"database": monitor.database}
        body = {"ok": ok, "parts": {name: vars(part) for name, part in parts.items()}}
        return web.json_response(body, status=200 if ok else 503, headers={"Cache-Control": "no-store"})

    async def healthz(_request: web.Request) -> web.Response:
        return answer(monitor.healthy)

    async def readyz(_request: web.Request) -> web.Response:
        await monitor.probe()
        return answer(monitor.ready)

    return [web.get("/healthz", healthz), web.get("/readyz", readyz)]
