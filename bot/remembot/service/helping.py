"""Which messages get an answer, though not addressed to the bot, where it is set to answer everything.

On a server that is a help channel: the bot answers each new post, and leaves people's talk to them.
"""

from remembot.base.contract import Incoming, Text
from remembot.db.pool import Connection, fetch_value
from remembot.knowledge.search.smalltalk import is_chatter
from remembot.people.chat_options import Manners
from remembot.search.terms import located_words
from remembot.transcript.questions import last_question

_READ = 400
# So few words are a reaction, in any language: "lmao", "same here".
_WORDS_OF_A_REACTION = 2


async def calls_for_an_answer(conn: Connection, incoming: Incoming, content: Text, manners: Manners) -> bool:
    if manners.mode == "mention" or not content.text.strip():
        return False
    if not incoming.chat.server or content.stance == "opens":
        return True
    if content.stance == "aside":
        return False
    asks, slight = bool(last_question(content.text[-_READ:])), _is_slight(content.text)
    if not manners.inherited and (asks or not slight):
        return True
    if content.stance != "follows" or (answer := await _last_answer_to(conn, incoming)) is None:
        return False
    # They go on with the bot, and nobody has come between.
    return asks or (bool(last_question(answer)) and not (manners.inherited and is_chatter(content.text)))


def _is_slight(text: str) -> bool:
    start = text[:_READ]
    words = {start[word.start : word.end].casefold() for word in located_words(start)}
    return len(words) <= _WORDS_OF_A_REACTION or is_chatter(text)


async def _last_answer_to(conn: Connection, incoming: Incoming) -> str | None:
    """Its ending, if the latest that is stored in the chat is an answer to this person."""
    query = f"""
        select right(last.text, {_READ}) from (
            select * from messages where chat_id = (select id from chats where key = %s)
            order by sent_at desc, turn desc, id desc limit 1
        ) last join messages q on q.id = last.answers join people p on p.id = q.author_id where p.key = %s
    """
    answer: str | None = await fetch_value(conn, query, [incoming.chat.key, incoming.author.key])
    return answer
