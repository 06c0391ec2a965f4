"""Works out which of a person's facts, summaries and messages an erase is about. Changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.memory import records
from remembot.memory.records import Memory
from remembot.memory.search import facts_meaning
from remembot.privacy.audience import Audience
from remembot.privacy.phrase import Phrase
from remembot.search.query import Query
from remembot.transcript import messages as transcript
from remembot.transcript.messages import Message

# Replies to others that repeated the person. They are known even after the words' own message has expired.
_QUOTING = "select reply_id from reply_sources where quoted <> '{}' and quoted && %(accounts)s::bigint[]"


@dataclass(frozen=True)
class Selection:
    """What the person would be shown. `erase` adds whatever was derived from it."""

    accounts: list[int]
    memories: list[Memory] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    phrase: Phrase | None = None
    documents: list[int] = field(default_factory=list)
    segments: dict[int, int] = field(default_factory=dict)
    """Running summaries of their private chats that hold the phrase, with each one's chat."""
    new_text: str = ""
    """What an edit puts in its place."""
    since: int = 0
    """No reply with a lower id can have been given any of it."""

    @property
    def facts(self) -> list[Memory]:
        return [memory for memory in self.memories if not memory.is_summary]

    @property
    def own_messages(self) -> list[Message]:
        return [message for message in self.messages if not message.from_bot]

    def __bool__(self) -> bool:
        return bool(self.memories or self.messages or self.segments)


async def by_query(conn: Connection, owner: Audience, query: Query, *, before: int) -> Selection:
    """`before` is the id of the request to forget: what the person sent after it is not its business."""
    return await by_phrase(
        conn, owner.accounts, Phrase(query.text), await facts_meaning(conn, owner, query), before=before
    )


async def by_phrase(
    conn: Connection, accounts: list[int], phrase: Phrase, memories: set[int], *, before: int
) -> Selection:
    """These memories, and whatever of the person's holds the phrase."""

    # Matched here and not in SQL, where case folding depends on the server's locale.
    async def holding(query: str) -> dict[int, int]:
        rows = await fetch_rows(conn, query, {"accounts": accounts, "before": before})
        return {id: chat_id for id, chat_id, text in rows if phrase.occurs_in(text)}

    memories = memories | {m.id for m in await records.everything(conn, accounts) if phrase.occurs_in(m.text)}
    messages = await holding(f"""
        with own as (select id, chat_id, text from messages where author_id = any(%(accounts)s) and id < %(before)s)
        select * from own
        union all select m.id, m.chat_id, m.text from own join messages m on m.answers = own.id
        union all select id, chat_id, text from messages where id in ({_QUOTING})
    """)
    segments = await holding("""
        select s.id, s.chat_id, s.summary from segments s join chats c on c.id = s.chat_id
        where c.private and s.summary <> '' and c.id in (select chat_id from messages where author_id = any(%(accounts)s))
    """)
    return replace(await _complete(conn, accounts, memories, set(messages), phrase), segments=segments)


async def by_memories(conn: Connection, accounts: list[int], memory_ids: Collection[int]) -> Selection:
    return await _complete(conn, accounts, set(memory_ids), set())


async def by_messages(conn: Connection, accounts: list[int], message_ids: Collection[int]) -> Selection:
    return replace(await _complete(conn, accounts, set(), set(message_ids)), since=min(message_ids))


async def everything(conn: Connection, accounts: list[int], *, before: int) -> Selection:
    query = (
        f"select id from messages where author_id = any(%(accounts)s) and id < %(before)s union {_QUOTING}"
    )
    messages = await transcript.load(
        conn, await fetch_column(conn, query, {"accounts": accounts, "before": before})
    )
    # What they added to a group's documents belongs to the group.
    query = "select d.id from documents d join chats c on c.id = d.chat_id where d.person_id = any(%s) and c.private"
    documents = await fetch_column(conn, query, [accounts])
    return Selection(accounts, await records.everything(conn, accounts), messages, documents=documents)


async def _complete(
    conn: Connection,
    accounts: list[int],
    memories: set[int],
    messages: set[int],
    phrase: Phrase | None = None,
) -> Selection:
    memories = await records.with_earlier_versions(conn, memories)
    sources = set(
        await fetch_column(
            conn, "select message_id from memory_sources where memory_id = any(%s)", [list(memories)]
        )
    )
    # A message that goes for the sake of one fact leaves its other facts alone. One that goes on its own
    # account takes the facts that rest on it alone, since they may say the same in other words.
    orphans = await fetch_column(
        conn,
        """
        select memory_id from memory_sources
        where memory_id in (select memory_id from memory_sources where message_id = any(%s))
        and not exists (select from memories where id = memory_id and command_id is not null)
        group by memory_id having bool_and(message_id = any(%s))
        """,
        [list(messages - sources), list(messages | sources)],
    )
    memories |= await records.with_earlier_versions(conn, set(orphans)) if phrase else set(orphans)
    # A thread holds a copy of the message that it was started from.
    messages |= set(
        await fetch_column(
            conn,
            """
            select copy.message_id from platform_ids original join chats channel on channel.id = original.chat_id
            join chats thread on thread.parent = channel.key
            join platform_ids copy on copy.chat_id = thread.id and copy.platform_id = original.platform_id
            where original.message_id = any(%s) and copy.message_id is not null
            """,
            [list(messages | sources)],
        )
    )
    return Selection(
        accounts, await records.load(conn, memories), await transcript.load(conn, messages | sources), phrase
    )
