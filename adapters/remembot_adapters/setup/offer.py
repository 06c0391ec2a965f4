"""Offering set-up on a first run. Every bare `remembot` imports this, so the wizard is imported late."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from remembot.base.settings import Settings
from remembot_adapters.app.platforms import VARIABLES, load_settings
from remembot_adapters.setup.configuration import log_discreetly

# A launcher or a proxy may set these. They do not show that anyone has set the bot up.
_PLUMBING = {"data_dir", "postgres_bin", "log_level", "http_port"} | {
    name for name in VARIABLES if name.endswith(("_api_url", "_gateway_url"))
}


def at_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def is_first_run(settings: Settings) -> bool:
    with suppress(OSError):
        return settings.model_fields_set <= _PLUMBING and not _marker(settings).exists()
    return False


def stop_offering(settings: Settings) -> None:
    with suppress(OSError):  # the start that follows explains a bad data folder
        # Not 0700: under root, the embedded database may have to enter it as another user.
        settings.data_dir.mkdir(0o711, parents=True, exist_ok=True)
        _marker(settings).touch()


def _marker(settings: Settings) -> Path:
    return settings.data_dir / "setup-offered"


async def offer_setup(settings: Settings) -> Settings:
    """The settings to start with."""
    if at_a_terminal() and settings.model_fields_set <= _PLUMBING:
        if is_first_run(settings):
            await _offer()
        # Also without an offer: after a restore, the start is repeated with the settings from before set-up.
        settings = load_settings()
        stop_offering(settings)
        log_discreetly(settings, settings.log_level)
    return settings


async def _offer() -> None:
    from remembot_adapters.setup.dialog import Abandoned, Dialog

    dialog = Dialog()
    dialog.say("Welcome to Remembot. A few questions connect it to a model, and to Telegram or Discord.")
    try:
        if await dialog.confirm("Set it up now?"):
            with dialog.busy("One moment..."):
                from remembot_adapters.setup.wizard import run_wizard
            await run_wizard(dialog)
            dialog.say("\nStarting the bot. Ctrl-C stops it.")
        else:
            dialog.say("You will not be asked again. `remembot setup` is there when you want it.")
    except Abandoned:
        raise asyncio.CancelledError from None  # as the same key does anywhere else
