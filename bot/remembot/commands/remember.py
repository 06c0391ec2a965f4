"""/remember, and changing a memory's wording or where it is used."""

from dataclasses import replace
from typing import get_args

from remembot.base.contract import Button, Reply
from remembot.base.text import as_number, inline
from remembot.commands import confirmations
from remembot.commands.definition import MEMORY_REFERENCE, MESSAGE_REFERENCE, Call, Definition, Who, button
from remembot.db.pool import fetch_rows
from remembot.erase import selection
from remembot.erase.erase import erase
from remembot.memory import records
from remembot.memory.explicit import requested_note
from remembot.memory.records import LONGEST_FACT, Memory, Note, Origin, Reach
from remembot.memory.repeats import keep
from remembot.people.audience import Audience
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Message

REACHES: tuple[Reach, ...] = get_args(Reach)


async def remember(call: Call) -> Reply | str:
    text, origin = call.argument, Origin(call.sent_at, call.asker.open, command_id=call.platform_id)
    if (
        text.startswith(MESSAGE_REFERENCE)
        and (id := as_number(text.removeprefix(MESSAGE_REFERENCE))) is not None
    ):
        if not (quoted := await transcript.load_readable(call.conn, Audience.of(call.asker), [id])):
            return call.say("remember.not_held")
        text, origin = await _as_kept(call, quoted[0], origin)
    if problem := _unfit(call, text):
        return problem
    if not call.asker.memory_on:
        return call.say("memory.is_off")
    note = Note(text, importance=4, requested=True) if origin.quoted_person else requested_note(text)
    vector = await call.services.vectors.for_storing(text)
    return await remembered(call, await keep(call.conn, call.asker, note, origin, vector))


async def _as_kept(call: Call, message: Message, origin: Origin) -> tuple[str, Origin]:
    """Someone else's "I" must not become the asker's, and their words stay theirs to erase."""
    if message.author_id in call.asker.accounts and not message.forwarded:
        return message.text, replace(
            origin, at=message.sent_at, open=origin.open and message.open, messages=[message.id]
        )
    (turn,) = await transcript.load(call.conn, [message.turn])
    name = (
        "Remembot"
        if message.from_bot
        else call.say("remember.forward")
        if message.forwarded
        else message.author_name
    )
    return call.say("remember.quoted", name=name, text=message.text), replace(
        origin, quoted_person=turn.author_id, quoted_message=message.id
    )


async def edit(call: Call) -> Reply | str:
    """The old wording is erased. The new one counts as said here, and keeps a reach that the person chose."""
    number, text = [*call.argument.split(maxsplit=1), "", ""][:2]
    if not text:
        return call.say("memories.edit_how", id=as_number(number) or "NUMBER")
    old = await named_memory(call, number)
    if not old or old.is_summary:
        return call.say("memories.gone")
    if problem := _unfit(call, text):
        return problem
    stale = await selection.old_wording(call.conn, call.asker.accounts, old, text)
    note = replace(requested_note(text), topic=old.topic)
    if old.standing:
        note = replace(note, kind=old.kind)
    origin = Origin(call.sent_at, call.asker.open, command_id=f"edit:{call.platform_id}")
    reach = old.reach
    if reach == "here" and call.ephemeral and old.chat_id != call.asker.chat_id:
        reach = "private"  # nobody in this chat saw it, and an edit must not widen its audience
    id = await records.add(
        call.conn, call.asker, note, origin, await call.services.vectors.for_storing(text), reach
    )
    await records.redirect(call.conn, old.id, id)
    await records.add_sources(call.conn, id, list(await selection.sources_of(call.conn, [old.id])))
    await erase(call.conn, stale, before=call.request_id)
    return await remembered(call, id)


async def _propose(call: Call) -> Reply:
    question = call.say("remember.proposal", text=inline(call.argument, LONGEST_FACT))
    return await confirmations.ask(call, "remember", question)


async def set_reach(call: Call) -> Reply | str:
    number, _, wanted = call.argument.partition(" ")
    memory = await named_memory(call, number)
    if not memory or memory.is_summary or wanted not in REACHES:
        return call.say("memories.gone")
    await records.set_reach(call.conn, memory.id, REACHES[REACHES.index(wanted)])
    if not await named_memory(call, number):  # it has just become too private for this chat
        return call.say("reach.private")
    return await remembered(call, memory.id)


async def named_memory(call: Call, number: str) -> Memory | None:
    """The memory with that id, if it is the person's and whoever sees the reply may read it."""
    return next(iter(await records.load_readable(call.conn, call.audience, [as_number(number) or 0])), None)


async def describe_reach(call: Call, memory: Memory) -> tuple[str, list[Button]]:
    """Where the fact is used, and a button for each other choice."""
    ((learned_in_private, heard_by_server),) = await fetch_rows(
        call.conn,
        "select c.private, c.open and f.learned_open from memories f join chats c on c.id = f.chat_id where f.id = %s",
        [memory.id],
    )
    reach = "private" if memory.reach == "here" and learned_in_private else memory.reach
    where: str = reach
    if reach == "here":
        where = "server" if heard_by_server else "here" if memory.chat_id == call.asker.chat_id else "there"
    choices = [other for other in REACHES if other != reach and not (other == "here" and learned_in_private)]
    buttons = [
        button(call.asker, call.say(f"reach.button.{other}"), "reach", memory.id, other) for other in choices
    ]
    return call.say(f"reach.{where}"), buttons


async def remembered(call: Call, id: int) -> Reply:
    (memory,) = await records.load(call.conn, [id])
    where, buttons = await describe_reach(call, memory)
    rows, asker = [buttons], call.asker
    if not asker.private:
        where = f"{call.say('remember.own')} {where}"
        if call.manages_chat and await records.load_readable(call.conn, Audience.of(asker), [id]):
            rows.append(
                [button(asker, call.say("remember.for_the_team"), "learn", f"{MEMORY_REFERENCE}{id}")]
            )
    return Reply(f"{call.say('remember.done', text=inline(memory.text))}\n\n{where}", rows)


def _unfit(call: Call, text: str) -> str | None:
    if not text:
        return call.say("remember.usage")
    if len(text) > LONGEST_FACT:
        return call.say("remember.too_long", limit=LONGEST_FACT, length=len(text))
    return None


DEFINITIONS = [
    Definition(
        "remember",
        remember,
        argument="text",
        argument_required=True,
        needs_identity=True,
        takes_reply=True,
        confirmed=remember,
        propose=_propose,
    ),
    Definition("edit", edit, Who.ANYONE_KNOWN, argument="text", argument_required=True, needs_identity=True),
    Definition("reach", set_reach, Who.ANYONE_KNOWN, listed=False),
]
