"""An edit changes what is held. If it corrects the person's last question, a new answer replaces the old one."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from remembot.base.contract import Incoming, Press, Text
from remembot.db.pool import Connection, fetch, fetch_value
from remembot.erase import edits, late_changes
from remembot.erase.edits import Edit
from remembot.erase.erase import withdraw_answer
from remembot.jobs.queue import enqueue
from remembot.jobs.requests import adding_repeat
from remembot.memory.checkpoints import drop_checkpoints
from remembot.people import asker as people
from remembot.people.asker import Asker
from remembot.service.admission import Admission
from remembot.service.storable import as_turn
from remembot.transcript.fragments import replies_to
from remembot.transcript.pictures import pictures_of

# Someone who edits an older message is tidying up, and not asking.
OLDEST_CORRECTED = timedelta(hours=24)
# Telegram reports a reaction as an edit too, so this is short.
OLDEST_NEWLY_ADDRESSED = timedelta(minutes=15)


@dataclass(frozen=True)
class _LastTurn:
    id: int
    chat_id: int
    """A thread's, where the answer started one from the message."""
    overheard: bool
    posted: list[str]
    """The platform's ids of its answer, if it has one."""


async def apply_edit(conn: Connection, admission: Admission, incoming: Incoming) -> None:
    if isinstance(incoming.content, Press):
        return
    if incoming.chat.server:
        await edits.drop_unstored(conn, incoming.chat.key, [incoming.id])
    if isinstance(content := as_turn(incoming.content), Text):
        await late_changes.follow_edit(conn, incoming, content)
    wanted = await edits.compare(conn, incoming, content)
    if not (wanted or await _turn_corrected(conn, wanted)):
        return
    may_add = await admission.may_edit(conn, incoming)
    # One transaction, since an edit that is delivered again changes nothing.
    async with conn.transaction():
        asker = await people.meet(conn, incoming.author, incoming.chat)
        turn = await _turn_corrected(conn, wanted)
        made = await edits.edit(conn, asker, incoming, content, may_add=may_add)
        in_full = may_add and made.messages == wanted.messages
        if (
            turn
            and in_full
            and isinstance(content, Text)
            and await admission.may_ask_anew(conn, incoming, content)
        ):
            await _answer_again(conn, asker, turn, incoming, content)


async def newly_addressed(conn: Connection, edited: Incoming) -> bool:
    """Whether the edit has put the bot's mention into a message that was let pass for want of it."""
    content = edited.content
    if edited.chat.private or not (isinstance(content, Text) and content.addressed) or content.parts:
        return False
    query = """
        select true from chats c join platform_ids on chat_id = c.id where %s in (c.key, c.parent) and platform_id = %s
    """
    recent = datetime.now(UTC) - edited.time < OLDEST_NEWLY_ADDRESSED
    return recent and not await fetch_value(conn, query, [edited.chat.key, edited.id])


async def _turn_corrected(conn: Connection, edit: Edit) -> _LastTurn | None:
    """None also while it is being answered, since the edit makes that start again."""
    if not isinstance(edit.content, Text):
        return None
    query = """
        select q.id, q.chat_id, not (c.private or q.transient or asked or reply.id is not null) as overheard, array(
            select platform_id from platform_ids where message_id = reply.id order by length(platform_id), platform_id
        ) as posted
        from chats c join platform_ids seen on seen.chat_id = c.id and platform_id = %(id)s
        join messages q on q.id = coalesce(
            (select q.id from fragments f join messages q on q.id = f.turn where f.message_id = seen.message_id), seen.message_id
        )
        left join messages reply on reply.answers = q.id,
        lateral (select q.waiting_since is not null or q.segment_id is not null) kept (asked)
        where %(chat)s in (c.key, c.parent) and q.author_id = (select id from people where key = %(person)s)
        and (reply.id is not null or asked or %(addressed)s and c.key = %(chat)s)
        and q.id > c.fresh_after and q.sent_at > now() - %(oldest)s
        and not exists (select from requests where chat_id = c.id and person_id = q.author_id and message_id >= q.id)
        and not exists (
            select from messages m where chat_id = c.id and sent_at >= q.sent_at and id > q.id and author_id = q.author_id
            and (waiting_since is not null or segment_id is not null or exists (select from messages where answers = m.id))
        )
    """
    sent = edit.incoming
    params = {"chat": sent.chat.key, "person": sent.author.key, "id": sent.id, "oldest": OLDEST_CORRECTED}
    # One letter can change a question, as from Austria to Australia. Spacing cannot.
    reworded = any(old.text.split() != new.text.split() for old, new in edit.messages)
    for turn in await fetch(conn, _LastTurn, query, params | {"addressed": edit.content.addressed}):
        if reworded or edit.files or edit.pictures or turn.overheard:
            return turn
    return None


async def _answer_again(
    conn: Connection, asker: Asker, turn: _LastTurn, edited: Incoming, content: Text
) -> None:
    now_asked = """
        update messages set waiting_since = case when segment_id is null and not transient then now() end
        where id = %s returning true
    """
    if not await fetch_value(conn, now_asked, [turn.id]):
        return  # the edit left nothing of it
    for reply_id in await replies_to(conn, [turn.id]):
        await withdraw_answer(conn, turn.chat_id, reply_id)
    await drop_checkpoints(conn, [turn.chat_id])
    if turn.chat_id != asker.chat_id:
        asker, edited = (
            await people.load_asker(conn, asker.person_id, turn.chat_id),
            replace(edited, route={}),
        )
    pictures = [file for file in await pictures_of(conn, turn.id) if file.sent_as != edited.id]
    quoted = content.quote.attachments if content.quote and content.reply_to else ()
    files = [*pictures, *content.attachments, *quoted]
    await enqueue(conn, asker, adding_repeat(turn.id, edited, files, turn.posted))
