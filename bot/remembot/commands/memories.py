"""/memories: pages grouped by topic, search, and one memory with its buttons."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil

from remembot.base.contract import Button, Reply
from remembot.base.text import as_number, inline
from remembot.commands.definition import MEMORY_REFERENCE, Call, Definition, Who, button
from remembot.commands.remember import describe_reach, named_memory
from remembot.memory import records
from remembot.memory.records import LONGEST_FACT, Memory
from remembot.memory.search import search_memories
from remembot.search.query import prepare_query

_PAGE = 10
_LINE = 140  # so that a full page is one message on every platform
_ROW = 5


async def memories(call: Call) -> Reply | str:
    if not call.argument:
        return await page(call)
    found = await search_memories(
        call.conn, call.audience, await prepare_query(call.services.vectors, call.argument)
    )
    if not (best := [f.memory for f in found if f.relevant and not f.until][:_PAGE]):
        return call.pointing_to_private(call.say("memories.no_match"))
    lines = [call.say("memories.found"), "", *_numbered(best, 1), "", call.say("memories.choose")]
    return Reply(call.pointing_to_private("\n".join(lines)), _number_buttons(call, best, 1, 1))


async def page(call: Call) -> Reply | str:
    say = call.say
    history = await records.history(call.conn, call.audience)
    wanted, _, past = call.argument.partition(" ")
    past = past if history else ""
    memories = history if past else await records.current(call.conn, call.audience)
    if not memories:
        return call.pointing_to_private(
            say("memories.none" if call.audience.private else "memories.none_here")
        )
    memories.sort(key=lambda memory: (memory.is_summary, memory.topic in ("", "other"), memory.topic))
    pages = ceil(len(memories) / _PAGE)
    number = min(as_number(wanted) or 1, pages)
    first = (number - 1) * _PAGE + 1
    shown = memories[first - 1 :][:_PAGE]

    def heading(memory: Memory) -> str:
        if memory.is_summary:
            return say("memories.summaries")
        return say(f"topics.{memory.topic or 'other'}")

    lines, position = (
        [say("memories.history_heading" if past else "memories.heading", count=len(memories))],
        first,
    )
    for title, group in groupby(shown, heading):
        members = list(group)
        if len(members) < len(memories) or members[0].topic or members[0].is_summary:
            lines += ["", f"**{title}**"]
        lines += ["", *_numbered(members, position)]
        position += len(members)
    footer = f"{say('memories.page', page=number, pages=pages)} " if pages > 1 else ""
    lines += ["", footer + say("memories.choose")]
    turns = [
        button(call.asker, say(f"memories.{label}"), "memories_page", target, past)
        for label, target in (("previous", number - 1), ("next", number + 1))
        if 1 <= target <= pages
    ]
    if past:
        turns.append(button(call.asker, say("memories.back"), "memories_page", 1))
    elif history:
        turns.append(button(call.asker, say("memories.history"), "memories_page", 1, "past"))
    return Reply(
        call.pointing_to_private("\n".join(lines)),
        _number_buttons(call, shown, first, 1 if past else number) + [turns] * bool(turns),
    )


async def show(call: Call) -> Reply | str:
    number, _, page_number = call.argument.partition(" ")
    if not (memory := await named_memory(call, number)):
        return call.say("memories.gone")
    say, asker = call.say, call.asker
    about = say(
        "memories.requested" if memory.requested else "memories.learned",
        date=asker.calendar.write_day(memory.learned_at),
    )
    actions = [
        button(asker, say("memories.delete"), "forget", f"{MEMORY_REFERENCE}{memory.id}"),
        button(asker, say("memories.back"), "memories_page", as_number(page_number) or 1),
    ]
    if memory.is_summary:
        return Reply(f"{inline(memory.text, LONGEST_FACT)}\n\n{about}", [actions])
    if memory in await records.history(call.conn, call.audience):
        still_true = button(asker, say("memories.restore"), "memories_restore", memory.id)
        return Reply(
            f"{inline(memory.text, LONGEST_FACT)}\n\n{about} {say('memories.replaced')}",
            [[still_true, *actions]],
        )
    where, reach_buttons = await describe_reach(call, memory)
    earlier = await records.with_earlier_versions(call.conn, {memory.id}) - {memory.id}
    history = [
        say("memories.earlier", text=inline(version.text, _LINE))
        for version in reversed(await records.load_readable(call.conn, call.audience, earlier))
    ]
    paragraphs = [inline(memory.text, LONGEST_FACT), f"{about} {where}", *history[:3]]
    return Reply(
        "\n\n".join(paragraphs),
        [reach_buttons, [button(asker, say("memories.edit"), "edit", memory.id), *actions]],
    )


async def restore(call: Call) -> str:
    if not (memory := await named_memory(call, call.argument)) or memory.is_summary:
        return call.say("memories.gone")
    await records.restore(call.conn, memory.id, call.sent_at)
    return call.say("memories.restored", text=inline(memory.text))


def _numbered(memories: Sequence[Memory], first: int) -> list[str]:
    return [f"{n}. {inline(memory.text, _LINE)}" for n, memory in enumerate(memories, first)]


def _number_buttons(
    call: Call, memories: Sequence[Memory], first: int, page_number: int
) -> list[list[Button]]:
    buttons = [
        button(call.asker, str(n), "memories_show", m.id, page_number) for n, m in enumerate(memories, first)
    ]
    return [buttons[start : start + _ROW] for start in range(0, len(buttons), _ROW)]


DEFINITIONS = [
    Definition("memories", memories, Who.ANYONE_KNOWN, argument="search", needs_identity=True),
    Definition("memories_page", page, Who.ANYONE_KNOWN, listed=False),
    Definition("memories_restore", restore, Who.ANYONE_KNOWN, listed=False),
    Definition("memories_show", show, Who.ANYONE_KNOWN, listed=False),
]
