"""What goes without being erased: an answer that /retry replaces, a transcript that expires, a file after /new.

Later replies keep its words. Each notes which it owes to the departed text, for an erase to come.
"""

import asyncio
from collections.abc import Collection, Iterator
from datetime import datetime

from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.erase.blanks import Wording, vocabulary
from remembot.erase.provenance import ECHO_COLUMNS, Echo, PastReply, Provenance
from remembot.knowledge import documents
from remembot.knowledge.documents import Document
from remembot.knowledge.notes import notes_from
from remembot.memory import records
from remembot.memory.checkpoints import drop_checkpoints
from remembot.memory.window import MOST_ENTRIES

_UNNEEDED = """not exists (
    select from requests r join messages q on q.id = r.message_id where r.chat_id = %(chat)s and m.id in (q.id, q.reply_to)
)"""


async def let_go(conn: Connection, chat_id: int, ids: Collection[int]) -> None:
    """Deletes these messages of one chat, and the replies that answered them."""
    if not ids:
        return
    async with conn.transaction():
        await conn.execute("select from chats where id = %s for no key update", [chat_id])
        rows = await fetch_rows(
            conn,
            """
            select m.id, m.turn, (select author_id from messages where id = m.turn) from messages m
            where m.id = any(%(ids)s) or m.answers = any(%(ids)s) for update of m
            """,
            {"ids": list(ids)},
        )
        leaving = {id: [Echo(id, turn, person_id, [])] for id, turn, person_id in rows}
        if not leaving:
            return
        await _let_files_go(conn, chat_id, leaving)
        borrowers = await fetch_column(
            conn,
            "select distinct chat_id from reply_sources where borrowed <> '{}' and borrowed && %s::bigint[]",
            [list(leaving)],
        )
        for reached in (chat_id, *borrowers):
            await _leave_echoes(conn, reached, {id: list(echoes) for id, echoes in leaving.items()})
        await conn.execute(
            "update platform_ids set departed_id = message_id where message_id = any(%s)", [list(leaving)]
        )
        # Terms, vectors and source links go by cascade. The platform's ids stay, so no import restores them.
        await conn.execute("delete from messages where id = any(%s)", [list(leaving)])
        await conn.execute(
            "update reply_sources set departed = true where reply_id = any(%s)", [list(leaving)]
        )
        await drop_unechoed(conn, [chat_id])


async def drop_unechoed(conn: Connection, chat_ids: Collection[int]) -> None:
    """A departed reply's provenance stays while its words do, in a later reply or in a copy."""
    query = """
        select reply_id from reply_sources s where chat_id = any(%s) and departed
        and not exists (select from echoes where source_id = s.reply_id)
    """
    if ids := set(await fetch_column(conn, query, [list(chat_ids)])):
        copies = await notes_from(conn, ids) + await records.copies_of(conn, ids)
        ids.difference_update(message_id for _, message_id, _ in copies)
        await conn.execute("delete from reply_sources where reply_id = any(%s::bigint[])", [list(ids)])


async def _leave_echoes(conn: Connection, chat_id: int, leaving: dict[int, list[Echo]]) -> None:
    """`leaving` has each message's own echo, and gains those that it bears, which its heirs take over."""
    texts = Provenance(conn)
    query = f"select reply_id, {ECHO_COLUMNS} from echoes where reply_id = any(%s) and words <> '{{}}'"
    for id, *echo in await fetch_rows(conn, query, [list(leaving)]):
        leaving[id].append(Echo(*echo))
    after = min(leaving)
    while replies := await texts.replies(chat_id, after, leaving):
        await _store(conn, _echoes(texts, replies, leaving))
        after = replies[-1].id


async def _store(conn: Connection, echoes: Iterator[tuple[int, Echo]]) -> None:
    """Each comes with the id of the reply that bears it."""
    rows = await asyncio.to_thread(lambda: [(reply_id, *echo) for reply_id, echo in echoes])
    query = f"insert into echoes (reply_id, {ECHO_COLUMNS}) values (%s, %s, %s, %s, %s, %s)"
    await conn.cursor().executemany(query, rows)


def _echoes(
    texts: Provenance, replies: list[PastReply], leaving: dict[int, list[Echo]]
) -> Iterator[tuple[int, Echo]]:
    for reply in replies:
        sources = leaving.keys() & reply.messages
        if not sources or reply.id not in texts.messages:
            continue
        wording = Wording(texts.messages[reply.id].text)
        staying = [given.staying for given in texts.stored(reply, but=sources)]
        for id in sources:
            owed = wording.owed([texts.messages[id].staying], staying)
            for echo in leaving[id]:
                if shared := owed.intersection(echo.words or owed):
                    yield reply.id, echo._replace(words=sorted(shared))


