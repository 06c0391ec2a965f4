"""Messages edited or deleted on their platform. An edit erases only what it removed, text or file."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime

from remembot.base.contract import Attachment, Command, Incoming, Text
from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.erase import late_changes, selection
from remembot.erase.blanks import vocabulary
from remembot.erase.corrections import Correction, without_additions
from remembot.erase.erase import erase
from remembot.erase.selection import Selection
from remembot.jobs import requests
from remembot.jobs.queue import interrupt_reply
from remembot.knowledge import documents
from remembot.knowledge.documents import Document
from remembot.memory import records
from remembot.memory.explicit import explicit_request
from remembot.memory.records import LONGEST_FACT, Memory, Origin
from remembot.memory.repeats import keep
from remembot.people.asker import Asker
from remembot.people.guard import invalidate_people
from remembot.reminders import records as reminders
from remembot.transcript import messages as transcript
from remembot.transcript import recordings
from remembot.transcript.fragments import replies_to
from remembot.transcript.messages import Message
from remembot.transcript.parts import Parts, parts_of, set_parts
from remembot.transcript.pictures import drop_pictures, pictures_gone


@dataclass
class _Held:
    """What some of a platform's ids stand for."""

    messages: list[Message]
    """With their copies in threads."""
    facts: list[Memory]
    """Made by commands."""
    files: list[Document]
    commands: list[int]
    """Still waiting."""


@dataclass
class Edit:
    """The difference between what is held and what the platform now reports."""

    incoming: Incoming
    content: Text | Command
    messages: list[tuple[Message, Parts]] = field(default_factory=list)
    """Each with its new text, in parts as an album's."""
    facts: list[tuple[Memory, str]] = field(default_factory=list)
    files: list[Document] = field(default_factory=list)
    pictures: dict[int, int] = field(default_factory=dict)
    """Each with the id of its message."""
    waiting_files: dict[int, list[Attachment]] = field(default_factory=dict)
    """The new attachments of requests that have yet to be answered."""
    commands: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any([self.messages, self.facts, self.files, self.pictures, self.waiting_files, self.commands])


async def compare(
    conn: Connection, incoming: Incoming, content: Text | Command, *, may_add: bool = True
) -> Edit:
    """An erased message is not held, so no edit brings it back."""
    held, edit = await _held(conn, incoming.chat.key, [incoming.id]), Edit(incoming, content)

    def allowed(old: str, new: str) -> str:
        return new if may_add or not new else without_additions(old, new)

    whole_album = False
    for message in held.messages:
        parts, new = await parts_of(conn, message), content.text if isinstance(content, Text) else ""
        before = parts or Parts({incoming.id: message.text})
        after, new = recordings.after_an_edit(before.words, incoming.id, new, content.attachments)
        if isinstance(content, Text) and content.parts:
            if not parts:  # stored before its members were told apart
                whole_album = True
                if not content.parts[incoming.id] or new in message.text:
                    continue
            elif not (content.parts[incoming.id] or parts.words.get(incoming.id)):
                new = ""
        old = before.words.get(incoming.id, "")
        if (after := after | {incoming.id: allowed(old, new)}) != {**before.words, incoming.id: old}:
            edit.messages.append((message, replace(before, words=after)))
    kept = content.argument if isinstance(content, Command) and content.name == "remember" else ""
    kept = kept if len(kept) <= LONGEST_FACT else ""
    if not (isinstance(content, Command) and content.name == "yes"):  # which only confirmed its fact
        edit.facts = [(fact, new) for fact in held.facts if (new := allowed(fact.text, kept)) != fact.text]
    edit.files = [
        file
        for file in held.files
        # Without its id, a file is known to be gone only when one other has taken its place.
        if (file.file_id or (content.attachments and not whole_album))
        and not any(_is_same(file, each) for each in content.attachments)
    ]
    edit.pictures = await pictures_gone(conn, [m.id for m in held.messages], incoming.id, content.attachments)
    edit.waiting_files = await _changed_attachments(conn, incoming, content, may_add)
    if isinstance(content, Command) and may_add:
        query = (
            "select id from requests where id = any(%s) and command = %s and argument <> %s and reply is null"
        )
        edit.commands = await fetch_column(conn, query, [held.commands, content.name, content.argument])
    return edit


def _is_same(held: Document, file: Attachment) -> bool:
    return (
        held.file_id == file.id if held.file_id else held.name == file.name and file.size in (None, held.size)
    )


