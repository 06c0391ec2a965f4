"""What an erase removes. Call these inside a transaction, having locked the people concerned."""

from collections.abc import Collection
from datetime import datetime

from remembot.db.pool import Connection, fetch_rows
from remembot.knowledge import documents
from remembot.memory import records
from remembot.memory.checkpoints import drop_checkpoints
from remembot.privacy.guard import invalidate_people
from remembot.privacy.reach import Reach, follow
from remembot.privacy.selection import Selection


async def erase(conn: Connection, selection: Selection, *, before: int | None = None) -> None:
    """`before` is the id of the request that asks for this. It is spared, and so is what was sent after it."""
    accounts = await invalidate_people(conn, selection.accounts)
    reach = await follow(conn, selection)
    # These hold the phrase though no message of theirs need, so unless one goes they are not written again.
    await conn.execute("update segments set summary = '' where id = any(%s)", [list(selection.segments)])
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


async def erase_documents(conn: Connection, ids: Collection[int]) -> None:
    """For the operator's documents, which are nobody's own."""
    async with conn.transaction():
        await erase(conn, Selection([], documents=list(ids)))


async def erase_person(conn: Connection, selection: Selection, *, before: int, sent_at: datetime) -> None:
    """Erases `selection.everything`, and shuts the door on what they said earlier but we have not seen."""
    await erase(conn, selection, before=before)
    params = {"accounts": selection.accounts, "before": before, "sent_at": sent_at}
    await conn.execute("delete from requests where person_id = any(%(accounts)s) and id < %(before)s", params)
    await conn.execute("delete from confirmations where person_id = any(%(accounts)s)", params)
    await conn.execute("update documents set person_id = null where person_id = any(%(accounts)s)", params)
    await conn.execute(
        "update people set forgotten_before = greatest(forgotten_before, %(sent_at)s) where id = any(%(accounts)s)",
        params,
    )


async def _reopen_segments(conn: Connection, reach: Reach) -> None:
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
    conn: Connection, selection: Selection, accounts: list[int], reach: Reach, before: int | None
) -> None:
    params = {"accounts": accounts, "chats": list(reach.chats), "before": before}
    # A turn whose stored reply has gone, or was a list of search results, is answered afresh.
    await conn.execute(
        """
        update requests r set reply = null
        where (person_id = any(%(accounts)s) or chat_id = any(%(chats)s)) and message_id is not null and not stopped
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
    phrase = selection.phrase
    doomed = [
        id
        for id, argument, reply, has_file in commands
        if has_file
        or (reply and reach.echo.heard_in(reply))
        or (phrase and id < (before or 0) and phrase.occurs_in(argument))
    ]
    await conn.execute("delete from requests where id = any(%s)", [doomed])
    if phrase:
        asked = await fetch_rows(
            conn, "select id, argument from confirmations where person_id = any(%(accounts)s)", params
        )
        void = [id for id, argument in asked if phrase.occurs_in(argument)]
        await conn.execute(
            "delete from confirmations where id = any(%s) and person_id = any(%s)", [void, accounts]
        )
