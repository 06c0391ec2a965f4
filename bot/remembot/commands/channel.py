"""/channel and /persona. Their replies are public, so everyone in the chat learns of a change."""

from typing import get_args

from remembot.base.contract import Reply, Room
from remembot.base.text import inline
from remembot.commands.backfill import backfill
from remembot.commands.definition import Call, Definition, Who, button
from remembot.commands.digest import choose_digest
from remembot.commands.share import announce, share
from remembot.db.pool import fetch_value
from remembot.people import rooms
from remembot.people.chat_options import (
    GENERAL_PERSONA,
    LONGEST_PERSONA,
    PERSONA,
    Mode,
    Option,
    choose,
    manners_in,
)

_MORE = {"share": share, "backfill": backfill, "digest": choose_digest}
_LISTENING = {"listen on": True, "listen off": False}


async def channel(call: Call) -> Reply | str:
    asker, say, choice = call.asker, call.say, " ".join(call.argument.lower().split())
    if asker.private:
        return say("channel.shared_only")
    option, _, value = choice.partition(" ")
    if option in _MORE:
        return await _MORE[option](call, value)
    # A forum takes no commands, so one that is sent in a post is for all of it.
    forum = None if choice.endswith(" here") and option != "persona" else await _forum_above(call)
    key, choice = forum.key if forum else asker.chat_key, choice.removesuffix(" here")
    if option == "persona":
        return await _own_persona(call, key, call.argument.strip()[len(option) :].strip())
    if choice == "threads" and (asker.parent or not asker.server):
        return say("channel.no_threads")
    if choice in get_args(Mode):
        await _choose(call, key, "mode", choice)
    elif choice in _LISTENING:
        if forum and _LISTENING[choice] and not (await manners_in(call.conn, key, None)).listening:
            if forum.route is None:
                return say("share.obstacle.cannot_announce")
            await rooms.await_telling(call.conn, key, await announce(call, forum, say("channel.listening")))
        await _choose(call, key, "listening", _LISTENING[choice])
        if not _LISTENING[choice]:
            await rooms.end_sharing(call.conn, [key])
    elif choice:
        return say("channel.usage")
    return await _status(call, whole_forum=bool(forum and choice))


async def _forum_above(call: Call) -> Room | None:
    room = (await rooms.of_server(call.conn, call.asker.server)).get(call.asker.parent or "")
    return room if room and room.forum else None


async def _choose(call: Call, key: str, option: Option, value: object) -> None:
    await choose(call.conn, call.asker.chat_key, option, None)  # or a post would go on overriding its forum
    await choose(call.conn, key, option, value)


async def _status(call: Call, *, whole_forum: bool) -> Reply:
    asker, say = call.asker, call.say
    manners = await manners_in(call.conn, asker.chat_key, asker.parent)
    helps = asker.server and (manners.mode == "everything" or (manners.mode == "threads" and asker.parent))
    lines = [
        say(f"channel.mode.{'posts' if helps else manners.mode}"),
        say("channel.listening" if manners.listening else "channel.not_listening"),
        *[say("channel.whole_forum")] * whole_forum,
    ]
    if (asker.parent or asker.chat_key) in await rooms.shared_keys(call.conn, asker.server):
        lines.append(say("share.is_on"))
    # No button starts the listening: a press only rewords an old message, which would announce nothing.
    buttons = [
        button(asker, say(f"channel.button.{mode}"), "channel", mode)
        for mode in get_args(Mode)
        if mode != manners.mode and (mode != "threads" or (asker.server and not asker.parent))
    ]
    return Reply("\n\n".join(lines), [buttons])


async def persona(call: Call) -> str:
    asker, say = call.asker, call.say
    if asker.private:
        return say("persona.shared_only")
    if refusal := _too_long(call, call.argument):
        return refusal
    if call.argument:
        key = asker.server or asker.parent or asker.chat_key
        await choose(call.conn, key, "persona", _unless_off(call.argument))
    general, current = await _personas(call)
    lines = [say("persona.is", text=inline(general, LONGEST_PERSONA)) if general else say("persona.none")]
    if current != general:
        lines.append(say("persona.own", text=inline(current, LONGEST_PERSONA)))
    return "\n\n".join(lines)


async def _own_persona(call: Call, key: str, text: str) -> str:
    if refusal := _too_long(call, text):
        return refusal
    if text:
        await _choose(call, key, "own_persona", _unless_off(text))
    general, current = await _personas(call)
    if current == general:
        return call.say("persona.no_own")
    return call.say("persona.own", text=inline(current, LONGEST_PERSONA))


async def _personas(call: Call) -> list[str]:
    """That of the server or group, and the one that holds here."""
    query = (
        f"select array[coalesce({GENERAL_PERSONA}, ''), coalesce({PERSONA}, '')] from chats c where id = %s"
    )
    return list(await fetch_value(call.conn, query, [call.asker.chat_id]))


def _too_long(call: Call, text: str) -> str | None:
    if len(text) <= LONGEST_PERSONA:
        return None
    return call.say("persona.too_long", limit=LONGEST_PERSONA, length=len(text))


def _unless_off(text: str) -> str | None:
    return None if text.lower() == "off" else text


DEFINITIONS = [
    Definition("channel", channel, Who.ADMINS, argument="choice", personal=False),
    Definition("persona", persona, Who.ADMINS, argument="text", personal=False),
]
