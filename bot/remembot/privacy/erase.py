"""What an erase removes. Call these inside a transaction, having locked the people concerned."""

from dataclasses import dataclass, field
from datetime import datetime

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.knowledge import documents
from remembot.memory import records
from remembot.memory.checkpoints import drop_checkpoints
from remembot.privacy.guard import invalidate_people
from remembot.privacy.selection import Selection
from remembot.search.terms import distinctive_words


@dataclass
class _Reach:
    """Everything that goes, by id."""

    messages: set[int]
    memories: set[int]
    segments: set[int] = field(default_factory=set)
    documents: set[int] = field(default_factory=set)
    chats: set[int] = field(default_factory=set)


async def erase(conn: Connection, selection: Selection, *, before: int | None = None) -> None:
    """`before` is the id of the request that asks for this. It is spared, and so is what was sent after it."""
    accounts = await invalidate_people(conn, selection.accounts)
    reach = await _follow(conn, selection)
    await _reopen_segments(conn, reach)
    await records.remove(conn, reach.memories)
    await documents.remove(conn, reach.documents)
    # Terms, vectors, source links and queued turns go by cascade. The platform's ids stay, pointing nowhere.
    await conn.execute("delete from messages where id = any(%s)", [list(reach.messages)])
    await conn.execute(
        """
        delete from segments s where id = any(%s)
        and not exists (select from messages where segment_id = s.id)
        and not exists (select from memories where segment_id = s.id)
        """,
        [list(reach.segments)],
    )
    await _clear_queued_work(conn, selection, accounts, reach, before)
    await drop_checkpoints(conn, reach.chats)


async def erase_person(conn: Connection, selection: Selection, *, before: int, sent_at: datetime) -> None:
    """Erases `selection.everything`, and shuts the door on what they said earlier but we have not seen."""
    await erase(conn, selection, before=before)
    params = {"accounts": selection.accounts, "before": before, "sent_at": sent_at}
    await conn.execute("delete from requests where person_id = any(%(accounts)s) and id < %(before)s", params)
    await conn.execute("update documents set person_id = null where person_id = any(%(accounts)s)", params)
    await conn.execute(
        "update people set forgotten_before = greatest(forgotten_before, %(sent_at)s) where id = any(%(accounts)s)",
        params,
    )


async def _follow(conn: Connection, selection: Selection) -> _Reach:
    """Follows the text into summaries and replies, and from those into the replies that repeated them."""
    reach = _Reach({m.id for m in selection.messages}, {m.id for m in selection.memories})
    texts = [fact.text for fact in selection.facts] + [message.text for message in selection.own_messages]
    if selection.phrase:
        texts.append(selection.phrase.text)
    else:
        texts += [memory.text for memory in selection.memories if memory.is_summary]
        texts += [message.text for message in selection.messages if message.from_bot]
    words = set().union(*map(distinctive_words, texts))
    words |= await _take_documents(conn, selection, reach)
    await _lock_chats(conn, reach, {memory.chat_id for memory in selection.memories})
    await _take_running_summaries(conn, selection, reach)
    while True:
        await _take_answers_and_summaries(conn, reach)
        echoes = {
            id
            for id, text in await _replies_given(conn, selection.accounts, reach)
            if not words.isdisjoint(distinctive_words(text))
            or (selection.phrase and selection.phrase.occurs_in(text))
        }
        if not echoes:
            return reach
        reach.messages |= echoes


async def _lock_chats(conn: Connection, reach: _Reach, chat_ids: set[int]) -> None:
    """From here on no turn or summary in these chats can commit, so what is read next is complete."""
    await conn.execute(
        "update chats set erasures = erasures + 1 where id = any(%s)", [list(chat_ids - reach.chats)]
    )
    reach.chats |= chat_ids


