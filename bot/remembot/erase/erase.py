"""What an erase removes. Call these inside a transaction."""

from collections.abc import Collection
from datetime import datetime
from itertools import chain

from psycopg.types.json import Jsonb

from remembot.base.contract import Reply
from remembot.base.wording import Words
from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.erase import copies, marks
from remembot.erase.blanks import Wording, vocabulary
from remembot.erase.departure import drop_unechoed, let_go
from remembot.erase.holdings import erase_own_rows
from remembot.erase.selection import Selection
from remembot.erase.trail import Trail
from remembot.jobs import requests
from remembot.jobs.queue import interrupt_reply
from remembot.knowledge import documents
from remembot.knowledge.documents import Document
from remembot.knowledge.notes import reword_note
from remembot.knowledge.sources import table as sources
from remembot.memory import offers, records
from remembot.memory.checkpoints import drop_checkpoints
from remembot.outside import approvals
from remembot.people.guard import invalidate_people
from remembot.reminders import records as reminders
from remembot.search.query import int_array
from remembot.transcript import messages as transcript
from remembot.transcript.fragments import answering


async def erase(conn: Connection, selection: Selection, *, before: int | None = None) -> None:
    """`before` is the id of the request that asks for this. It is spared, and so is what was sent after it."""
    # The long part comes before the locks, which hold up every chat that the words have reached.
    trail = await Trail.of(conn, selection)
    terms = await transcript.terms_of(trail.reworded.values())
    accounts = await invalidate_people(conn, selection.accounts)
    if others := set(selection.holders).difference(accounts):
        await invalidate_people(conn, list(others))
    trail, chats = await _lock(conn, selection, trail)
    deleted = trail.deleted | set(await _undelivered(conn, chats, trail))
    reworded = {id: text for id, text in trail.reworded.items() if id not in deleted}
    await _remove_summaries(conn, selection)
    segments = await _reopen_segments(conn, deleted | reworded.keys())
    await _change_facts(conn, selection)
    await _change_files(conn, selection)
    await reminders.remove(conn, [reminder.id for reminder in selection.reminders])
    for id, text in selection.reworded_reminders.items():
        await reminders.follow_edit(conn, id, text)
    await documents.hand_back(conn, deleted)
    await _change_messages(conn, deleted, reworded, terms)
    await _drop_empty(conn, segments)
    await drop_unechoed(conn, chats)
    await _clear_queued_work(conn, selection, trail, accounts, chats, before)
    await drop_checkpoints(conn, chats)
    if copied := await copies.changed_with(conn, selection, trail):
        await erase(conn, copied, before=before)


async def erase_documents(conn: Connection, chosen: Collection[Document], *, for_good: bool = True) -> None:
    """For the operator's documents, which are nobody's own. One that has merely vanished from its source may return."""
    source_ids = {document.source_id for document in chosen if for_good}
    async with conn.transaction():
        await sources.lock(conn, source_ids)
        await erase(conn, Selection([], documents=list(chosen)))
        if for_good:
            await documents.pass_over(conn, chosen)
            await sources.drop_emptied(conn, source_ids)


async def erase_person(conn: Connection, selection: Selection, *, before: int, sent_at: datetime) -> None:
    """Erases `selection.everything`, and shuts the door on what they said earlier but we have not seen."""
    await erase(conn, selection, before=before)
    for statement in (
        "delete from requests where person_id = any(%(accounts)s) and id < %(before)s",
        "delete from echoes where person_id = any(%(accounts)s)",
        "delete from failed_turns where person_id = any(%(accounts)s)",
        "update people set zone = null where id = any(%(accounts)s)",
        "update documents set person_id = null where person_id = any(%(accounts)s)",
        # Some platforms give whole seconds, and what is sent right after this must not pass for earlier.
        "update people set forgotten_before = greatest(forgotten_before, date_trunc('second', %(sent_at)s)) where id = any(%(accounts)s)",
    ):
        await conn.execute(statement, {"accounts": selection.accounts, "before": before, "sent_at": sent_at})
    query = "select distinct chat_id from reply_sources where departed and accounts && %s::bigint[]"
    await drop_unechoed(conn, await fetch_column(conn, query, [selection.accounts]))


