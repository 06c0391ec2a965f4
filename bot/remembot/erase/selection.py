"""Works out which facts, summaries, messages and files an erase is about. Changes nothing."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from remembot.db.pool import Connection, fetch, fetch_column, fetch_rows
from remembot.erase.blanks import vocabulary
from remembot.erase.holdings import own_rows
from remembot.knowledge import documents
from remembot.knowledge.documents import Document
from remembot.knowledge.notes import notes_from
from remembot.memory import records
from remembot.memory.grounding import negates
from remembot.memory.records import Memory
from remembot.reminders import records as reminders
from remembot.reminders.records import Reminder
from remembot.search.phrase import Phrase
from remembot.transcript import messages as transcript
from remembot.transcript.fragments import replies_to
from remembot.transcript.messages import Message


@dataclass(frozen=True)
class Upload:
    """A request that is still reading files or pages, which may turn out to hold anything."""

    request_id: int
    chat_id: int
    name: str
    language: str | None


@dataclass(frozen=True)
class Selection:
    """What the person would be shown. `erase` adds whatever was derived from it."""

    accounts: list[int]
    memories: list[Memory] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)
    segments: dict[int, int] = field(default_factory=dict)
    """Running summaries of their private chats that hold the phrase, with each one's chat."""
    reworded_messages: dict[int, str] = field(default_factory=dict)
    reworded_facts: dict[int, str] = field(default_factory=dict)
    reworded_notes: dict[int, str] = field(default_factory=dict)
    reworded_reminders: dict[int, str] = field(default_factory=dict)
    """These stay, with a new text, and only the words that they lose are followed."""
    departed: dict[int, str] = field(default_factory=dict)
    """Messages that are no longer stored, with what each now says on its platform. Empty for one that is deleted."""
    kept_text: str = ""
    """What the person puts in its place."""
    phrase: Phrase | None = None
    held_elsewhere: bool = False
    """The phrase is in a row of their own, or in a reply that had words from a departed message of theirs."""
    everything: bool = False
    """All that is theirs, their name included."""
    spares_kept_facts: bool = False
    """The messages that people have had kept do not follow their originals."""

    @property
    def facts(self) -> list[Memory]:
        return [memory for memory in self.memories if not memory.is_summary]

    @property
    def holders(self) -> list[int]:
        """The accounts, and those of anyone who has had a message of theirs kept."""
        return list({*self.accounts, *(memory.person_id for memory in self.memories)})

    @property
    def own_messages(self) -> list[Message]:
        return [message for message in self.messages if not message.from_bot]

    @property
    def edited(self) -> dict[int, str]:
        """The new text of each message that its author has changed, stored or departed."""
        return self.reworded_messages | {id: text for id, text in self.departed.items() if text}

    def __bool__(self) -> bool:
        held = self.memories or self.messages or self.documents or self.segments or self.held_elsewhere
        reworded = self.reworded_messages or self.reworded_facts or self.reworded_notes
        return bool(held or reworded or self.reminders or self.reworded_reminders or self.departed)


async def by_phrase(
    conn: Connection, accounts: list[int], phrase: Phrase, *, before: int, fact: Memory | None = None
) -> Selection:
    """Whatever of the person's holds the phrase. `before` is the id of the request: what came later is not its business.

    If the phrase is the text of a `fact` that they chose, facts that say more are spared, with their sources.
    """

    # Matched here and not in SQL, where case folding depends on the server's locale.
    async def holding(query: str) -> dict[int, int]:
        rows = await fetch_rows(conn, query, {"accounts": accounts, "before": before})
        return await asyncio.to_thread(
            lambda: {id: chat for id, chat, text in rows if phrase.occurs_in(text)}
        )

    memories = [
        memory for memory in await records.everything(conn, accounts) if phrase.occurs_in(memory.text)
    ]
    spared = {m.id for m in memories if fact and m != fact and not (m.is_summary or phrase.is_all_of(m.text))}
    messages = await holding("""
        with own as (select id, chat_id, text from messages where author_id = any(%(accounts)s) and id < %(before)s)
        select * from own union all select m.id, m.chat_id, m.text from own join messages m on m.answers = own.id
    """)
    segments = await holding("""
        select s.id, s.chat_id, s.summary from segments s join chats c on c.id = s.chat_id
        where c.private and s.summary <> '' and c.id in (select chat_id from messages where author_id = any(%(accounts)s))
    """)
    echoes = await holding(
        "select id, chat_id, text from echoes join messages on id = reply_id where person_id = any(%(accounts)s)"
    )
    rows = [row for row in await own_rows(conn, accounts, phrase) if row.rule.preview]
    holders = await _files_holding(conn, accounts, phrase)
    # What the bot made of a file need share no word with it.
    verdicts = await replies_to(
        conn, [d.message_id for d in holders if d.message_id and d.person_id in accounts]
    )
    chosen = await _complete(
        conn,
        accounts,
        {memory.id for memory in (*memories, *filter(None, [fact]))} - spared,
        messages.keys() - await sources_of(conn, spared) | set(verdicts),
        phrase,
    )
    files = {file.id: file for file in (*chosen.documents, *holders)}
    uploads = await _uploads(conn, accounts, before)
    return replace(
        chosen,
        segments=segments,
        documents=list(files.values()),
        uploads=uploads,
        reminders=[each for each in await reminders.owned_by(conn, accounts) if phrase.occurs_in(each.text)],
        held_elsewhere=bool(echoes or rows),
    )


async def by_memories(conn: Connection, accounts: list[int], memory_ids: Collection[int]) -> Selection:
    return await _complete(conn, accounts, set(memory_ids), set())


