"""The tool for "what did I miss?"."""

from typing import Any

from pydantic import Field

from remembot.agent.state import Effects
from remembot.agent.tools.toolbox import Arguments, Tool
from remembot.base.contract import Command


class _CatchUp(Arguments):
    """Have a summary posted of what this person missed here. Only when they ask what they missed or what has been going on."""

    hours: int = Field(0, ge=0, le=9999, description="How far back, or 0 for since they last wrote")


def catching_up(effects: Effects) -> Tool[Any]:
    """The summary is a command's reply and not the model's, so it enters no transcript, where an erase could not follow it."""

    async def run(given: _CatchUp, _room: int) -> str:
        effects.sequel = Command("catchup", f"{given.hours}h" if given.hours else "")
        return "The summary follows in a message of its own. Do not write one yourself."

    return Tool("catch_up", _CatchUp, run)
