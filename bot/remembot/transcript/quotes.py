"""The message that another replies to. It is stored under its own author, so that their erase reaches it."""

from dataclasses import replace
from typing import Literal

from remembot import people
from remembot.contract import Incoming, Quote, Text
from remembot.db.pool import Connection, fetch_value
from remembot.transcript import messages as transcript


async def resolve_quote(conn: Connection, incoming: Incoming, content: Text) -> Text:
    """Turns the quote into a reference, and adds its files to the message's own, unless it has been erased."""
    quote = content.quote
    if not quote or not (state := await _ensure_stored(conn, incoming, quote)):
        return content
    # A thread's first message comes with every turn there, and its files need reading only once.
    files = quote.attachments if content.reply_to or state == "new" else ()
    return replace(content, reply_to=quote.id, attachments=(*content.attachments, *files))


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
        author = await people.meet(conn, quote.author, incoming.chat)
        as_sent = replace(incoming, author=quote.author, id=quote.id, time=quote.time)
        # Its author did not address the bot, so it is kept only while the conversation lasts.
        added = await transcript.add(conn, replace(author, memory_on=False), as_sent, Text(quote.text))
    return "new" if added else None