async def _take_documents(conn: Connection, selection: Selection, reach: _Reach) -> set[str]:
    """Those selected, and files attached to an erased message. Returns their words."""
    rows = await fetch_rows(
        conn,
        """
        select d.id, c.id from documents d join chats home on home.id = d.chat_id
        join chats c on c.id = home.id or d.message_id is null and (
            c.server = home.server or c.parent = coalesce(home.parent, home.key) or c.key = home.parent
        )
        where d.id = any(%s) or d.message_id = any(%s)
        """,
        [selection.documents, list(reach.messages)],
    )
    if not rows:
        return set()
    reach.documents = {id for id, _ in rows}
    await _lock_chats(conn, reach, {chat_id for _, chat_id in rows})
    return {word async for text in documents.texts(conn, reach.documents) for word in distinctive_words(text)}


async def _take_running_summaries(conn: Connection, selection: Selection, reach: _Reach) -> None:
    """A private chat's summary may hold the phrase though no message does. It is emptied, not written again."""
    if not selection.phrase:
        return
    summaries = await fetch_rows(
        conn,
        """
        select s.id, s.chat_id, s.summary from segments s join chats c on c.id = s.chat_id
        where c.private and s.summary <> '' and c.id in (select chat_id from messages where author_id = any(%s))
        """,
        [selection.accounts],
    )
    holding = {id: chat_id for id, chat_id, summary in summaries if selection.phrase.occurs_in(summary)}
    await _lock_chats(conn, reach, set(holding.values()))
    await conn.execute("update segments set summary = '' where id = any(%s)", [list(holding)])
    reach.segments |= holding.keys()


async def _take_answers_and_summaries(conn: Connection, reach: _Reach) -> None:
    chats = await fetch_column(
        conn, "select distinct chat_id from messages where id = any(%s)", [list(reach.messages)]
    )
    await _lock_chats(conn, reach, set(chats))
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


async def _replies_given(conn: Connection, accounts: list[int], reach: _Reach) -> list[tuple[int, str]]:
    return await fetch_rows(
        conn,
        """
        select reply.id, reply.text from reply_sources s join messages reply on reply.id = s.reply_id
        where (s.chat_id = any(%(chats)s) or s.accounts && %(accounts)s::bigint[])
        and s.reply_id not in (select unnest(%(messages)s::bigint[]))
        and (
            s.memories && %(memories)s::bigint[] or s.segments && %(segments)s::bigint[]
            or s.documents && %(documents)s::bigint[]
            or exists (select from unnest(s.recent || s.messages) id where id in (select unnest(%(messages)s::bigint[])))
        )
        """,
        {"accounts": accounts} | {name: list(ids) for name, ids in vars(reach).items()},
    )


async def _reopen_segments(conn: Connection, reach: _Reach) -> None:
    """Their summaries will be written again from what is left. Facts are not taken a second time."""
    await conn.execute(
        """
        update segments s set summary = null, due_at = now(), failures = 0,
            summarised = array(select unnest(s.summarised) except select unnest(lost.authors))
        from (select segment_id, array_agg(author_id) as authors from messages where id = any(%s) group by 1) lost
        where s.id = lost.segment_id
        """,
        [list(reach.messages)],
    )


async def _clear_queued_work(
    conn: Connection, selection: Selection, accounts: list[int], reach: _Reach, before: int | None
) -> None:
    params = {"accounts": accounts, "chats": list(reach.chats), "before": before}
    # A turn whose stored reply has gone, or was a list of search results, is answered afresh.
    await conn.execute(
        """
        update requests r set reply = null
        where (person_id = any(%(accounts)s) or chat_id = any(%(chats)s)) and message_id is not null
        and reply is not null and not exists (select from messages where answers = r.message_id)
        """,
        params,
    )
    commands = await fetch_rows(
        conn,
        """
        select id, argument, reply ->> 'markdown', reply ->> 'file' is not null from requests
        where person_id = any(%(accounts)s) and command is not null and id is distinct from %(before)s
        """,
        params,
    )
    texts = [memory.text for memory in selection.memories] + [message.text for message in selection.messages]
    words = set().union(*map(distinctive_words, texts))
    doomed = [
        id
        for id, argument, reply, has_file in commands
        if has_file
        or (reply and not words.isdisjoint(distinctive_words(reply)))
        or (selection.phrase and id < (before or 0) and selection.phrase.occurs_in(argument))
    ]
    await conn.execute("delete from requests where id = any(%s)", [doomed])
    await conn.execute("delete from confirmations where person_id = any(%(accounts)s)", params)
