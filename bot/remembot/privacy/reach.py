"""Follows erased text into everything that was made from it, locking each chat that it gets to."""

from dataclasses import dataclass, field

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.knowledge import documents
from remembot.privacy.echoes import Echo
from remembot.privacy.selection import Selection

_HABIT_SAMPLE = 200


@dataclass
class Reach:
    """Everything that goes, by id."""

    echo: Echo
    messages: set[int]
    memories: set[int]
    segments: set[int]
    documents: set[int] = field(default_factory=set)
    chats: set[int] = field(default_factory=set)


async def follow(conn: Connection, selection: Selection) -> Reach:
    texts = [fact.text for fact in selection.facts] + [message.text for message in selection.own_messages]
    if selection.phrase:
        texts.append(selection.phrase.text)
    elif not texts:  # a reply or a summary is itself what was chosen
        texts = [message.text for message in selection.messages] + [
            memory.text for memory in selection.memories
        ]
    echo = Echo(texts, selection.phrase, kept=selection.new_text)
    reach = Reach(
        echo, {m.id for m in selection.messages}, {m.id for m in selection.memories}, set(selection.segments)
    )
    await _lock_chats(
        conn, reach, {memory.chat_id for memory in selection.memories} | set(selection.segments.values())
    )
    await _take_documents(conn, selection, reach)
    searched: set[int] | None = None
    while True:
        await _take_answers_and_summaries(conn, reach)
        if searched == reach.chats:
            return reach
        # Again only when the text turns out to have travelled to another chat.
        searched = set(reach.chats)
        await _take_echoes(conn, selection, reach)


async def _lock_chats(conn: Connection, reach: Reach, chat_ids: set[int]) -> None:
    """From here on no turn or summary in these chats can commit, so what is read next is complete."""
    await conn.execute(
        "update chats set erasures = erasures + 1 where id = any(%s)", [list(chat_ids - reach.chats)]
    )
    reach.chats |= chat_ids


async def _take_documents(conn: Connection, selection: Selection, reach: Reach) -> None:
    """Those selected, and files that came with an erased message or with a reply to one, which may be its files."""
    reach.documents = set(
        await fetch_column(
            conn,
            """
            select id from documents where id = any(%(documents)s) or message_id = any(
                %(messages)s::bigint[] || array(select id from messages where reply_to = any(%(messages)s))
            )
            """,
            {"documents": selection.documents, "messages": [m.id for m in selection.own_messages]},
        )
    )
    if not reach.documents:
        return
    # Every chat that could read a chat's document is locked. For a global one that would be all, so it is
    # only those that have been given it.
    chats = await fetch_column(
        conn,
        """
        select c.id from documents d join chats home on home.id = d.chat_id
        join chats c on c.id = home.id or d.message_id is null and (
            c.server = home.server or c.parent = coalesce(home.parent, home.key) or c.key = home.parent
        )
        where d.id = any(%(ids)s)
        union select chat_id from reply_sources where documents <> '{}' and documents && %(ids)s::bigint[]
        """,
        {"ids": list(reach.documents)},
    )
    if chats:
        await _lock_chats(conn, reach, set(chats))
        async for text in documents.texts(conn, reach.documents):
            reach.echo.add(text)


async def _take_answers_and_summaries(conn: Connection, reach: Reach) -> None:
    query = "select distinct chat_id from messages where id = any(%s)"
    await _lock_chats(conn, reach, set(await fetch_column(conn, query, [list(reach.messages)])))
    rows = await fetch_rows(
        conn,
        """
        select m.id, m.segment_id, summary.id from messages m
        left join memories summary on summary.segment_id = m.segment_id and summary.person_id = m.author_id
        where m.id = any(%(ids)s) or m.answers = any(%(ids)s)
        """,
        {"ids": list(reach.messages)},
    )
    reach.messages |= {id for id, _, _ in rows}
    reach.segments |= {segment for _, segment, _ in rows if segment}
    reach.memories |= {summary for _, _, summary in rows if summary}


async def _take_echoes(conn: Connection, selection: Selection, reach: Reach) -> None:
    """One pass in the order written is enough, since a reply can only have been given what came before it."""
    # `+ 0` keeps the planner from walking everyone's replies in the order of their ids.
    scope = "(s.chat_id = any(%(chats)s) or s.accounts && %(accounts)s::bigint[])"
    params = {"chats": list(reach.chats), "accounts": selection.accounts}
    replies = await fetch_rows(
        conn,
        f"""
        select r.id, r.text, r.segment_id, s.recent || s.messages, s.memories, s.segments, s.documents
        from reply_sources s join messages r on r.id = s.reply_id where {scope} and s.reply_id + 0 > %(since)s order by s.reply_id + 0
        """,
        params | {"since": selection.since},
    )
    erased, habits_known = (reach.messages, reach.memories, reach.segments, reach.documents), False
    for id, text, segment_id, *given in replies:
        if id in reach.messages or all(gone.isdisjoint(ids) for gone, ids in zip(erased, given, strict=True)):
            continue
        if not habits_known:
            earlier = f"""
                select r.id, r.text from reply_sources s join messages r on r.id = s.reply_id
                where {scope} and s.reply_id + 0 < %(first)s order by s.reply_id + 0 desc limit {_HABIT_SAMPLE}
            """
            rows = await fetch_rows(conn, earlier, params | {"first": id})
            reach.echo.discount(said for other, said in rows if other not in reach.messages)
            habits_known = True
        if reach.echo.heard_in(text):
            reach.messages.add(id)
            reach.segments |= {segment_id} - {None}
