"""`remembot setup`."""

import os
from argparse import Namespace

from remembot.base.errors import SetupError
from remembot_adapters.setup.dialog import Abandoned, Dialog
from remembot_adapters.setup.offer import at_a_terminal, stop_offering


async def setup(_arguments: Namespace) -> int:
    if not at_a_terminal():
        raise SetupError(
            "Set-up asks questions, so it needs a terminal. Without one, copy .env.example to .env."
        )
    dialog = Dialog()
    with dialog.busy("One moment..."):
        from remembot_adapters.setup.wizard import run_wizard
    try:
        stop_offering(await run_wizard(dialog))
    except Abandoned:
        return 130
    command = os.environ.get("STARTED_AS", "remembot")
    dialog.say(f"\nNext: start the bot with `{command}`, or restart it if it is running.")
    dialog.say(f"If anything seems wrong, run `{command} doctor`.")
    return 0