async def withdraw_answer(conn: Connection, chat_id: int, reply_id: int) -> None:
    """For /retry. Nobody asked for its words to be forgotten, so they are not followed."""
    await _lock_chats(conn, {chat_id})
    segments = await _reopen_segments(conn, [reply_id])
    await let_go(conn, chat_id, [reply_id])
    # Nor when its post is deleted, as the bot does to make room for a corrected answer.
    await conn.execute("update platform_ids set departed_id = null where departed_id = %s", [reply_id])
    await _drop_empty(conn, segments)


async def _lock(conn: Connection, selection: Selection, trail: Trail) -> tuple[Trail, set[int]]:
    """From here on no turn or summary in these chats can commit, so the trail that is returned is complete."""
    locked: set[int] = set()
    wanted = await _chats_that_read(
        conn, [*(each.id for each in selection.documents), *selection.reworded_notes]
    )
    wanted |= {memory.chat_id for memory in selection.memories}
    while wanted := (wanted | trail.counters.keys()) - locked:
        counters = await _lock_chats(conn, wanted)
        if not locked:  # nor a turn elsewhere on the server that has read these
            ids = int_array(
                [*(message.id for message in selection.own_messages), *selection.reworded_messages]
            )
            await conn.execute(
                "select from messages where id = any(%s::bigint[]) and shared_in is not null for update",
                [ids],
            )
        locked |= wanted
        if all(trail.counters.get(id, counter) == counter for id, counter in counters.items()):
            await trail.read_on()
        else:  # another erase has changed what was read
            trail = await Trail.of(conn, selection)
    return trail, locked


async def _lock_chats(conn: Connection, ids: set[int]) -> dict[int, int]:
    """Returns the erase counters as they were."""
    query = "update chats set erasures = erasures + 1 where id = any(%s) returning id, erasures - 1"
    return dict(await fetch_rows(conn, query, [list(ids)]))


async def _chats_that_read(conn: Connection, document_ids: list[int]) -> set[int]:
    """For a global document that would be all, so there it is only those that the trail finds."""
    query = """
        select c.id from documents d join chats home on home.id = d.chat_id
        join chats c on c.id = home.id or d.message_id is null and (
            c.server = home.server or c.parent = coalesce(home.parent, home.key) or c.key = home.parent
        )
        where d.id = any(%s)
    """
    return set(await fetch_column(conn, query, [document_ids])) if document_ids else set()


async def _undelivered(conn: Connection, chats: set[int], trail: Trail) -> list[int]:
    """Such a reply is better written again than sent with gaps. One about a recording begins with its words."""
    query = """
        select m.id, case when r.attachments <> '[]' then q.reply_to end
        from requests r join messages q on q.id = r.message_id
        join messages m on m.answers = coalesce((select turn from fragments where message_id = q.id), q.id)
        where r.chat_id = any(%s)
    """
    return [
        id
        for id, about in await fetch_rows(conn, query, [list(chats)])
        if id in trail.blanked or about in trail.deleted or about in trail.reworded
    ]


async def _remove_summaries(conn: Connection, selection: Selection) -> None:
    """These hold the phrase though no message of theirs need, so unless one goes they are not written again."""
    await marks.leave(conn, marks.SUMMARY, selection.segments)
    await conn.execute("update segments set summary = '' where id = any(%s)", [list(selection.segments)])


async def _reopen_segments(conn: Connection, message_ids: Collection[int]) -> list[int]:
    """Their summaries will be written again from what is left. Facts are not taken a second time."""
    params = [list(message_ids)]
    own_summaries = """
        select distinct f.id from messages m join memories f on (f.segment_id, f.person_id) = (m.segment_id, m.author_id)
        where m.id = any(%s)
    """
    await records.remove(conn, await fetch_column(conn, own_summaries, params))
    return await fetch_column(
        conn,
        """
        update segments s set summary = null, due_at = now(), failures = 0, redone_after = (select last_value from arrivals),
            summarised = array(select unnest(s.summarised) except select unnest(lost.authors))
        from (select segment_id, array_agg(author_id) as authors from messages where id = any(%s) group by 1) lost
        where s.id = lost.segment_id returning s.id
        """,
        params,
    )


async def _drop_empty(conn: Connection, segments: list[int]) -> None:
    await conn.execute(
        """
        delete from segments s where id = any(%s)
        and not exists (select from messages where segment_id = s.id)
        and not exists (select from memories where segment_id = s.id)
        """,
        [segments],
    )


