"""`remembot erase`."""

import sys
from argparse import Namespace

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.service.operator.actions import Refused
from remembot.service.operator.erasers import PersonEraser, PlaceEraser
from remembot_adapters.app.installation import open_installation


async def erase(settings: Settings, arguments: Namespace) -> int:
    async with open_installation(settings) as installation:
        eraser = (
            PersonEraser(installation.pool, settings.key_grammar)
            if arguments.what == "person"
            else PlaceEraser(installation.pool, settings.key_grammar, or_server=arguments.what == "server")
        )
        try:
            footprint = await eraser.preview(arguments.key)
        except Refused as refusal:
            raise SetupError(str(refusal)) from None
        print("\n".join(f"{name}: {count:,}" for name, count in footprint.counts.items()))
        print("\n- ".join(["What stays:", *footprint.stays]))
        if not (arguments.yes or await _confirmed(arguments.key)):
            print("Nothing was erased.")
            return 1
        await eraser.erase(arguments.key)
    print(f"Erased {arguments.key}.")
    return 0


async def _confirmed(key: str) -> bool:
    if not sys.stdin.isatty():
        raise SetupError("There is no terminal to ask in, so nothing was erased. Add --yes.")
    from prompt_toolkit.shortcuts import create_confirm_session

    return await create_confirm_session(f"Erase {key} for good?").prompt_async()