async def _changed_attachments(
    conn: Connection, incoming: Incoming, content: Text | Command, may_add: bool
) -> dict[int, list[Attachment]]:
    changed, now = {}, {file.id: file for file in content.attachments}
    for id, files in (await requests.unread_files(conn, incoming.chat.key)).items():
        before = {file.id for file in files if file.sent_as == incoming.id}
        if before - now.keys():
            added = [file for file in now.values() if may_add and file.id not in before]
            changed[id] = [file for file in files if file.sent_as != incoming.id or file.id in now] + added
    return changed


async def edit(
    conn: Connection, asker: Asker, incoming: Incoming, content: Text | Command, *, may_add: bool
) -> Edit:
    """Call inside a transaction that has met the asker. Returns what it changed."""
    may_add &= asker.memory_on or all(
        m.transient for m in (await _held(conn, asker.chat_key, [incoming.id])).messages
    )
    change = await compare(conn, incoming, content, may_add=may_add)
    if isinstance(content, Command):
        query = "update requests set argument = %s where id = any(%s)"
        await conn.execute(query, [content.argument, change.commands])
    for id, files in change.waiting_files.items():
        await requests.set_attachments(conn, id, files)
        await interrupt_reply(conn, id)
    await drop_pictures(conn, change.pictures)
    if chosen := await _to_erase(conn, asker, change):
        await erase(conn, chosen)
    for message, parts in change.messages:
        if message.id in chosen.reworded_messages:
            await set_parts(conn, message.id, parts)
            await _read_afresh(conn, asker, message, parts.text, facts_went=bool(chosen.memories))
    return change


async def _to_erase(conn: Connection, asker: Asker, change: Edit) -> Selection:
    texts = {message.id: parts.text for message, parts in change.messages}
    reworded = {id: text for id, text in texts.items() if text.strip()}
    facts = {fact.id: text for fact, text in change.facts}
    stale_answers = {file.message_id for file in change.files if file.person_id in asker.accounts}
    stale_answers.update(change.pictures.values())
    unsaid, reworded_reminders = [], {}
    for message, _ in change.messages:
        if text := reworded.get(message.id):
            correction = Correction(message.text, text)
            facts |= await _facts_after(conn, message, text, correction)
            for reminder in await reminders.asked_in(conn, [message.id]):
                now = correction.in_place_of(reminder.text)
                if (
                    correction.drops_any_of(reminder.text)
                    and vocabulary(now)
                    and len(now) <= reminders.LONGEST_TEXT
                ):
                    reworded_reminders[reminder.id] = now
                elif correction.takes_from(reminder.text):
                    unsaid.append(reminder)
            if correction.retracts or await requests.is_owed_for(conn, message.id):
                stale_answers.add(message.id)
    answers = await replies_to(conn, list(filter(None, stale_answers)))
    gone = await selection.by_messages(conn, asker.accounts, [*(texts.keys() - reworded.keys()), *answers])
    dropped = await records.load(conn, [id for id, text in facts.items() if not text])
    own_files = [file for file in change.files if file.message_id or file.person_id in asker.accounts]
    return replace(
        gone,
        memories=gone.memories + dropped,
        documents=gone.documents + own_files,
        reminders=gone.reminders + unsaid,
        reworded_messages=reworded,
        reworded_reminders=reworded_reminders,
        reworded_facts={id: text for id, text in facts.items() if text},
        kept_text=" ".join([*reworded.values(), *facts.values()]),
    )


async def _facts_after(
    conn: Connection, message: Message, text: str, correction: Correction
) -> dict[int, str]:
    """The new text of each fact from that message that changes. It is empty for one that goes."""
    facts, before, now = dict[int, str](), explicit_request(message.text), explicit_request(text)
    only_from_here = await selection.resting_on(conn, [message.id], [message.id])
    for fact in await _facts_from(conn, message.id):
        asked_anew = now.text if now and before and fact.text == before.text else ""
        if asked_anew == fact.text or (not asked_anew and correction.leaves_standing(fact.text)):
            continue
        if fact.id in only_from_here:
            facts[fact.id] = asked_anew
        else:
            await records.drop_source(conn, fact.id, message.id)
    return facts