async def _change_facts(conn: Connection, selection: Selection) -> None:
    ids = [memory.id for memory in selection.memories]
    await marks.leave(conn, marks.MEMORY, ids)
    await records.remove(conn, ids)
    await marks.leave(conn, marks.REWORDED_FACT, selection.reworded_facts)
    for id, text in selection.reworded_facts.items():
        await records.reword(conn, id, text)


async def _change_files(conn: Connection, selection: Selection) -> None:
    if ids := [document.id for document in selection.documents]:
        await marks.leave(conn, marks.DOCUMENT, ids)
        await marks.bar_files(conn, [d for d in selection.documents if d.sender_id in selection.accounts])
        await documents.remove(conn, ids)
    for id, text in selection.reworded_notes.items():
        await reword_note(conn, id, text)


async def _change_messages(
    conn: Connection, deleted: set[int], reworded: dict[int, str], terms: dict[str, str]
) -> None:
    await marks.leave(conn, marks.MESSAGE, deleted)
    await marks.leave(conn, marks.REWORDED_MESSAGE, reworded)
    # Terms, vectors, source links and queued turns go by cascade. The platform's ids stay, pointing nowhere.
    await conn.execute(
        f"""
        with gone as (delete from messages where id = any(%(ids)s) or {answering("%(ids)s::bigint[]")} returning id)
        delete from reply_sources where reply_id = any(array(select id from gone))
        """,
        {"ids": list(deleted)},
    )
    await transcript.reword(conn, reworded, terms)
    await offers.drop_those_from(conn, reworded)
    echoing = "select distinct reply_id from echoes where reply_id = any(%s)"
    for id in await fetch_column(conn, echoing, [list(reworded)]):
        await conn.execute(
            """
            with spent as (delete from echoes where reply_id = %(id)s and words <> '{}' and not words && %(left)s)
            update echoes set words = array(select unnest(words) intersect select unnest(%(left)s::text[]))
            where reply_id = %(id)s and words && %(left)s
            """,
            {"id": id, "left": list(vocabulary(reworded[id]))},
        )


async def _clear_queued_work(
    conn: Connection,
    selection: Selection,
    trail: Trail,
    accounts: list[int],
    chats: set[int],
    before: int | None,
) -> None:
    params = {"accounts": accounts, "chats": list(chats), "before": before}
    # A turn whose stored reply has gone, or was a list of search results, is answered afresh. So is an export.
    await conn.execute(
        """
        update requests r set reply = null
        where (person_id = any(%(accounts)s) or chat_id = any(%(chats)s)) and not stopped and reply is not null and (
            message_id is not null and not exists (select from messages where answers = r.message_id)
            or reply ->> 'file' is not null
        )
        """,
        params,
    )
    # So is whatever shows the server's talk and has no provenance to follow.
    await conn.execute(
        """
        update requests r set reply = null where reply is not null and not stopped and (
            command in ('catchup', 'digest', 'gaps')
            or message_id is not null and not exists (select from messages where answers = r.message_id)
        )
        and chat_id in (select there.id from chats here join chats there on there.id = here.id or there.server = here.server
            where here.id = any(%(chats)s))
        """,
        params,
    )
    for upload in selection.uploads:
        await requests.call_off(conn, upload.request_id, Reply(Words(upload.language)("forget.called_off")))
        await interrupt_reply(conn, upload.request_id)
    phrase = selection.phrase
    commands = """
        select id, argument, reply from requests
        where person_id = any(%(accounts)s) and command is not null and id is distinct from %(before)s
    """
    for id, argument, reply in await fetch_rows(conn, commands, params):
        if phrase and id < (before or 0) and phrase.occurs_in(argument):
            await conn.execute("delete from requests where id = %s", [id])
        elif reply:
            wording = Wording(reply["markdown"])
            lost = chain(
                (given.lost for given in trail.chosen_texts), [vocabulary(phrase.text)] if phrase else []
            )
            shown = wording.without(wording.owed(lost, [vocabulary(selection.kept_text)]))
            await conn.execute(
                "update requests set reply = %s where id = %s", [Jsonb(reply | {"markdown": shown}), id]
            )
    await approvals.drop_unstarted(conn, accounts, chats, trail.reaches)
    if phrase or selection.everything:
        await erase_own_rows(conn, accounts, phrase)
