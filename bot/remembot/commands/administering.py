"""/channel and /persona. Their replies are public, so everyone in the chat learns of a change."""

from typing import get_args

from remembot.chat_options import LONGEST_PERSONA, PERSONA, Mode, choose, manners_in
from remembot.commands.buttons import button
from remembot.commands.definition import Call, Definition, Who
from remembot.contract import Reply
from remembot.db.pool import fetch_value
from remembot.text import inline

_LISTENING = {"listen on": True, "listen off": False}


async def channel(call: Call) -> Reply | str:
    asker, say, choice = call.asker, call.say, " ".join(call.argument.lower().split())
    if asker.private:
        return say("channel.shared_only")
    if choice in get_args(Mode):
        await choose(call.conn, asker.chat_key, "mode", choice)
    elif choice in _LISTENING:
        await choose(call.conn, asker.chat_key, "listening", _LISTENING[choice])
    elif choice:
        return say("channel.usage")
    manners = await manners_in(call.conn, asker.chat_key, asker.parent)
    status = f"{say(f'channel.mode.{manners.mode}')}\n\n{say('channel.listening' if manners.listening else 'channel.not_listening')}"
    # No button starts the listening: a press only rewords an old message, which would announce nothing.
    buttons = [
        button(asker, say(f"channel.button.{mode}"), "channel", mode)
        for mode in get_args(Mode)
        if mode != manners.mode
    ]
    return Reply(status, [buttons])


async def persona(call: Call) -> str:
    asker, say = call.asker, call.say
    if asker.private:
        return say("persona.shared_only")
    if len(call.argument) > LONGEST_PERSONA:
        return say("persona.too_long", limit=LONGEST_PERSONA, length=len(call.argument))
    if call.argument:
        text = None if call.argument.lower() == "off" else call.argument
        await choose(call.conn, asker.server or asker.parent or asker.chat_key, "persona", text)
    current = await fetch_value(call.conn, f"select {PERSONA} from chats c where id = %s", [asker.chat_id])
    return say("persona.is", text=inline(current, LONGEST_PERSONA)) if current else say("persona.none")


DEFINITIONS = [
    Definition("channel", channel, Who.ADMINS, argument="choice", personal=False),
    Definition("persona", persona, Who.ADMINS, argument="text", personal=False),
]
