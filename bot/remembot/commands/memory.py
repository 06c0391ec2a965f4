"""/memory."""

from remembot.commands.definition import Call, Definition, Who
from remembot.people.guard import invalidate_people, withhold_the_past
from remembot.transcript.messages import make_transient


async def switch_memory(call: Call) -> str:
    state = call.argument.casefold()
    if state not in ("on", "off"):
        return call.say("memory.is_on" if call.asker.memory_on else "memory.is_off")
    accounts = await invalidate_people(call.conn, call.asker.accounts)  # so no extraction under way commits
    await call.conn.execute("update people set memory_on = %s where id = any(%s)", [state == "on", accounts])
    if not call.asker.memory_on:
        await withhold_the_past(call.conn, accounts, call.sent_at)
    if state == "off":
        await make_transient(call.conn, accounts, after=call.request_id)
    return call.say(f"memory.turned_{state}")


DEFINITIONS = [Definition("memory", switch_memory, Who.ANYONE_KNOWN, argument="state", needs_identity=True)]
