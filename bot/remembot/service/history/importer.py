"""Stores past messages in short transactions, so that the bot goes on answering in the same chats."""

from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from remembot.base.contract import Chat, parse_command
from remembot.base.text import clean, shorten
from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows, patiently
from remembot.memory.checkpoints import drop_checkpoints
from remembot.people import rooms
from remembot.search.query import int_array
from remembot.search.terms import index_terms
from remembot.service.admission import LONGEST_MESSAGE
from remembot.service.history.entry import Entry, Fetched, admit
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot.transcript.passwords import mask_message

_BATCH_MESSAGES = 500
_BATCH_CHARACTERS = 500_000
_MOST_LOOSE_REPLIES = 100_000
_LARGE_IMPORT = 1000
# A message from the future would stay at the end of the chat's window, and hide what is said until then.
_CLOCK_SKEW = timedelta(minutes=5)

# A reply's id, its chat's, and the platform's id of the message that it answers.
_Link = tuple[int, int, str]


class Importer:
    def __init__(self, pool: Pool, *, summarise: bool, bots: Collection[str] = ()) -> None:
        self._pool = pool
        self._summarise = summarise
        self._bots = bots
        self._loose_replies: deque[_Link] = deque(maxlen=_MOST_LOOSE_REPLIES)
        self.added: Counter[int] = Counter()
        """By chat id."""
        self.skipped: Counter[Skip] = Counter()

    async def take(
        self, entries: Iterable[PastMessage | Skip | Problem], fetched: Fetched | None = None
    ) -> AsyncIterator[list[Problem]]:
        """Yields after each batch, with its problems."""
        for batch in _batches(entries):
            chats: defaultdict[Chat, list[PastMessage]] = defaultdict(list)
            left_out: list[Skip | Problem] = []
            for entry in batch:
                if isinstance(entry, PastMessage):
                    entry = Skip.BOT if entry.author.key in self._bots else _storable(entry)
                if isinstance(entry, PastMessage):
                    chats[entry.chat].append(entry)
                else:
                    left_out.append(entry)
            for messages in chats.values():
                # Made before any lock is taken.
                terms = {m.content.text: int_array(index_terms(m.content.text)) for m in messages}
                admission, loose = await patiently(self._pool, partial(self._store, messages, terms, fetched))
                self.added.update([admission.chat_id] * len(admission.new))
                self._loose_replies += loose
                left_out += admission.left_out
            self.skipped.update(entry for entry in left_out if isinstance(entry, Skip))
            yield sorted((p for p in left_out if isinstance(p, Problem)), key=lambda p: p.line or 0)

    async def finish(self) -> None:
        """Links the replies that came before what they answer, and lets each chat's window start again."""
        links = list(self._loose_replies)
        for start in range(0, len(links), _BATCH_MESSAGES):
            await patiently(self._pool, partial(_link, links=links[start : start + _BATCH_MESSAGES]))
        for chat_id in self.added:
            await patiently(self._pool, partial(_restart_window, chat_id=chat_id))

    async def tidy(self) -> None:
        """Call after embedding, which leaves a dead row behind each vector."""
        if self.added.total() >= _LARGE_IMPORT:
            async with self._pool.connection() as conn:
                await conn.execute(
                    "vacuum (analyze, truncate false) people, chats, messages, platform_ids, message_terms, message_vectors"
                )

    async def _store(
        self, batch: list[PastMessage], terms: dict[str, str], fetched: Fetched | None, conn: Connection
    ) -> tuple[Entry, list[_Link]]:
        async with conn.transaction():
            admission = await admit(conn, batch, fetched)
            shared_in = fetched.shared_in if fetched else None
            stored = admission.stored + await _insert(conn, admission, terms, shared_in)
            if shared_in and admission.stored:
                await _share(conn, [id for id, _ in admission.stored], shared_in)
            if self._summarise:
                await conn.execute(
                    """
                    update messages set waiting_since = now()
                    where id = any(%s) and segment_id is null and waiting_since is null and not transient
                    """,
                    [[id for id, _ in stored]],
                )
            if admission.new:
                await drop_checkpoints(conn, [admission.chat_id])
            links = [(id, admission.chat_id, m.content.reply_to) for id, m in stored if m.content.reply_to]
            return admission, await _link(conn, links)


