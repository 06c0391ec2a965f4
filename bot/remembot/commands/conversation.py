"""/start and /new."""

from remembot.commands.definition import Call, Definition
from remembot.memory.window import start_afresh


async def start(call: Call) -> str:
    return call.say("start.greeting")


async def new(call: Call) -> str:
    await start_afresh(call.conn, call.asker.chat_id, after=call.request_id, since=call.sent_at)
    return call.say("new.done")


DEFINITIONS = [Definition("new", new, personal=False), Definition("start", start)]
