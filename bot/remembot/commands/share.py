"""`/channel share`. Nothing is shared before the channel has been told."""

from remembot.base.contract import Chat, Person, Reply, Room
from remembot.base.text import inline
from remembot.commands.definition import Call
from remembot.jobs.queue import post
from remembot.people import rooms
from remembot.people.asker import meet
from remembot.people.chat_options import choose


async def share(call: Call, choice: str) -> str:
    asker, say, words = call.asker, call.say, set(choice.split())
    if not asker.server:
        return say("share.servers_only")
    known = await rooms.of_server(call.conn, asker.server)
    shared = await rooms.shared_keys(call.conn, asker.server)
    if words in ({"all"}, {"all", "on"}):
        return await _share_all(
            call, [each for each in known.values() if each.open and each.key not in shared]
        )
    if words == {"all", "off"}:
        await rooms.end_sharing(call.conn, shared)
        return say("share.all_ended", count=len(shared))
    if choice == "off":
        await rooms.end_sharing(call.conn, [asker.parent or asker.chat_key])
        return say("share.ended")
    if choice != "on":
        return say("channel.usage")
    room = known.get(asker.parent or asker.chat_key)
    if not room or _obstacle(call, room):
        return _obstacle(call, room)
    if room.key not in shared:
        await _begin(call, room)
    return _announcement(call, room)


async def _share_all(call: Call, open_rooms: list[Room]) -> str:
    here, refusals = [], []
    for room in open_rooms:
        if reason := _obstacle_in(call, room):
            refusals.append(f"\\#{inline(room.name)}: {reason}")
            continue
        await _begin(call, room)
        if room.key == call.asker.chat_key:
            here.append(_announcement(call, room))
    done = call.say("share.all", count=len(open_rooms) - len(refusals))
    return "\n\n".join([*here, "\n- ".join([done, *refusals])])


async def _begin(call: Call, room: Room) -> None:
    await rooms.begin_sharing(call.conn, room.key, call.sent_at)
    await choose(call.conn, room.key, "listening", True)
    await rooms.await_telling(call.conn, room.key, await announce(call, room, _announcement(call, room)))


async def announce(call: Call, room: Room, text: str) -> int:
    """Returns the request whose reply tells the room. Where the command was sent, its own reply must."""
    asker = call.asker
    if room.key == asker.chat_key:
        return call.request_id
    there = Chat(room.key, private=False, server=asker.server, open=room.open)
    admin = await meet(call.conn, Person(asker.person_key, ""), there, asker.lane)
    return await post(call.conn, admin, Reply(text), room.route or {})


def _obstacle(call: Call, room: Room | None) -> str:
    """Why the room of the command's chat cannot be shared, if so."""
    if not room:
        return call.say("share.obstacle.hidden")
    if call.asker.parent and not room.forum:
        return call.say("share.not_in_a_thread")
    return _obstacle_in(call, room)


def _obstacle_in(call: Call, room: Room) -> str:
    mute = room.route is None and room.key != call.asker.chat_key
    reason = room.obstacle or ("cannot_announce" if mute else None)
    return call.say(f"share.obstacle.{reason}") if reason else ""


def reach(call: Call, room: Room) -> str:
    return call.say("share.open" if room.open else "share.closed")


def _announcement(call: Call, room: Room) -> str:
    return call.say("share.announcement", where=reach(call, room))
