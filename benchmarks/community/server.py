"""A Discord server whose channels are open, put straight into the database."""

from datetime import UTC, datetime

from remembot.base.contract import Chat, Person, Room
from remembot.db.pool import Connection
from remembot.people import rooms
from remembot.people.asker import meet


async def found(conn: Connection, server: str, channels: int, *, sharing: bool = True) -> list[str]:
    """Returns the channels' keys."""
    keys = [f"{server}-{n}" for n in range(channels)]
    await rooms.describe(conn, server, [Room(key, key, False, True, "", None, {}) for key in keys])
    for key in keys:
        await meet(conn, Person("discord:admin", "Admin"), Chat(key, False, server=server, open=True))
        if sharing:
            await rooms.begin_sharing(conn, key, datetime.fromtimestamp(0, UTC))
    return keys
