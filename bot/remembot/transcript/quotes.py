"""The message that another replies to. It is stored under its own author, so that their erase reaches it."""

import re
from dataclasses import replace
from typing import Literal

from psycopg.types.range import Int4Range

from remembot.base.contract import Incoming, Quote, Text
from remembot.db.pool import Connection, fetch_value
from remembot.people import asker
from remembot.transcript import messages as transcript

# In only one of a stored text and its look on the screen: the address of a link, the number of a citation.
_LETTERS = re.compile(r"\(https?://[^\s()]{0,2000}\)|\[[0-9, ]{1,20}\]|([^\W_])")


async def resolve_quote(conn: Connection, incoming: Incoming, content: Text) -> Text:
    """Turns the quote into a reference, and adds its files to the message's own, unless it has been erased."""
    quote = content.quote
    if not quote or not (state := await _ensure_stored(conn, incoming, quote)):
        return content
    # A thread's first message comes with every turn there, and its files need reading only once.
    files = quote.attachments if content.reply_to or state == "new" else ()
    return replace(content, reply_to=quote.id, attachments=(*content.attachments, *files))


async def stored_id(conn: Connection, incoming: Incoming, quote: Quote) -> int | None:
    """None if it has been erased, or was a command or the reply to one."""
    await _ensure_stored(conn, incoming, quote)
    query = "select message_id from platform_ids join chats c on c.id = chat_id where key = %s and platform_id = %s"
    id: int | None = await fetch_value(conn, query, [incoming.chat.key, quote.id])
    return id


async def place_of_selection(conn: Connection, incoming: Incoming, content: Text) -> Int4Range | None:
    """Where the selected part is in the stored text of the message replied to."""
    if not (content.quote and content.quote.selected):
        return None
    query = """
        select text from platform_ids seen join messages m on m.id = message_id
        where seen.chat_id = (select id from chats where key = %s) and platform_id = %s
    """
    whole = await fetch_value(conn, query, [incoming.chat.key, content.reply_to])
    return _place(whole, content.quote.selected) if whole else None


def _place(whole: str, part: str) -> Int4Range | None:
    """The bot's own words are stored as Markdown, so failing an exact match only letters and digits count."""
    if (start := whole.find(part)) >= 0:
        return Int4Range(start, start + len(part))
    letters = [found for found in _LETTERS.finditer(whole) if found[1]]
    sought = "".join(_LETTERS.findall(part))
    if not sought or (first := "".join(found[1] for found in letters).find(sought)) < 0:
        return None
    return Int4Range(letters[first].start(), letters[first + len(sought) - 1].end())


async def selected_by(conn: Connection, message_id: int) -> slice | None:
    """Of the text of the message that it replies to."""
    span = await fetch_value(conn, "select selected from messages where id = %s", [message_id])
    return slice(span.lower, span.upper) if span else None


async def _ensure_stored(conn: Connection, incoming: Incoming, quote: Quote) -> Literal["held", "new"] | None:
    # A thread's first message was sent in the channel above it.
    known = await fetch_value(
        conn,
        """
        select case when bool_or(message_id is null) then 'erased' when bool_or(c.key = %(chat)s) then 'here' end
        from chats c join platform_ids on chat_id = c.id where c.key in (%(chat)s, %(parent)s) and platform_id = %(id)s
        """,
        {"chat": incoming.chat.key, "parent": incoming.chat.parent, "id": quote.id},
    )
    if known:
        return "held" if known == "here" else None
    # What the bot said and did not keep was the reply to a command.
    if quote.author is None or quote.text.startswith("/") or not quote.text.strip():
        return None
    async with conn.transaction():
        author = await asker.meet(conn, quote.author, incoming.chat)
        as_sent = replace(incoming, author=quote.author, id=quote.id, time=quote.time)
        said = Text(quote.text, forwarded=quote.forwarded, origin=quote.origin)
        # Its author did not address the bot, so it is kept only while the conversation lasts.
        added = await transcript.add(conn, replace(author, memory_on=False), as_sent, said)
    return "new" if added else None
