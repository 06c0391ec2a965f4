"""Everything held about a person, as plain data. docs/privacy.md describes the format."""

from typing import Any

from remembot.db.pool import Connection, fetch_column
from remembot.memory.records import MEMORIES
from remembot.people import Asker
from remembot.privacy.audience import Audience


async def held_about(conn: Connection, asker: Asker, audience: Audience) -> dict[str, Any]:
    # For their own eyes, their private chats count whole, whichever one they ask from.
    own_chat = "c.private" if audience.private else "false"
    queries = {
        "accounts": f"""
            select key, language, memory_on, nullif(forgotten_before, '-infinity') as forgotten_before from people
            where id = {"any(%(accounts)s)" if audience.private else "%(person)s"} order by id
        """,
        "memories": f"""
            select f.id, s.value ->> 'text' as text, s.value ->> 'kind' as kind, s.value ->> 'topic' as topic,
                f.importance, nullif(s.value ->> 'date', '') as date, f.requested, f.reach, f.learned_at,
                array(select message_id from memory_sources where memory_id = f.id order by 1) as sources
                {", c.key as chat, f.used_at, f.superseded_by" if audience.private else ""}
            from {MEMORIES} join chats c on c.id = f.chat_id where {audience.memories("f")} order by f.id
        """,
        "messages": f"""
            select m.id, c.key as chat, m.sent_at as time, m.answers is not null as from_bot,
                nullif(m.author_name, '') as name, m.text, m.answers, m.forwarded
            from messages q join chats c on c.id = q.chat_id join messages m on m.id = q.id or m.answers = q.id
            where q.author_id = any(%(accounts)s) and ({audience.messages("m")} or {own_chat})
            order by c.id, m.sent_at, m.turn, m.id
        """,
        "documents": f"""
            select d.name, d.url, c.key as chat, d.added_at,
                array(select p.text from passages p join document_versions v on v.id = p.version_id
                    where v.document_id = d.id and ({own_chat} or d.message_id is not null) order by p.id) as passages
            from documents d join chats c on c.id = d.chat_id
            where d.person_id = any(%(accounts)s) and ({"true" if audience.private else audience.documents("d")}) order by d.id
        """,
        "private_chat_summaries": f"""
            select c.key as chat, s.first_at, s.last_at, s.summary from segments s join chats c on c.id = s.chat_id
            where {own_chat} and s.summary <> ''
            and c.id in (select chat_id from messages where author_id = any(%(accounts)s)) order by s.id
        """,
    }
    params = audience.params | {"person": asker.person_id}
    return {"format": 1} | {
        name: await fetch_column(conn, f"select row_to_json(held) from ({query}) held", params)
        for name, query in queries.items()
    }
