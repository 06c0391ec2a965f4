"""Lets the bot speak first, with the same guarantees as a reply."""

from remembot.contract import Reply
from remembot.db.pool import Connection, fetch_value
from remembot.db.steps import run_steps
from remembot.people import Asker
from remembot.work.queue import enqueuing_reply
from remembot.work.requests import adding_notice


async def post(conn: Connection, to: Asker, reply: Reply) -> None:
    """Joins the caller's transaction. The person must have spoken in that chat."""
    lane = await fetch_value(conn, "select lane from chats where id = %s", [to.chat_id])
    await run_steps(conn, adding_notice(to, reply), enqueuing_reply(lane))
