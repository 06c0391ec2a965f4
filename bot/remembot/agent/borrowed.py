"""Messages from a server's other channels. They are cited as passages are."""

from collections.abc import Sequence

from remembot.agent.state import Turn
from remembot.base.wording import Words
from remembot.db.pool import Connection
from remembot.knowledge.documents import Passage
from remembot.transcript.messages import Message
from remembot.transcript.whereabouts import whereabouts


def borrowed_among(turn: Turn, messages: Sequence[Message]) -> list[Message]:
    return [m for m in messages if m.chat_id != turn.asker.chat_id] if turn.asker.rooms else []


async def as_passages(conn: Connection, turn: Turn, messages: Sequence[Message]) -> list[Passage]:
    """Each has its message's id, negated."""
    say, places = Words(turn.asker.language), await whereabouts(conn, turn.sender, [m.id for m in messages])
    passages = []
    for message in messages:
        if place := places.get(message.id):
            day = turn.asker.calendar.write_day(message.sent_at)
            source = say("sources.message", name=message.author_name, room=place.room, date=day)
            passages.append(Passage(-message.id, 0, source, place.link, source, "", None, None, message.text))
    return passages
