"""`remembot run` and `remembot chat`."""

import asyncio
import gc
import logging
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, suppress

from remembot.base.contract import SharedAdapter
from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.backup.lock import RestoreBegan
from remembot.models.errors import EmbedderError
from remembot.people.access import Access
from remembot_adapters.app.installation import open_installation
from remembot_adapters.app.owner_code import owner_code
from remembot_adapters.app.platforms import SERVICES, VARIABLES
from remembot_adapters.app.roles import GATEWAY, ROLES, SCHEDULER
from remembot_adapters.app.server import serve
from remembot_adapters.shared.platform import Service
from remembot_adapters.web.site import serve_http

log = logging.getLogger(__name__)

_DOWNLOAD_PATIENCE_SECONDS = 30


async def default(settings: Settings, arguments: Namespace) -> None:
    from remembot_adapters.setup.offer import offer_setup

    settings = await offer_setup(settings)
    if _configured(settings):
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
        adapters = [] if roles == [SCHEDULER] else await _connect(stack, settings)
        installation = await stack.enter_async_context(open_installation(settings))
        access = Access(settings)
        async with installation.pool.connection() as conn:
            if GATEWAY in roles and (code := await owner_code(conn, settings)):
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
        await serve(installation, adapters, access, roles=roles, http=serve_http)


async def _connect(stack: AsyncExitStack, settings: Settings) -> list[SharedAdapter]:
    if not (services := _configured(settings)):
        tokens = " or ".join(VARIABLES[platform.token] for platform in SERVICES)
        raise SetupError(f"No platform is set. Set {tokens}, or use `remembot chat`.")
    return [await stack.enter_async_context(service.connect(settings)) for service in services]


def _configured(settings: Settings) -> list[Service]:
    return [service for platform, service in SERVICES.items() if getattr(settings, platform.token)]


async def chat(settings: Settings, arguments: Namespace) -> None:
    from remembot_adapters.terminal import session

    if "log_level" not in settings.model_fields_set:
        for name in ("remembot", "remembot_adapters"):
            logging.getLogger(name).setLevel(logging.WARNING)
    async with (
        open_installation(settings) as installation,
        session.connect(settings, arguments.name) as adapter,
    ):
        # A first run downloads the embedder, whose progress bars would land in the middle of the chat.
        with suppress(EmbedderError, TimeoutError):
            await asyncio.wait_for(installation.embedder.ready(), _DOWNLOAD_PATIENCE_SECONDS)
        # Whoever has a shell here could read the database anyway.
        access = Access(settings.model_copy(update={"owners": settings.owners | {adapter.lane}}))
        await serve(installation, [adapter], access)
