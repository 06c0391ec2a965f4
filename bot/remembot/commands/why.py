"""/why."""

from remembot.base.text import inline
from remembot.commands.definition import Call, Definition, Who
from remembot.db.pool import fetch_rows
from remembot.knowledge import documents
from remembot.knowledge.names import locate
from remembot.memory import records
from remembot.people.audience import Audience
from remembot.transcript import messages as transcript

_MESSAGES_SHOWN = 10


async def why(call: Call) -> str:
    say, asker = call.say, call.asker
    rows = await fetch_rows(
        call.conn,
        """
        select q.text, s.memories, s.messages, s.passages, cardinality(s.recent), s.segments <> '{}', s.tools
        from reply_sources s join messages reply on reply.id = s.reply_id join messages q on q.id = reply.answers
        where s.chat_id = %s and q.author_id = %s order by s.reply_id desc limit 1
        """,
        [asker.chat_id, asker.person_id],
    )
    if not rows:
        return say("why.none")
    question, memory_ids, message_ids, passage_ids, recent, had_summary, tools = rows[0]
    memories = await records.load_readable(call.conn, call.audience, memory_ids)
    messages = await transcript.load_readable(call.conn, call.audience, message_ids)
    passages = await documents.load_passages(call.conn, Audience.of(asker), passage_ids)
    memories.sort(key=lambda memory: memory_ids.index(memory.id))
    messages.sort(key=lambda message: message_ids.index(message.id))
    message_lines = [
        f"{asker.calendar.write_day(m.sent_at)}, {say('why.me') if m.from_bot else inline(m.author_name)}: {inline(m.text, 120)}"
        for m in messages[:_MESSAGES_SHOWN]
    ]
    if len(messages) > _MESSAGES_SHOWN:
        message_lines.append(say("forget.more", count=len(messages) - _MESSAGES_SHOWN))
    sections = {
        "why.memories": [inline(memory.text, 160) for memory in memories],
        "why.messages": message_lines,
        "why.passages": [f"{locate(say, p)}: {inline(p.text, 120)}" for p in passages],
        "why.tools": [inline(tool) for tool in tools],
    }
    paragraphs = [say("why.heading", question=inline(question, 80))]
    paragraphs += ["\n- ".join([say(title), *lines]) for title, lines in sections.items() if lines]
    paragraphs.append(say("why.window", count=recent) + (f" {say('why.summary')}" if had_summary else ""))
    return call.pointing_to_private("\n\n".join(paragraphs))


DEFINITIONS = [Definition("why", why, Who.ANYONE_KNOWN)]
