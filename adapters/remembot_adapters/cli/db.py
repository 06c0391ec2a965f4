"""`remembot db`."""

from argparse import Namespace

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.embedded import running_database_url


async def url(settings: Settings, _arguments: Namespace) -> None:
    found = (
        settings.database_url.get_secret_value()
        if settings.database_url
        else running_database_url(settings.data_dir)
    )
    if not found:
        raise SetupError(
            "The embedded database runs only while Remembot does. Start `remembot run` or `remembot chat` first."
        )
    print(found)
