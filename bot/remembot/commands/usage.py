"""/usage."""

from remembot.commands.definition import Call, Definition
from remembot.privacy.access import Access
from remembot.usage.limits import Allowance, Limits


class UsageCommands:
    def __init__(self, limits: Limits, access: Access) -> None:
        self._limits = limits
        self._access = access

    @property
    def definitions(self) -> list[Definition]:
        return [Definition("usage", self.usage)]

    async def usage(self, call: Call) -> str:
        say = call.say

        def amount(allowance: Allowance) -> str:
            return say("usage.of_budget" if allowance.budget else "usage.unlimited", **vars(allowance))

        own, total = await self._limits.allowances(call.conn, call.asker.accounts)
        lines = [say("usage.own", amount=amount(own))]
        if await self._access.is_owner(call.conn, call.asker.person_key):
            lines.append(say("usage.total", amount=amount(total)))
        if self._limits.per_minute:
            lines.append(say("usage.rate", limit=self._limits.per_minute))
        return "\n\n".join([*lines, say("usage.resets")])
