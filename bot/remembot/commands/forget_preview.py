"""What /forget would take, in words. A shared chat is shown only what it may read."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.base.text import inline
from remembot.commands.definition import Call
from remembot.erase.copies import changed_with
from remembot.erase.holdings import own_rows
from remembot.erase.selection import Selection
from remembot.erase.trail import Trail
from remembot.knowledge import documents
from remembot.memory import records
from remembot.reminders import records as reminders
from remembot.transcript import messages as transcript

_MOST_OF_A_KIND = 25


async def preview(call: Call, selection: Selection) -> str:
    say = call.say
    lines = await _chosen(call, selection)
    heading = "all_preview" if selection.everything else "preview" if lines else "preview_unseen"
    paragraphs = ["\n- ".join([say(f"forget.{heading}"), *lines])]
    trail = await Trail.of(call.conn, selection)
    seen = [
        id
        for id, chat_id in trail.replies_lost.items()
        if call.audience.private or chat_id == call.asker.chat_id
    ]
    blanked = sum(id in trail.blanked for id in seen)
    counts = {
        "answers": len(selection.own_messages) * bool(lines),
        "blanked": blanked,
        "deleted": len(seen) - blanked,
    }
    sentences = [say(f"forget.{name}", count=count) for name, count in counts.items() if count]
    sentences += [say("forget.no_other_reply")] * (not seen)
    copies = await _count(call, await changed_with(call.conn, selection, trail))
    paragraphs.append(" ".join(sentences + [say("forget.copies", count=copies)] * bool(copies)))
    if not call.audience.private:
        paragraphs.append(say("forget.elsewhere_too"))
    return "\n\n".join(paragraphs)


async def _count(call: Call, copies: Selection) -> int:
    notes = {note.id for note in copies.documents}.union(copies.reworded_notes)
    facts = [*copies.memories, *await records.load(call.conn, copies.reworded_facts)]
    if not call.audience.private:
        notes &= {document.id for document in await documents.readable(call.conn, call.audience)}
        facts = [fact for fact in facts if fact.chat_id == call.asker.chat_id]
    return len(notes) + len(facts)


async def _chosen(call: Call, selection: Selection) -> list[str]:
    say, conn, audience = call.say, call.conn, replace(call.audience, auditing=True)

    def listed(lines: Sequence[str]) -> list[str]:
        more = len(lines) - _MOST_OF_A_KIND
        return [*lines[:_MOST_OF_A_KIND], *[say("forget.more", count=more)] * (more > 0)]

    memories = await records.load_readable(conn, audience, [memory.id for memory in selection.memories])
    facts = [memory for memory in memories if not memory.is_summary]
    summaries = len(memories) - len(facts) or len(selection.segments) * audience.private
    messages = await transcript.load_readable(conn, audience, [message.id for message in selection.messages])
    if selection.everything:
        lines = [say("forget.facts", count=len(facts)), say("forget.messages", count=len(messages))]
    else:
        lines = listed([inline(fact.text, 140) for fact in facts]) + listed(
            [
                say(
                    "forget.reply" if m.from_bot else "forget.message",
                    date=call.asker.calendar.write_day(m.sent_at),
                    text=inline(m.text, 100),
                )
                for m in sorted(messages, key=lambda m: m.from_bot)
            ]
        )
    readable = {document.id for document in await documents.readable(conn, audience)}
    files = {d.id: d.name for d in selection.documents if audience.private or d.id in readable}
    uploads = [
        upload for upload in selection.uploads if audience.private or upload.chat_id == audience.chat_id
    ]
    rows = (
        await own_rows(conn, selection.accounts, selection.phrase, audience)
        if selection.phrase or selection.everything
        else []
    )
    owed = await reminders.readable(conn, audience, [reminder.id for reminder in selection.reminders])
    return [
        *lines,
        *listed([say("remind.in_preview", text=inline(reminder.text, 100)) for reminder in owed]),
        *listed([say(row.rule.preview, text=inline(row.text, 100)) for row in rows if row.rule.preview]),
        *[say("forget.summaries", count=summaries)] * bool(summaries),
        *listed([say("forget.file", name=inline(name, 100)) for name in files.values()]),
        *listed([say("forget.upload", name=inline(upload.name, 100)) for upload in uploads]),
    ]
