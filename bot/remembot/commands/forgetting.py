"""/forget. What matches is in `privacy.selection`, and what then goes is in `privacy.erase`."""

from collections.abc import Sequence

from remembot.commands import confirmations
from remembot.commands.buttons import button
from remembot.commands.definition import Call, Definition, Who
from remembot.contract import Reply
from remembot.db.pool import Connection, fetch_column
from remembot.memory import records
from remembot.memory.search import search_memories
from remembot.people import Asker
from remembot.privacy import selection as select
from remembot.privacy.audience import Audience
from remembot.privacy.erase import erase, erase_person
from remembot.privacy.phrase import Phrase
from remembot.privacy.selection import Selection
from remembot.privacy.wishes import readings
from remembot.search.query import prepare_query
from remembot.search.terms import query_terms
from remembot.search.vectors import Vectors
from remembot.text import as_number, inline, shorten
from remembot.transcript import messages as transcript
from remembot.wording import catalogues

MEMORY_REFERENCE = "memory:"
"""With an id, names one memory: buttons and completions send this."""

_PREVIEW_LINES = 8
_SUGGESTIONS = 25
_NEAREST = 3


class ForgetCommands:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors

    @property
    def definitions(self) -> list[Definition]:
        return [
            Definition(
                "forget",
                self.forget,
                Who.ANYONE_KNOWN,
                argument="text",
                argument_required=True,
                confirmed=self.confirmed,
                propose=self.propose,
                suggest=self.suggest,
            )
        ]

    async def forget(self, call: Call) -> Reply | str:
        if not call.argument:
            return call.say("forget.usage")
        if _means_all(call):
            return await self.propose(call)
        selection = await self._select(call)
        # Words such as "it" or "this" may well have meant something else.
        if not (query_terms(call.argument) and await _is_one_fact(call.conn, selection)):
            return await self._ask(call, selection)
        shown = await records.load_readable(call.conn, call.audience, [fact.id for fact in selection.facts])
        await erase(call.conn, selection, before=call.request_id)
        return call.say("forget.done_fact", text=inline(shown[0].text)) if shown else call.say("forget.done")

    async def propose(self, call: Call) -> Reply | str:
        if _means_all(call):
            return await confirmations.ask(call, "forget", call.say("forget.all_preview"))
        return await self._ask(call, await self._select(call))

    async def _ask(self, call: Call, selection: Selection) -> Reply | str:
        if selection:
            return await confirmations.ask(call, "forget", await _preview(call, selection))
        # A /yes sent now must not confirm some earlier question.
        await confirmations.take(call.conn, call.asker.person_id, call.asker.chat_id)
        found = await search_memories(
            call.conn, call.audience, await prepare_query(self._vectors, call.argument)
        )
        near = list(
            enumerate([f.memory for f in found if f.relevant and not f.memory.is_summary][:_NEAREST], 1)
        )
        if not near or call.argument.startswith(MEMORY_REFERENCE):
            return call.say("forget.no_match")
        lines = [call.say("forget.nearest"), "", *(f"{n}. {inline(fact.text, 140)}" for n, fact in near)]
        return Reply(
            "\n".join(lines),
            [[button(call.asker, str(n), "forget", f"{MEMORY_REFERENCE}{fact.id}") for n, fact in near]],
        )

    async def confirmed(self, call: Call) -> str:
        """Selects afresh, because a summary or a fact may have been made since the preview."""
        if _means_all(call):
            everything = await select.everything(call.conn, call.asker.accounts, before=call.request_id)
            await erase_person(call.conn, everything, before=call.request_id, sent_at=call.sent_at)
            return call.say("forget.all_done")
        await erase(call.conn, await self._select(call), before=call.request_id)
        return call.say("forget.done")

    async def _select(self, call: Call) -> Selection:
        owner = Audience(call.asker.accounts, call.asker.chat_id, private=True)
        if call.argument.startswith(MEMORY_REFERENCE) and (
            id := as_number(call.argument.removeprefix(MEMORY_REFERENCE))
        ):
            for memory in await records.load_readable(call.conn, owner, [id]):
                return await select.by_phrase(
                    call.conn, owner.accounts, Phrase(readings(memory.text)[0]), {id}, before=call.request_id
                )
            return Selection(owner.accounts)
        for reading in readings(call.argument):
            query = await prepare_query(self._vectors, reading)
            if selection := await select.by_query(call.conn, owner, query, before=call.request_id):
                return selection
        return Selection(owner.accounts)

    async def suggest(self, conn: Connection, asker: Asker, typed: str) -> Sequence[tuple[str, str]]:
        audience = Audience.only(asker)
        memories = [m for m in await records.current(conn, audience) if typed.casefold() in m.text.casefold()]
        if typed.strip():
            found = await search_memories(conn, audience, await prepare_query(self._vectors, typed))
            memories += [f.memory for f in found if f.relevant and f.memory not in memories]
        facts = [memory for memory in memories if not memory.is_summary][:_SUGGESTIONS]
        return [(shorten(" ".join(fact.text.split()), 100), f"{MEMORY_REFERENCE}{fact.id}") for fact in facts]


def _means_all(call: Call) -> bool:
    """In any language that the bot speaks, since a platform does not always say which is the person's."""
    words = {
        word.strip()
        for language in catalogues().values()
        for word in language.get("forget.all", "").split(",")
    }
    return any(reading.casefold() in words for reading in readings(call.argument))


async def _is_one_fact(conn: Connection, selection: Selection) -> bool:
    """Whether one fact and its source are all that would go, besides what was made from that source."""
    if len(selection.facts) != 1 or len(selection.own_messages) > 1:
        return False
    sources = await fetch_column(
        conn, "select message_id from memory_sources where memory_id = %s", [selection.facts[0].id]
    )
    summaries = await fetch_column(
        conn,
        "select f.id from messages m join memories f using (segment_id) where m.id = any(%s)",
        [sources],
    )
    return all(message.turn in sources for message in selection.own_messages) and all(
        memory.id in summaries for memory in selection.memories if memory.is_summary
    )


async def _preview(call: Call, selection: Selection) -> str:
    say, audience = call.say, call.audience
    memories = await records.load_readable(call.conn, audience, [memory.id for memory in selection.memories])
    messages = await transcript.load_readable(
        call.conn, audience, [message.id for message in selection.messages]
    )
    lines = [inline(memory.text, 140) for memory in memories if not memory.is_summary]
    if (
        summaries := sum(memory.is_summary for memory in memories)
        or len(selection.segments) * audience.private
    ):
        lines.append(say("forget.summaries", count=summaries))
    lines += [
        say(
            "forget.reply" if m.from_bot else "forget.message",
            date=f"{m.sent_at:%Y-%m-%d}",
            text=inline(m.text, 100),
        )
        for m in sorted(messages, key=lambda m: m.from_bot)
    ]
    if len(lines) > _PREVIEW_LINES:
        lines[_PREVIEW_LINES - 1 :] = [say("forget.more", count=len(lines) - _PREVIEW_LINES + 1)]
    paragraphs = ["\n- ".join([say("forget.preview"), *lines]) if lines else say("forget.preview_unseen")]
    paragraphs.append(say("forget.consequences"))
    if not audience.private:
        paragraphs.append(say("forget.elsewhere_too"))
    return "\n\n".join(paragraphs)
