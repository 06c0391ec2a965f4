"""/allow, /disallow and /allowed."""

from remembot.commands.definition import Call, Definition, Who
from remembot.privacy import access as grants
from remembot.privacy.access import Access


class OwnerCommands:
    def __init__(self, access: Access) -> None:
        self._access = access

    @property
    def definitions(self) -> list[Definition]:
        return [
            Definition("allow", self.allow, Who.OWNERS, argument="key"),
            Definition("disallow", self.disallow, Who.OWNERS, argument="key"),
            Definition("allowed", self.allowed, Who.OWNERS),
        ]

    async def allow(self, call: Call) -> str:
        if not (key := _key(call)):
            return call.say("access.usage", command="allow")
        await grants.grant(call.conn, key)
        return call.say("access.allowed", key=key)

    async def disallow(self, call: Call) -> str:
        if not (key := _key(call)):
            return call.say("access.usage", command="disallow")
        revoked = await grants.revoke(call.conn, key)
        if key in self._access.configured:
            return call.say("access.configured", key=key)
        return call.say("access.disallowed" if revoked else "access.not_listed", key=key)

    async def allowed(self, call: Call) -> str:
        if not call.audience.private:
            return call.say("access.private_only")
        lines = [call.say("access.from_settings", key=key) for key in sorted(self._access.configured)]
        lines += [f"`{key}`" for key in await grants.granted(call.conn)]
        return "\n- ".join([call.say("access.list"), *lines])


def _key(call: Call) -> str | None:
    """The key given, or with none the server or group in which the command was sent."""
    asker = call.asker
    if not call.argument:
        return None if asker.private else asker.server or asker.parent or asker.chat_key
    return grants.parse_key(call.argument)
