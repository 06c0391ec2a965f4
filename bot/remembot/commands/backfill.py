"""`/channel backfill`. It only announces; `service.history.backfill` does the reading."""

import re
from datetime import timedelta

from remembot.base.contract import Command
from remembot.commands.definition import Call
from remembot.commands.share import announce, reach
from remembot.jobs.queue import enqueue
from remembot.jobs.requests import adding_unasked
from remembot.people import backfills, rooms
from remembot.people.backfills import Backfill
from remembot.people.chat_options import manners_in

MOST_DAYS = 3650
_DAYS = re.compile(r"([0-9]{1,9}) ?(?:d|days?|天)?")


async def backfill(call: Call, choice: str) -> str:
    asker, say, conn = call.asker, call.say, call.conn
    if not asker.server:
        return say("backfill.servers_only")
    key = asker.parent or asker.chat_key
    if choice in ("stop", "off"):
        return say("backfill.stopping" if await backfills.stop(conn, key) else "backfill.none")
    if not (wanted := _DAYS.fullmatch(choice)) or not 1 <= int(wanted[1]) <= MOST_DAYS:
        return say("backfill.usage", limit=MOST_DAYS)
    room = (await rooms.of_server(conn, asker.server)).get(key)
    if not room or room.obstacle == "hidden":
        return say("backfill.refused")
    if asker.parent and not room.forum:
        return say("backfill.not_in_a_thread")
    if room.forum and room.route is None:
        return say("share.obstacle.cannot_announce")
    if (await manners_in(conn, key, None)).mode == "off":
        return say("channel.is_off")
    # What is older than that would be deleted as soon as it was stored.
    days = min(int(wanted[1]), call.services.settings.transcript_days or MOST_DAYS)
    shared_in = next(iter(await rooms.shared_among(conn, asker.server, [key])), None)
    where = reach(call, room) if shared_in else say("backfill.here")
    text = say("backfill.announcement", days=days, where=where)
    announcement = await announce(call, room, text)
    reading = await enqueue(conn, asker, adding_unasked(asker, Command("backfill"), {}), line="backfill")
    since = call.sent_at - timedelta(days)
    await backfills.begin(conn, Backfill(reading, key, announcement, shared_in, since, call.platform_id))
    return text
