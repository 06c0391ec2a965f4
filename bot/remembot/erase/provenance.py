"""Reads back what each reply of a chat was given, with the texts as they stand now."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from psycopg.rows import TupleRow

from remembot.db.pool import Connection, fetch_rows
from remembot.erase.blanks import Vocabulary, Wording, vocabulary
from remembot.knowledge.documents import PASSAGES, texts
from remembot.memory.records import MEMORIES
from remembot.search.query import int_array

_BATCH = 250


@dataclass(slots=True)
class GivenText:
    """A text that a prompt held, and what an erase does to it."""

    text: str
    speaker: str = ""
    """A prompt gives each message with its author's name."""
    by_bot: bool = False
    document_id: int | None = None
    deleted: bool = False
    _words: Vocabulary | None = None
    _lost: Vocabulary | None = None

    @property
    def changed(self) -> bool:
        return self.deleted or bool(self._lost)

    @property
    def staying(self) -> Vocabulary:
        if self._words is None:
            self._words = () if self.deleted else vocabulary(f"{self.text} {self.speaker}")
        return self._words

    @property
    def lost(self) -> Vocabulary:
        if self._lost is None and self.deleted:
            # The bot's own filler is its habit, which it needs no source for.
            self._lost = vocabulary(f"{self.text} {self.speaker}", with_filler=not self.by_bot)
        return self._lost or ()

    def delete(self) -> None:
        self.deleted, self._words, self._lost = True, (), None

    def reword(self, text: str) -> None:
        before = self.staying
        self.text, self._words = text, None
        self._lost = tuple(set(before).difference(self.staying))

    def blank(self, wording: Wording, words: Set[str]) -> None:
        """`wording` is of its text."""
        self.text, self._words = wording.without(words), wording.vocabulary_without(words)
        self._lost = tuple(wording.vocabulary.difference(self._words))

    def lose(self, words: Collection[str]) -> None:
        """For a text that is not kept, in part or at all."""
        self._words = tuple(set(self.staying).difference(words))
        self.text, self._lost = "", tuple(words)


class Echo(NamedTuple):
    source_id: int
    turn: int
    person_id: int
    words: list[str]
    document_id: int | None = None
    """Where the words were in one of the source's files."""


ECHO_COLUMNS = ", ".join(Echo._fields)


class Summary(NamedTuple):
    text: str
    redone_after: int
    messages: list[int]


@dataclass(frozen=True)
class PastReply:
    id: int
    echoes: list[Echo]
    messages: list[int]
    """Its question too."""
    memories: list[int]
    segments: list[int]
    passages: list[int]
    documents: list[int]
    reminders: list[int]


@dataclass
class Provenance:
    """Each text is read once. One that is no longer stored is missing from these."""

    conn: Connection
    messages: dict[int, GivenText] = field(default_factory=dict)
    memories: dict[int, GivenText] = field(default_factory=dict)
    passages: dict[int, GivenText] = field(default_factory=dict)
    reminders: dict[int, GivenText] = field(default_factory=dict)
    segments: dict[int, Summary] = field(default_factory=dict)

    async def replies(
        self, chat_id: int, after: int, heirs_of: Collection[int] = (), readers_of: Collection[int] = ()
    ) -> list[PastReply]:
        """The next few in the order written.

        `heirs_of` leaves out those messages, and most replies that had none of them. `readers_of` leaves out the
        replies that had none of those documents.
        """
        rows = await fetch_rows(
            self.conn,
            f"""
            select reply_id, array_remove(recent || messages || (select answers from messages where id = reply_id), null),
                memories, segments, passages, documents, reminders
            from reply_sources where chat_id = %(chat)s and reply_id > %(after)s
            and (%(low)s::bigint = 0 or exists (select from unnest(recent || messages) id where id between %(low)s and %(high)s))
            and (%(documents)s::bigint[] = '{{}}' or documents && %(documents)s::bigint[])
            and reply_id not in (select unnest(%(others)s::bigint[]))
            order by reply_id limit {_BATCH}
            """,
            {
                "chat": chat_id,
                "after": after,
                "low": min(heirs_of, default=0),
                "high": max(heirs_of, default=0),
                "documents": int_array(list(readers_of)),
                "others": int_array([id for id in heirs_of if id > after]),
            },
        )
        if not rows:
            return []
        ids, messages, memories, segments, passages, _, reminders = zip(*rows, strict=True)
        echoes = defaultdict(list)
        query = f"select reply_id, {ECHO_COLUMNS} from echoes where reply_id = any(%s::bigint[])"
        for id, *echo in await fetch_rows(self.conn, query, [int_array(list(ids))]):
            echoes[id].append(Echo(*echo))
        await self.load_messages(set(chain(ids, *messages)))
        await self.load_memories(set(chain(*memories)))
        await self.load_segments(set(chain(*segments)))
        await self._load_passages(set(chain(*passages)))
        await self.load_reminders(set(chain(*reminders)))
        return [PastReply(id, echoes[id], *lists) for id, *lists in rows]

    def stored(self, reply: PastReply, but: Collection[int] = ()) -> list[GivenText]:
        """What it was given, `but` some messages, and running summaries aside."""
        messages = [id for id in reply.messages if id not in but] if but else reply.messages
        kinds = (
            (self.messages, messages),
            (self.memories, reply.memories),
            (self.passages, reply.passages),
            (self.reminders, reply.reminders),
        )
        return [known[id] for known, ids in kinds for id in ids if id in known]

    def is_exact(self, reply: PastReply) -> bool:
        """If not, it had a summary or an earlier version of a document, and so may have had any part."""
        return all(id in self.passages for id in reply.passages)

    async def words_of(self, document_id: int) -> set[str]:
        words: set[str] = set()
        async for _, text in texts(self.conn, [document_id]):
            words.update(await asyncio.to_thread(vocabulary, text))
        return words

    async def load_messages(self, ids: Collection[int]) -> None:
        query = "select id, author_name, text, author_id is null from messages where id = any(%s::bigint[])"
        for id, name, text, by_bot in await self._missing(query, ids, self.messages):
            self.messages[id] = GivenText(text, name, by_bot)

    async def load_memories(self, ids: Collection[int]) -> None:
        query = f"select f.id, s.value ->> 'text' from {MEMORIES} where f.id = any(%s::bigint[])"
        for id, text in await self._missing(query, ids, self.memories):
            self.memories[id] = GivenText(text)

    async def load_reminders(self, ids: Collection[int]) -> None:
        query = "select id, text from reminders where id = any(%s::bigint[])"
        for id, text in await self._missing(query, ids, self.reminders):
            self.reminders[id] = GivenText(text)

    async def load_segments(self, ids: Collection[int]) -> None:
        query = """
            select id, coalesce(summary, ''), redone_after, array(select id from messages where segment_id = s.id)
            from segments s where id = any(%s::bigint[])
        """
        new = {id: Summary(*summary) for id, *summary in await self._missing(query, ids, self.segments)}
        self.segments |= new
        await self.load_messages([id for summary in new.values() for id in summary.messages])

    async def _load_passages(self, ids: Collection[int]) -> None:
        query = f"select p.id, d.id, concat_ws(' ', d.name, p.section, p.text) from {PASSAGES} where p.id = any(%s::bigint[])"
        for id, document_id, text in await self._missing(query, ids, self.passages):
            self.passages[id] = GivenText(text, document_id=document_id)

    async def _missing(self, query: str, ids: Collection[int], known: Collection[int]) -> list[TupleRow]:
        wanted = [id for id in ids if id not in known]
        return await fetch_rows(self.conn, query, [int_array(wanted)]) if wanted else []