async def _read_afresh(
    conn: Connection, asker: Asker, message: Message, text: str, *, facts_went: bool
) -> None:
    """Facts are taken from the new text as from a new message."""
    if not Correction(message.text, text).only_respells or facts_went:
        query = "update segments set extracted = array_remove(extracted, %s::bigint) where id = (select segment_id from messages where id = %s)"
        await conn.execute(query, [asker.person_id, message.id])
    query = "select segment_id is not null or waiting_since is not null from messages where id = %s"
    if (
        asker.remembered
        and (note := explicit_request(text))
        and await fetch_value(conn, query, [message.id])
        and not (message.forwarded or await requests.is_owed_for(conn, message.id))
        and not any(fact.text == note.text for fact in await _facts_from(conn, message.id))
    ):
        await keep(
            conn, asker, note, Origin(message.sent_at, asker.open and message.open, [message.id]), None
        )


async def _facts_from(conn: Connection, message_id: int) -> list[Memory]:
    query = "select memory_id from memory_sources where message_id = %s"
    return await records.load(conn, await fetch_column(conn, query, [message_id]))


async def delete(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> None:
    await drop_unstored(conn, chat_key, platform_ids)
    await late_changes.follow_deletion(conn, chat_key, platform_ids)
    held = await _held(conn, chat_key, platform_ids)
    if held.commands:
        await conn.execute(
            "delete from requests where id = any(%s) and command = 'remember'", [held.commands]
        )
    # What /learn added is the chat's, and outlasts the command.
    files = [file for file in held.files if file.message_id]
    if not (held.messages or held.facts or files):
        return
    ids = [message.id for message in held.messages]
    async with conn.transaction():
        query = (
            "select (select author_id from messages where id = m.turn) from messages m where m.id = any(%s)"
        )
        authors = await fetch_column(conn, query, [ids]) + [fact.person_id for fact in held.facts]
        accounts = await invalidate_people(conn, authors)
        if ids or files:
            chosen = await selection.by_messages(conn, accounts, ids)
            await erase(conn, replace(chosen, documents=chosen.documents + files))
        if held.facts:
            await erase(conn, await selection.by_memories(conn, accounts, [fact.id for fact in held.facts]))


async def drop_unstored(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> None:
    """For messages that were read from the platform and not stored, and have now been edited or deleted.

    A backfill fetches its page again, and the answers that had them as "the above" go.
    """
    await conn.execute(
        "update chats set erasures = erasures + 1 where key = %s and coalesce(parent, key) in (select room from backfills)",
        [chat_key],
    )
    rows = await fetch_rows(
        conn,
        """
        select reply_id, accounts from reply_sources
        where glimpsed <> '{}' and glimpsed && %s::text[] and chat_id = (select id from chats where key = %s)
        """,
        [list(platform_ids), chat_key],
    )
    for reply_id, accounts in rows:
        async with conn.transaction():
            await erase(conn, await selection.by_messages(conn, accounts, [reply_id]))


async def latest_held(conn: Connection, chat_key: str, since: datetime, most: int) -> dict[str, bool]:
    query = """
        with chat as (select id from chats where key = %(chat)s)
        select platform_id, listed from (
            select id from messages where chat_id = (table chat) and sent_at >= %(since)s order by sent_at desc limit %(most)s
        ) m join platform_ids on message_id = m.id
        union select platform_id, listed from memories f join platform_ids seen on (seen.chat_id, platform_id) = (f.chat_id, command_id)
        where f.chat_id = (table chat) and command_id is not null and learned_at >= %(since)s and listed
    """
    return dict(await fetch_rows(conn, query, {"chat": chat_key, "since": since, "most": most}))


async def _held(conn: Connection, chat_key: str, platform_ids: Collection[str]) -> _Held:
    rows = await fetch_rows(
        conn,
        """
        select seen.message_id, fact.id, r.id from chats c join platform_ids seen on seen.chat_id = c.id
        left join memories fact on fact.chat_id = c.id and fact.command_id = seen.platform_id
        left join requests r on r.chat_id = c.id and r.platform_id = seen.platform_id and r.command is not null
        where %s in (c.key, c.parent) and seen.platform_id = any(%s)
        """,
        [chat_key, list(platform_ids)],
    )
    messages, facts, commands = ([row[column] for row in rows if row[column]] for column in range(3))
    return _Held(
        await transcript.load(conn, messages) if messages else [],
        await records.load(conn, facts) if facts else [],
        await documents.sent_as(conn, chat_key, platform_ids),
        commands,
    )
