"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
from contextlib import suppress

import psycopg
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from remembot.base import metrics
from remembot.db.pool import Pool
from remembot.service.monitor import Monitor, health_metrics, installation_metrics
from remembot.service.watch.gauges import status_metrics
from remembot.service.watch.status import StatusReader

_SCRAPE_SECONDS = 3


def health_routes(monitor: Monitor, pool: Pool, status: StatusReader) -> list[web.RouteDef]:
    scraping = asyncio.Lock()  # However many ask, they take one connection from the turns.

    def answer(ok: bool) -> web.Response:
        body = {"ok": ok, "parts": {name: vars(part) for name, part in monitor.parts().items()}}
        return web.json_response(body, status=200 if ok else 503, headers={"Cache-Control": "no-store"})

    async def healthz(_request: web.Request) -> web.Response:
        return answer(monitor.healthy)

    async def readyz(_request: web.Request) -> web.Response:
        await monitor.probe()
        return answer(monitor.ready)

    async def scrape(_request: web.Request) -> web.Response:
        registries = [metrics.PROCESS, health_metrics(monitor.parts())]
        if monitor.database.ok:
            with suppress(psycopg.OperationalError, TimeoutError):
                async with asyncio.timeout(_SCRAPE_SECONDS), scraping, pool.connection() as conn:
                    registries += [await installation_metrics(conn), await status_metrics(conn, status)]
        body = b"".join(map(generate_latest, registries))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", scrape)]