def _batches(entries: Iterable[PastMessage | Skip | Problem]) -> Iterator[list[PastMessage | Skip | Problem]]:
    batch, characters = [], 0
    for entry in entries:
        batch.append(entry)
        characters += len(entry.content.text) if isinstance(entry, PastMessage) else 0
        if len(batch) >= _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _storable(message: PastMessage) -> PastMessage | Skip | Problem:
    text = clean(message.content.text)
    if not text.strip():
        return Skip.EMPTY
    if not message.content.forwarded and parse_command(text):
        return Skip.COMMAND
    if len(text) > LONGEST_MESSAGE:
        return Problem(message.line, f"the text is longer than {LONGEST_MESSAGE:,} characters")
    if message.time > datetime.now(UTC) + _CLOCK_SKEW:
        return Problem(message.line, f"its time, {message.time.isoformat()}, is in the future")
    return replace(
        message,
        author=replace(message.author, name=shorten(clean(message.author.name), 100)),
        content=replace(message.content, text=mask_message(text)),
    )


async def _insert(
    conn: Connection, admission: Entry, terms: dict[str, str], shared_in: int | None
) -> list[tuple[int, PastMessage]]:
    if not (new := admission.new):
        return []
    query = "select nextval('arrivals') from generate_series(1, %s::integer)"
    ids = await fetch_column(conn, query, [len(new)])
    await conn.execute(
        f"""
        with new as (
            select *, %(room)s::bigint as shared_in, {rooms.shelf("%(room)s::bigint", "sent_at")} as shelf from unnest(
                %(ids)b::bigint[], %(platform_ids)b::text[], %(authors)b::bigint[], %(names)b::text[],
                %(texts)b::text[], %(times)b::timestamptz[], %(forwarded)b::boolean[], %(terms)b::text[]
            ) given (id, platform_id, author_id, name, text, sent_at, forwarded, terms)
        ), m as (
            insert into messages (id, chat_id, author_id, author_name, text, sent_at, forwarded, shared_in)
            select id, %(chat)s, author_id, name, text, sent_at, forwarded, shared_in from new
        ), seen as (
            insert into platform_ids (chat_id, platform_id, message_id) select %(chat)s, platform_id, id from new
        ), terms as (
            insert into message_terms (message_id, chat_id, author_id, terms, shared_in, shelf)
            select id, %(chat)s, author_id, terms::integer[], shared_in, shelf from new
        )
        insert into message_vectors (message_id, chat_id, author_id, shared_in, shelf)
        select id, %(chat)s, author_id, shared_in, shelf from new
        """,
        {
            "chat": admission.chat_id,
            "room": shared_in,
            "ids": ids,
            "platform_ids": [m.id for m in new],
            "authors": [admission.author_ids[m.author.key] for m in new],
            "names": [m.author.name for m in new],
            "texts": [m.content.text for m in new],
            "times": [m.time for m in new],
            "forwarded": [m.content.forwarded for m in new],
            "terms": [terms[m.content.text] for m in new],
        },
    )
    return list(zip(ids, new, strict=True))


async def _share(conn: Connection, ids: list[int], room: int) -> None:
    await conn.execute(
        f"""
        with m as (
            update messages set shared_in = %(room)s
            where id = any(%(ids)s) and not transient and shared_in is distinct from %(room)s
            returning id, {rooms.shelf("shared_in", "sent_at")} as shelf
        ), terms as (update message_terms set shared_in = %(room)s, shelf = m.shelf from m where message_id = m.id)
        update message_vectors set shared_in = %(room)s, shelf = m.shelf from m where message_id = m.id
        """,
        {"ids": ids, "room": room},
    )


async def _link(conn: Connection, links: list[_Link]) -> list[_Link]:
    """Returns those whose message has not been seen."""
    if not links:
        return []
    return await fetch_rows(
        conn,
        """
        with link as (
            select * from unnest(%s::bigint[], %s::bigint[], %s::text[]) wanted (id, chat_id, platform_id)
            left join lateral (
                select message_id, true as seen from platform_ids
                where chat_id = wanted.chat_id and platform_id = wanted.platform_id for share
            ) answered on true
        ), linked as (
            update messages m set reply_to = link.message_id from link
            where m.id = link.id and m.chat_id = link.chat_id and m.reply_to is null and link.message_id <> m.id
        )
        select id, chat_id, platform_id from link where seen is null
        """,
        [list(column) for column in zip(*links, strict=True)],
    )


async def _restart_window(conn: Connection, chat_id: int) -> None:
    """The counter stops a turn under way from saving a window that lacks the history."""
    async with conn.transaction():
        await conn.execute("update chats set erasures = erasures + 1 where id = %s", [chat_id])
        await drop_checkpoints(conn, [chat_id])