async def drop_files_before_new(conn: Connection) -> None:
    for chat_id, carriers in (await documents.carriers_before_new(conn)).items():
        async with conn.transaction():
            # An erase that has read the replies before their echoes, and the files after, must read again.
            await conn.execute("update chats set erasures = erasures + 1 where id = %s", [chat_id])
            await _let_files_go(conn, chat_id, carriers)


async def _let_files_go(conn: Connection, chat_id: int, carriers: Collection[int]) -> None:
    """Only their text. A file's name stays as long as its message, so that an edit which removes it is noticed."""
    for file in await documents.carried_by(conn, carriers):
        texts, after, whole = Provenance(conn), 0, set[str]()
        while replies := await texts.replies(chat_id, after, readers_of=[file.id]):
            if not (whole or all(map(texts.is_exact, replies))):
                whole = await texts.words_of(file.id)
            await _store(conn, _file_echoes(texts, replies, file, whole))
            after = replies[-1].id
        await documents.drop_text(conn, file.id)


def _file_echoes(
    texts: Provenance, replies: list[PastReply], file: Document, whole: set[str]
) -> Iterator[tuple[int, Echo]]:
    title, sender = vocabulary(f"{file.name} {file.title}"), file.sender_id or file.person_id
    for reply in replies:
        if not (sender and file.message_id and reply.id in texts.messages):
            continue
        given = texts.stored(reply)
        from_file = [title, () if texts.is_exact(reply) else whole]
        from_file += [each.staying for each in given if each.document_id == file.id]
        staying = [each.staying for each in given if each.document_id != file.id]
        if owed := Wording(texts.messages[reply.id].text).owed(from_file, staying):
            yield reply.id, Echo(file.message_id, file.message_id, sender, sorted(owed), file.id)


async def drop_transient(conn: Connection, chat_id: int, *, before: int) -> None:
    """Lets go of what was said with memory off, now that it has left the window."""
    query = f"select id from messages m where chat_id = %(chat)s and transient and turn < %(before)s and {_UNNEEDED}"
    await let_go(conn, chat_id, await fetch_column(conn, query, {"chat": chat_id, "before": before}))


async def drop_buried(conn: Connection, chat_id: int) -> None:
    """The same where no turn moves the window on, because the bot only listens."""
    query = f"""
        select id from messages m where chat_id = %(chat)s and transient and answers is null and (sent_at, turn) < (
            select sent_at, turn from messages where chat_id = %(chat)s
            order by sent_at desc, turn desc offset {MOST_ENTRIES} limit 1
        )
        and {_UNNEEDED}
    """
    if ids := await fetch_column(conn, query, {"chat": chat_id}):
        async with conn.transaction():
            # The checkpoint may hold them, and so may the one that a turn under way is about to write.
            await conn.execute("update chats set erasures = erasures + 1 where id = %s", [chat_id])
            await let_go(conn, chat_id, ids)
            await drop_checkpoints(conn, [chat_id])


async def expire_transcripts(conn: Connection, days: float) -> None:
    """With all that retells them. Facts stay."""
    # By the hour, since each deletion costs a chat its checkpoint and restarts any turn under way.
    cutoff: datetime = await fetch_value(
        conn, "select date_trunc('hour', now() - %s * interval '1 day')", [days]
    )
    old = "from messages m where sent_at < %s and answers is null and not exists (select from requests where message_id = m.id)"
    # A chat's all at once, since each time the replies that stay have to be compared with what goes.
    for chat_id in await fetch_column(conn, f"select distinct chat_id {old}", [cutoff]):
        async with conn.transaction():
            await _expire(
                conn,
                chat_id,
                await fetch_column(conn, f"select id {old} and chat_id = %s", [cutoff, chat_id]),
            )


async def _expire(conn: Connection, chat_id: int, ids: list[int]) -> None:
    # As an erase does: no turn or summary that has read these messages can commit after this.
    await conn.execute("update chats set erasures = erasures + 1 where id = %s", [chat_id])
    segments = await fetch_column(
        conn,
        "select distinct segment_id from messages where (id = any(%(ids)s) or answers = any(%(ids)s)) and segment_id is not null",
        {"ids": ids},
    )
    await let_go(conn, chat_id, ids)
    await records.remove(
        conn, await fetch_column(conn, "select id from memories where segment_id = any(%s)", [segments])
    )
    await conn.execute("update segments set summary = '' where id = any(%s) and summary <> ''", [segments])
    await conn.execute(
        "delete from segments s where id = any(%s) and not exists (select from messages where segment_id = s.id)",
        [segments],
    )
    await drop_checkpoints(conn, [chat_id])
