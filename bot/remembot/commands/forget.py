"""/forget. What matches is in `erase.selection`, and what then goes is in `erase.erase`."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from remembot.base.contract import Reply
from remembot.base.masking import CARD, SECRET
from remembot.base.text import as_number, inline, shorten
from remembot.base.wording import catalogue, in_any_language
from remembot.commands import confirmations
from remembot.commands.definition import (
    MEMORY_REFERENCE,
    MESSAGE_REFERENCE,
    Call,
    Definition,
    Services,
    Who,
    button,
)
from remembot.commands.forget_preview import preview
from remembot.db.pool import Connection, fetch_column
from remembot.erase import selection as select
from remembot.erase.copies import changed_with
from remembot.erase.erase import erase, erase_person
from remembot.erase.selection import Selection
from remembot.erase.trail import Trail
from remembot.memory import records
from remembot.memory.search import search_memories
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.people.guard import withhold_the_past
from remembot.search.backfill import embed_own
from remembot.search.phrase import Phrase
from remembot.search.query import prepare_query
from remembot.transcript import messages as transcript
from remembot.transcript.recall import search_messages

_SUGGESTIONS = 25
_LIKELY = 5


_WRAPPING = "\"'“”‘’「」《》`*.,!?。，！？ "
_LEAD_IN = re.compile(
    r"^(?:(?:please|all|everything|anything|about|that|the fact|what I said)\s+)+|^(?:关于|關於|有关|有關)",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"(?:\splease|的?(?:[这這那]件)?事情?|的[内內]容)$", re.IGNORECASE)


async def forget(call: Call) -> Reply | str:
    if not call.argument:
        return call.say("forget.usage")
    await withhold_the_past(call.conn, call.asker.accounts, call.sent_at)
    selection = await _select(call)
    if not await _is_just_the_fact_named(call, selection):
        return await _ask(call, selection)
    shown = await records.load_readable(call.conn, call.audience, [fact.id for fact in selection.facts])
    await erase(call.conn, selection, before=call.request_id)
    return call.say("forget.done_fact", text=inline(shown[0].text)) if shown else call.say("forget.done")


async def propose(call: Call) -> Reply | str:
    return await _ask(call, await _select(call))


async def _ask(call: Call, selection: Selection) -> Reply | str:
    say, by_button = call.say, _reference(call) is not None
    likely = [] if by_button or selection.everything else await _likely(call, selection)
    lines = "\n".join(f"{n}. {inline(text, 140)}" for n, (text, _) in enumerate(likely, 1))
    buttons = [[button(call.asker, str(n), "forget", name) for n, (_, name) in enumerate(likely, 1)]] * bool(
        likely
    )
    if selection or selection.uploads or selection.everything:
        question = await confirmations.ask(call, "forget", await preview(call, selection))
        also = f"\n\n{say('forget.also_likely')}\n\n{lines}" * bool(likely)
        return Reply(question.markdown + also, [*question.buttons, *buttons])
    # A /yes sent now must not confirm some earlier question.
    await confirmations.take(call.conn, call.asker.person_id, call.asker.chat_id)
    if reference := _reference(call):
        if reference[0] == MEMORY_REFERENCE:
            return say("memories.gone")
        held = await transcript.load_readable(call.conn, call.audience, [reference[1]])
        return say("forget.not_yours" if held else "forget.not_held")
    miss = say("forget.masked" if _is_masked(call.argument) else "forget.no_match")
    paragraphs = [miss, *[say("forget.likely"), lines] * bool(likely), say("forget.how_else")]
    return Reply(call.pointing_to_private("\n\n".join(paragraphs)), buttons)


async def _likely(call: Call, selection: Selection) -> list[tuple[str, str]]:
    """What may mean the same in other words, each with its reference. After a miss, the nearest however far."""
    query = await prepare_query(call.services.vectors, readings(call.argument)[-1])
    facts = [
        (found.memory.text, f"{MEMORY_REFERENCE}{found.memory.id}")
        for found in await search_memories(call.conn, call.audience, query)
        if not found.memory.is_summary
        and not found.until
        and found.memory not in selection.memories
        and (found.relevant or not selection)
    ]
    if selection:
        return facts[:_LIKELY]
    await embed_own(lambda: nullcontext(call.conn), call.services.vectors, query, call.asker.accounts)
    messages = [
        (found.message.text, f"{MESSAGE_REFERENCE}{found.message.id}")
        for found in await search_messages(call.conn, replace(call.audience, rooms=()), query)
        if found.message.author_id in call.asker.accounts
        and not any(text in found.message.text for text, _ in facts)
    ][: max(_LIKELY - len(facts), 1)]
    return facts[: _LIKELY - len(messages)] + messages


async def suggest(
    services: Services, conn: Connection, asker: Asker, typed: str
) -> Sequence[tuple[str, str]]:
    audience = Audience.only(asker)
    memories = [m for m in await records.current(conn, audience) if typed.casefold() in m.text.casefold()]
    if typed.strip():
        found = await search_memories(conn, audience, await prepare_query(services.vectors, typed))
        memories += [f.memory for f in found if f.relevant and f.memory not in memories]
    facts = [memory for memory in memories if not memory.is_summary][:_SUGGESTIONS]
    return [(shorten(" ".join(fact.text.split()), 100), f"{MEMORY_REFERENCE}{fact.id}") for fact in facts]


async def confirmed(call: Call) -> str:
    """Selects afresh, because a summary or a fact may have been made since the preview."""
    await withhold_the_past(call.conn, call.asker.accounts, call.sent_at)
    selection = await _select(call)
    if selection.everything:
        await erase_person(call.conn, selection, before=call.request_id, sent_at=call.sent_at)
        return call.say("forget.all_done")
    await erase(call.conn, selection, before=call.request_id)
    return call.say("forget.done")


async def _select(call: Call) -> Selection:
    conn, accounts, before = call.conn, call.asker.accounts, call.request_id
    if _means_all(call):
        return await select.everything(conn, accounts, before=before)
    if reference := _reference(call):
        return await _select_named(call, *reference)
    selection = Selection(accounts)
    for reading in readings(call.argument) * (not _is_masked(call.argument)):
        if selection := await select.by_phrase(conn, accounts, Phrase(reading), before=before):
            break
    return selection


async def _select_named(call: Call, kind: str, id: int) -> Selection:
    conn, accounts = call.conn, call.asker.accounts
    owner = replace(Audience.only(call.asker), accounts=accounts, auditing=True)
    if kind == MESSAGE_REFERENCE:
        query = """
            select m.id from messages m join messages q on q.id = m.turn where m.id = %s and q.author_id = any(%s)
        """
        return await select.by_messages(conn, accounts, await fetch_column(conn, query, [id, accounts]))
    for memory in await records.load_readable(conn, owner, [id]):
        if SECRET in memory.text or CARD in memory.text:  # others with that text hide something else
            return await select.by_memories(conn, accounts, [id])
        phrase = Phrase(readings(memory.text)[0])
        return await select.by_phrase(conn, accounts, phrase, before=call.request_id, fact=memory)
    return Selection(accounts)


def _reference(call: Call) -> tuple[str, int] | None:
    kind, colon, number = call.argument.partition(":")
    id = as_number(number)
    return (
        (kind + colon, id)
        if id is not None and kind + colon in (MEMORY_REFERENCE, MESSAGE_REFERENCE)
        else None
    )


def _is_masked(argument: str) -> bool:
    """The secret was never stored, and its placeholder stands for every other one too."""
    return SECRET in argument or CARD in argument


def _means_all(call: Call) -> bool:
    """In English, their own language or another script. Spanish "todo" is an English speaker's list of tasks."""
    words = {word for word in in_any_language("forget.all") if not word.isascii()}
    for language in ("en", call.say.language):
        words.update(catalogue(language).get("forget.all", "all").split(", "))
    return any(reading.casefold() in words for reading in readings(call.argument))


