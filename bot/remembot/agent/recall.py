"""What a turn recalls: the best of each kind that fits its budget. Makes no model call."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from remembot.agent.budget import Budget
from remembot.base.text import estimate_tokens, fit_tokens
from remembot.db.pool import Connection
from remembot.knowledge.documents import Passage
from remembot.knowledge.library import Library
from remembot.knowledge.search.follow_ups import NO_THREAD, Thread
from remembot.memory.search import FoundMemory, search_memories
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.query import Query
from remembot.transcript.recall import FoundMessage, search_messages

T = TypeVar("T")

# A date, a name and quotation marks.
_TOKENS_AROUND_A_LINE = 12
_LONGEST_MESSAGE_TOKENS = 400
_STEERING_MEMORIES = 2


@dataclass(frozen=True)
class Recalled:
    memories: list[FoundMemory] = field(default_factory=list)
    messages: list[FoundMessage] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    borrowed: list[Passage] = field(default_factory=list)
    """Those of `messages` that are from the server's other chats, as they are cited."""

    @property
    def bears_on_the_question(self) -> bool:
        return any(found.relevant for found in self.memories) or any(
            found.relevant for found in self.messages
        )

    def within(self, budget: Budget) -> Self:
        messages = _fit_messages(self.messages, budget.messages)
        texts = {-found.message.id: found.message.text for found in messages}
        return replace(
            self,
            memories=_fit_memories(self.memories, budget.memories),
            messages=messages,
            borrowed=[replace(each, text=texts[each.id]) for each in self.borrowed if each.id in texts],
            passages=fit_passages(self.passages, budget.passages),
        )


async def recall_memories(conn: Connection, asker: Asker, query: Query, budget: Budget) -> list[FoundMemory]:
    if not asker.remembered:
        return []
    found = await search_memories(conn, Audience.of(asker), query)
    # Keywords and an embedder both miss links that a model sees, such as pizza and dinner.
    return _fit_memories([f for f in found if f.relevant or not f.memory.is_summary], budget.memories)


async def recall_messages(
    conn: Connection,
    asker: Asker,
    query: Query,
    budget: Budget,
    *,
    before: int | None = None,
    skip: Collection[int] = (),
) -> list[FoundMessage]:
    if not asker.memory_on:
        return []
    query = replace(query, calendar=asker.calendar)
    found = await search_messages(conn, Audience.of(asker), query, before=before, skip=skip)
    return _fit_messages(found, budget.messages)


async def recall_passages(
    library: Library,
    asker: Asker,
    query: Query,
    budget: Budget,
    memories: Sequence[FoundMemory],
    thread: Thread = NO_THREAD,
) -> list[Passage]:
    """The memories that bear on the question steer the search."""
    steering = [
        found.memory.text
        for found in memories
        if found.relevant and not (found.memory.is_summary or found.until)
    ]
    found = await library.search(
        Audience.of(asker), query, context=steering[:_STEERING_MEMORIES], thread=thread
    )
    return fit_passages([f.passage for f in found], budget.passages)


def fit_passages(passages: list[Passage], tokens: int) -> list[Passage]:
    """If not even the best fits, it is cut down."""

    def text(passage: Passage) -> str:
        return f"{passage.source[:80]} {passage.section[:80]} {passage.text}"

    room = max(tokens - 4 * _TOKENS_AROUND_A_LINE, 1)
    return _fitting(passages, text, tokens) or [
        replace(p, text=fit_tokens(p.text, room)) for p in passages[:1]
    ]


def _fit_memories(found: list[FoundMemory], tokens: int) -> list[FoundMemory]:
    """The order stays best first. Health claims its room first, then the other standing ones up to half."""

    def text(item: FoundMemory) -> str:
        return item.memory.text

    longest = tokens // 2 - _TOKENS_AROUND_A_LINE
    found = [replace(f, memory=replace(f.memory, text=fit_tokens(f.memory.text, longest))) for f in found]
    standing = sorted((f for f in found if f.always), key=lambda f: -f.memory.importance)
    health = [f for f in standing if f.memory.note.vital]
    first = health + _fitting((f for f in standing if f not in health), text, tokens // 2)
    profile = [f for f in found if not (f.memory.is_summary or f.until)]
    if len(_fitting(profile, text, tokens)) == len(profile):
        first = profile
    rest = sorted((f for f in found if f not in first), key=lambda f: not (f.relevant or f.until))
    kept = {f.memory.id for f in _fitting(first + rest, text, tokens)}
    return [f for f in found if f.memory.id in kept]


def _fit_messages(found: list[FoundMessage], tokens: int) -> list[FoundMessage]:
    def shortened(item: FoundMessage) -> FoundMessage:
        text = fit_tokens(item.message.text, min(_LONGEST_MESSAGE_TOKENS, tokens // 2))
        return item if text is item.message.text else replace(item, message=replace(item.message, text=text))

    return _fitting(map(shortened, found), lambda item: item.message.text, tokens)


def _fitting(items: Iterable[T], text_of: Callable[[T], str], tokens: int) -> list[T]:
    kept = []
    for item in items:
        tokens -= estimate_tokens(text_of(item)) + _TOKENS_AROUND_A_LINE
        if tokens < 0:
            break
        kept.append(item)
    return kept
