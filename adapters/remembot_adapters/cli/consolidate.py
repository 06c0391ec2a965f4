"""`remembot consolidate`."""

from argparse import Namespace

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.commands import offer
from remembot_adapters.app.installation import Installation, open_installation


async def consolidate(settings: Settings, _arguments: Namespace) -> None:
    async with open_installation(settings) as installation:
        await consolidate_now(installation)


async def consolidate_now(installation: Installation) -> None:
    if not (consolidator := installation.consolidator):
        raise SetupError("Summarising needs a model. Set REMEMBOT_MODEL or REMEMBOT_MEMORY_MODEL.")
    progress = await consolidator.consolidate_all()
    async with installation.pool.connection() as conn:
        people = await offer.people_to_ask(conn)
    for person_id in people:
        await offer.ask(installation.pool, person_id)
    print(f"Segments summarised: {progress.finished}")
    if progress.postponed:
        raise SetupError(
            f"The model failed on {progress.postponed} more; nothing is lost. The bot will try again, or run this again."
        )