async def _is_just_the_fact_named(call: Call, selection: Selection) -> bool:
    """Whether they named one fact in full, and it and its source are all that would go, besides what was made from that."""
    if (
        len(selection.facts) != 1
        or len(selection.own_messages) > 1
        or selection.documents
        or selection.uploads
        or selection.reminders
    ):
        return False
    (fact,) = selection.facts
    if _reference(call) != (MEMORY_REFERENCE, fact.id) and not (
        selection.phrase and selection.phrase.is_all_of(fact.text)
    ):
        return False
    sources = await fetch_column(
        call.conn, "select message_id from memory_sources where memory_id = %s", [fact.id]
    )
    summaries = await fetch_column(
        call.conn,
        "select f.id from messages m join memories f using (segment_id) where m.id = any(%s)",
        [sources],
    )
    return (
        all(message.id in sources for message in selection.own_messages)
        and all(memory.id in summaries for memory in selection.memories if memory.is_summary)
        and not await changed_with(call.conn, selection, await Trail.of(call.conn, selection))
    )


def readings(argument: str) -> list[str]:
    """The words without their quotation marks, and then without a lead-in such as "that" or "about"."""
    bare = argument.strip(_WRAPPING) or argument.strip()
    core = _TRAILER.sub("", _LEAD_IN.sub("", bare)).rstrip().strip(_WRAPPING)
    return [reading for reading in dict.fromkeys((bare, core)) if reading]


DEFINITIONS = [
    Definition(
        "forget",
        forget,
        Who.ANYONE_KNOWN,
        argument="text",
        argument_required=True,
        takes_reply=True,
        confirmed=confirmed,
        propose=propose,
        suggest=suggest,
    )
]
