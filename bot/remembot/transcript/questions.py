"""The bot's question that a message answers. Without it, "Porto" says nothing."""

import re
from collections.abc import Sequence

from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.people.asker import Asker
from remembot.search.query import int_array
from remembot.search.terms import index_terms
from remembot.transcript.messages import Message

_SENTENCE = re.compile(r"(?:[^.!?。！？؟\n]|\.(?=\w))+([?？؟])?")
_ENDING_READ = 400


async def questions_before(conn: Connection, asker: Asker, own: Sequence[Message]) -> dict[int, str]:
    """By message: the last question in the reply that it follows, if that was a reply to the same person."""
    rows = await fetch_rows(
        conn,
        f"""
        select m.id, reply.id, right(reply.text, {_ENDING_READ}) from messages m, lateral (
            select id from messages q where q.chat_id = m.chat_id and q.author_id = m.author_id
            and (q.sent_at, q.turn, q.id) < (m.sent_at, m.turn, m.id) and q.sent_at > m.sent_at - interval '1 day'
            order by q.sent_at desc, q.turn desc, q.id desc limit 1
        ) previous join messages reply on reply.answers = previous.id
        where m.id = any(%s) and reply.id < m.id and coalesce(m.reply_to = reply.id, true)
        """,
        [[message.id for message in own]],
    )
    questions = {}
    for id, reply_id, ending in rows:
        asked = last_question(ending)
        if asked and (asker.private or not await _may_repeat_others(conn, asker, reply_id, asked)):
            questions[id] = asked
    return questions


def last_question(text: str) -> str:
    questions = [sentence[0] for sentence in _SENTENCE.finditer(text) if sentence[1]]
    return "".join(questions[-1:]).strip()


async def _may_repeat_others(conn: Connection, asker: Asker, reply_id: int, question: str) -> bool:
    """Their words must not reach this person's facts, where their erase would not find them."""
    query = """
        select exists (
            select from unnest(recent || messages) given (id) join messages m using (id)
            left join messages q on q.id = m.answers left join message_terms t on t.message_id = m.id
            where coalesce(m.author_id, q.author_id) <> %(person)s and coalesce(t.terms && %(terms)s::integer[], true)
        ) from reply_sources where reply_id = %(reply)s
    """
    params = {"person": asker.person_id, "reply": reply_id, "terms": int_array(index_terms(question))}
    return await fetch_value(conn, query, params) is not False
