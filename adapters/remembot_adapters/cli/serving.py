"""`remembot run` and `remembot chat`."""

import asyncio
import gc
import logging
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, suppress

from aiohttp import web

from remembot.contract import Adapter
from remembot.db.backup_lock import RestoreBegan
from remembot.errors import SetupError
from remembot.models.errors import EmbedderError
from remembot.privacy.access import Access
from remembot.settings import Settings
from remembot_adapters.app import serve
from remembot_adapters.installation import open_installation
from remembot_adapters.roles import GATEWAY, ROLES, SCHEDULER

log = logging.getLogger(__name__)

_DOWNLOAD_PATIENCE_SECONDS = 30


async def default(settings: Settings, arguments: Namespace) -> None:
    from remembot_adapters.setup.offer import offer_setup

    settings = await offer_setup(settings)
    if settings.telegram_token or settings.discord_token:
        await run(settings, arguments)
    else:
        await chat(settings, Namespace(name="local"))


async def run(settings: Settings, arguments: Namespace) -> None:
    """Starts afresh whenever a restore has stopped it."""
    while True:
        try:
            # A task of its own, so that a signal which comes while it winds down is not taken for a second one.
            return await asyncio.create_task(_run_once(settings, arguments))
        except RestoreBegan:
            log.warning("Paused: a restore is replacing the database")


async def _run_once(settings: Settings, arguments: Namespace) -> None:
    roles = [role for role in ROLES if role in (getattr(arguments, "roles", None) or ROLES)]
    async with AsyncExitStack() as stack:
        adapters, routes = ([], []) if roles == [SCHEDULER] else await _connect(stack, settings)
        installation = await stack.enter_async_context(open_installation(settings))
        access = Access(settings.owners, settings.allow)
        async with installation.pool.connection() as conn:
            if GATEWAY in roles and (code := await access.issue_claim_code(conn)):
                print(
                    f"No owner yet. To become the owner, send the bot this code in private: {code}",
                    file=sys.stderr,
                )
        if not installation.models.answering:
            log.warning("No model is set, so questions get search results. Choose one with `remembot setup`")
        lanes = " and ".join(adapter.lane for adapter in adapters)
        log.info("Running as %s%s", ", ".join(roles), lanes and f" on {lanes}")
        gc.freeze()  # what start-up made lives for ever, so the collector need not walk it again
        gc.set_threshold(20_000, 20, 20)  # and most of what a turn makes is freed without it
        # Or the embedder's thread waits 5 ms for a busy loop, several times a text.
        sys.setswitchinterval(0.001)
        await serve(installation, adapters, access, roles=roles, routes=routes)


async def _connect(stack: AsyncExitStack, settings: Settings) -> tuple[list[Adapter], list[web.RouteDef]]:
    adapters: list[Adapter] = []
    routes: list[web.RouteDef] = []
    if settings.telegram_token:
        from remembot_adapters import telegram

        adapters.append(adapter := await stack.enter_async_context(telegram.connect(settings)))
        routes += adapter.routes
    if settings.discord_token:
        from remembot_adapters import discord

        adapters.append(await stack.enter_async_context(discord.connect(settings)))
    if not adapters:
        raise SetupError(
            "No platform is set. Set TELEGRAM_BOT_TOKEN or DISCORD_BOT_TOKEN, or use `remembot chat`."
        )
    return adapters, routes


async def chat(settings: Settings, arguments: Namespace) -> None:
    from remembot_adapters import terminal

    if "log_level" not in settings.model_fields_set:
        for name in ("remembot", "remembot_adapters"):
            logging.getLogger(name).setLevel(logging.WARNING)
    async with (
        open_installation(settings) as installation,
        terminal.connect(settings, arguments.name) as adapter,
    ):
        # A first run downloads the embedder, whose progress bars would land in the middle of the chat.
        with suppress(EmbedderError, TimeoutError):
            await asyncio.wait_for(installation.embedder.ready(), _DOWNLOAD_PATIENCE_SECONDS)
        # Whoever has a shell here could read the database anyway.
        access = Access(settings.owners | {adapter.lane}, settings.allow)
        await serve(installation, [adapter], access, http=False)
