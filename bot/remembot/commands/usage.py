"""/usage."""

from remembot.commands.definition import Call, Definition
from remembot.people.limits import Allowance


async def usage(call: Call) -> str:
    say = call.say

    def amount(allowance: Allowance) -> str:
        return say("usage.of_budget" if allowance.budget else "usage.unlimited", **vars(allowance))

    own, total = await call.services.limits.allowances(call.conn, call.asker.accounts)
    lines = [say("usage.own", amount=amount(own))]
    if await call.services.access.is_owner(call.conn, call.asker.person_key):
        lines.append(say("usage.total", amount=amount(total)))
    if call.services.limits.per_minute:
        lines.append(say("usage.rate", limit=call.services.limits.per_minute))
    return "\n\n".join([*lines, say("usage.resets")])


DEFINITIONS = [Definition("usage", usage)]
