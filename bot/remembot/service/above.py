"""For "can you help with the above?": the asker's own last few messages, read from the platform for one turn."""

import asyncio
import logging
from datetime import timedelta

from remembot.base.contract import Archive, Chat, Sender, Text, parse_command
from remembot.base.errors import PlatformUnavailable, Undeliverable
from remembot.db.pool import Pool, fetch_column
from remembot.jobs.requests import Request
from remembot.service.storable import storable

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5


async def read_above(pool: Pool, sender: Sender, request: Request) -> dict[str, str]:
    """By platform id. Without any that is stored, which the window has, or may have been erased."""
    if not (request.above and isinstance(sender, Archive)):
        return {}
    asker = request.asker
    async with pool.connection() as conn:
        unknown = await fetch_column(
            conn,
            "select unnest(%s::text[]) except select platform_id from platform_ids where chat_id = %s and platform_id = any(%s)",
            [request.above, asker.chat_id, request.above],
        )
        erased_until = "select greatest(withheld_before, %s) from people where id = %s"
        (since,) = await fetch_column(conn, erased_until, [request.sent_at - timedelta(1), asker.person_id])
    if not unknown:
        return {}
    chat = Chat(asker.chat_key, asker.private, asker.parent, asker.server)
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            page = await sender.past(chat, since, request.platform_id)
    except (PlatformUnavailable, Undeliverable, TimeoutError) as error:
        log.info("Could not read what came before request %d: %s", request.id, type(error).__name__)
        return {}
    own = [
        storable(said) for said in page.messages if said.id in unknown and said.author.key == asker.person_key
    ]
    return {
        said.id: said.content.text
        for said in own
        if isinstance(said.content, Text)
        and said.content.text
        and not (said.content.forwarded or parse_command(said.content.text))
    }
