"""/allow, /disallow and /allowed."""

from remembot.base.keys import EVERYONE
from remembot.commands.definition import Call, Definition, Who
from remembot.people import access as grants


async def allow(call: Call) -> str:
    if not (key := _key(call)):
        return call.say("access.usage", command="allow")
    await grants.grant(call.conn, key)
    return call.say("access.allowed", key=key)


async def disallow(call: Call) -> str:
    if not (key := _key(call)):
        return call.say("access.usage", command="disallow")
    revoked = await grants.revoke(call.conn, key)
    if key in call.services.access.configured:
        return call.say("access.configured", key=key)
    if revoked and (ways := await call.services.access.ways_in(call.conn, key)):
        if ways == [EVERYONE]:
            return call.say("access.still_everyone", key=key)
        if call.audience.private:  # where someone has spoken is not a group's business
            return call.say("access.still_through", key=key, places=", ".join(f"`{way}`" for way in ways))
    return call.say("access.disallowed" if revoked else "access.not_listed", key=key)


async def allowed(call: Call) -> str:
    if not call.audience.private:
        return call.say("access.private_only")
    lines = [call.say("access.from_settings", key=key) for key in sorted(call.services.access.configured)]
    lines += [f"`{key}`" for key in await grants.granted(call.conn)]
    return "\n- ".join([call.say("access.list"), *lines])


def _key(call: Call) -> str | None:
    """The key given, or with none the server or group in which the command was sent."""
    asker = call.asker
    if not call.argument:
        return None if asker.private else asker.server or asker.parent or asker.chat_key
    return call.services.access.keys.any(call.argument)


DEFINITIONS = [
    Definition("allow", allow, Who.OWNERS, argument="key"),
    Definition("disallow", disallow, Who.OWNERS, argument="key"),
    Definition("allowed", allowed, Who.OWNERS),
]
