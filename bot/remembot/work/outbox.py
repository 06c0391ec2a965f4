"""Lets the bot speak first, with the same guarantees as a reply."""

from collections.abc import Mapping

from remembot.contract import Reply
from remembot.db.pool import Connection, fetch_value
from remembot.people import Asker
from remembot.work.queue import Queue
from remembot.work.requests import add_notice


class Outbox:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    async def post(
        self,
        conn: Connection,
        to: Asker,
        reply: Reply,
        *,
        route: Mapping[str, str] | None = None,
        ephemeral: bool = False,
    ) -> None:
        """Joins the caller's transaction. The person must have spoken in that chat."""
        lane = await fetch_value(conn, "select lane from chats where id = %s", [to.chat_id])
        id = await add_notice(conn, to, reply, route or {}, ephemeral)
        await self._queue.enqueue_reply(conn, id, chat_id=to.chat_id, lane=lane)