async def old_wording(conn: Connection, accounts: list[int], fact: Memory, text: str) -> Selection:
    """For a fact that `text` replaces: it, its repeats, and their sources. Its history stays.

    So does a source that would take a file or a copy with it, since nobody is asked first.
    """
    words = set(vocabulary(fact.text))
    dropped = words.difference(vocabulary(text))

    def is_a_repeat(earlier: Memory) -> bool:
        own = set(vocabulary(earlier.text))
        return own <= words and bool(own & dropped) and negates(earlier.text) == negates(fact.text)

    async def has_more(id: int) -> bool:
        turn = [id, *await replies_to(conn, [id])]
        return bool(
            await documents.attached_to(conn, [id])
            or await notes_from(conn, turn)
            or await records.copies_of(conn, turn)
        )

    versions = await records.load(conn, await records.with_earlier_versions(conn, {fact.id}))
    stale = [each for each in versions if each.id == fact.id or is_a_repeat(each)]
    said = {id for id in await sources_of(conn, [each.id for each in stale]) if not await has_more(id)}
    messages = await transcript.load(conn, await _with_copies_in_threads(conn, said))
    return Selection(accounts, stale, messages, kept_text=text)


async def by_messages(conn: Connection, accounts: list[int], message_ids: Collection[int]) -> Selection:
    chosen = await _complete(conn, accounts, set(), set(message_ids))
    return replace(chosen, reminders=await reminders.asked_in(conn, message_ids))


async def everything(conn: Connection, accounts: list[int], *, before: int) -> Selection:
    query = "select id from messages where author_id = any(%s) and id < %s"
    messages = await transcript.load(conn, await fetch_column(conn, query, [accounts, before]))
    files = [d for d in await documents.owned_by(conn, accounts) if (d.message_id or 0) < before]
    memories, uploads = await records.everything(conn, accounts), await _uploads(conn, accounts, before)
    owed = await reminders.owned_by(conn, accounts)
    return Selection(accounts, memories, messages, files, uploads, owed, everything=True)


async def whole_chat(conn: Connection, chat_id: int, *, retracted: bool) -> Selection:
    """People's facts stay theirs. Only if the messages were `retracted` do those go that were merely drawn from them."""
    ids = await fetch_column(conn, "select id from messages where chat_id = %s", [chat_id])
    messages = await transcript.load(conn, ids)
    facts = await records.load(conn, await resting_on(conn, ids, ids)) if retracted else []
    return Selection(
        list({message.author_id for message in messages if message.author_id}),
        [fact for fact in facts if not fact.requested and fact.reach == "here"],
        messages,
        await documents.in_chat(conn, chat_id),
        reminders=await reminders.in_chat(conn, chat_id),
        spares_kept_facts=True,
    )


async def resting_on(conn: Connection, message_ids: Collection[int], gone: Collection[int]) -> set[int]:
    """The facts drawn from these messages that have no source beyond `gone`."""
    query = """
        select memory_id, array_agg(message_id) from memory_sources
        where memory_id in (select memory_id from memory_sources where message_id = any(%s))
        and not exists (select from memories where id = memory_id and command_id is not null) group by memory_id
    """
    gone = set(gone)
    return {
        id for id, sources in await fetch_rows(conn, query, [list(message_ids)]) if gone.issuperset(sources)
    }


async def sources_of(conn: Connection, memory_ids: Collection[int]) -> set[int]:
    query = "select message_id from memory_sources where memory_id = any(%s)"
    return set(await fetch_column(conn, query, [list(memory_ids)]))


async def _files_holding(conn: Connection, accounts: list[int], phrase: Phrase) -> list[Document]:
    async def holds(file: Document) -> bool:
        async for _, text in documents.texts(conn, [file.id]):
            if await asyncio.to_thread(phrase.occurs_in, text):
                return True
        return phrase.occurs_in(f"{file.name} {file.title} {file.url or ''}")

    return [file for file in await documents.owned_by(conn, accounts) if await holds(file)]


async def _uploads(conn: Connection, accounts: list[int], before: int) -> list[Upload]:
    query = """
        select id as request_id, chat_id, coalesce(attachments -> 0 ->> 'name', argument) as name,
            (select language from people where id = person_id) from requests
        where person_id = any(%s) and id < %s and reply is null and (attachments <> '[]' or command = 'learn')
    """
    return await fetch(conn, Upload, query, [accounts, before])


async def _complete(
    conn: Connection,
    accounts: list[int],
    memories: set[int],
    messages: set[int],
    phrase: Phrase | None = None,
) -> Selection:
    memories = await records.with_earlier_versions(conn, memories)
    sources = await sources_of(conn, memories)
    # A message that goes for the sake of one fact leaves its other facts alone. One that goes on its own
    # account takes the facts that rest on it alone, since they may say the same in other words.
    orphans = await resting_on(conn, messages - sources, messages | sources)
    memories |= await records.with_earlier_versions(conn, orphans) if phrase else orphans
    messages = await _with_copies_in_threads(conn, messages | sources)
    return Selection(
        accounts,
        await records.load(conn, memories),
        await transcript.load(conn, messages),
        await documents.attached_to(conn, messages),
        phrase=phrase,
    )


async def _with_copies_in_threads(conn: Connection, messages: set[int]) -> set[int]:
    """A thread holds a copy of the message that it was started from."""
    query = """
        select copy.message_id from platform_ids original join chats channel on channel.id = original.chat_id
        join chats thread on thread.parent = channel.key
        join platform_ids copy on copy.chat_id = thread.id and copy.platform_id = original.platform_id
        where original.message_id = any(%s) and copy.message_id is not null
    """
    return messages.union(await fetch_column(conn, query, [list(messages)]))
