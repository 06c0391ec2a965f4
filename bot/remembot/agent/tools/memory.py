"""Tools to search memory again, to remember, to forget, and to note a time zone."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from remembot.agent.borrowed import as_passages, borrowed_among
from remembot.agent.budget import Budget
from remembot.agent.prompt import Speakers, describe
from remembot.agent.recall import Recalled, recall_memories, recall_messages
from remembot.agent.screening import passing
from remembot.agent.state import Effects, State, Turn
from remembot.agent.tools.toolbox import Arguments, ShortText, Tool
from remembot.base.contract import Command
from remembot.base.zones import zone_named
from remembot.db.pool import Pool
from remembot.memory.explicit import requested_note
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors

_AWAITS_CONFIRMATION = "Not done yet. Below your reply the person will be asked to confirm it."


class _Search(Arguments):
    """Search past messages and notes again, when what was recalled is not enough."""

    query: ShortText = Field(description="What to look for, with any names or dates")


class _Remember(Arguments):
    """Keep something about this person for good. Only when they ask you to remember it."""

    text: ShortText = Field(description="The exact words to keep, copied from their last message")


class _Forget(Arguments):
    """Erase something from your memory of this person. Only when they ask you to."""

    text: ShortText = Field(
        description="The few words that identify it, as they appear in the notes or messages"
    )


class _SetZone(Arguments):
    """Change this person's time zone. Only when they say which zone they are in, or that the time is wrong."""

    zone: ShortText = Field(description="Its IANA name, such as America/Chicago")


class MemoryTools:
    def __init__(
        self,
        pool: Pool,
        vectors: Vectors,
        turn: Turn,
        state: State,
        effects: Effects,
        passes: Callable[[str], bool],
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._turn = turn
        self._state = state
        self._passes = passes
        self._shown = {entry["id"] for entry in state["window"]} | {message.id for message in turn.fragments}
        self._shown |= {found.message.id for found in state["evidence"].recalled.messages}
        self._effects = effects

    @property
    def tools(self) -> list[Tool[Any]]:
        asker = self._turn.asker
        return [
            *[Tool("search_memory", _Search, self._search, only_reads=True)] * asker.memory_on,
            *[Tool("remember", _Remember, self._remember)] * asker.remembered,
            Tool("forget", _Forget, self._forget),
            *[Tool("set_time_zone", _SetZone, self._set_zone)] * (not asker.anonymous),
        ]

    async def _search(self, given: _Search, room: int) -> str:
        asker, question = self._turn.asker, self._turn.question
        query = await prepare_query(self._vectors, given.query)
        budget = Budget(memories=room // 3, messages=room * 2 // 3)
        async with self._pool.connection() as conn:
            memories = [
                found for found in await recall_memories(conn, asker, query, budget) if found.relevant
            ]
            messages = await recall_messages(conn, asker, query, budget, before=question.id, skip=self._shown)
            foreign = borrowed_among(self._turn, [found.message for found in messages])
            borrowed = await as_passages(conn, self._turn, foreign) if foreign else []
        recalled, first = (
            passing(Recalled(memories, messages, [], borrowed), self._passes),
            len(self._effects.passages) + 1,
        )
        self._effects.passages += recalled.borrowed
        self._shown |= {found.message.id for found in messages}
        self._effects.memories += recalled.memories
        self._effects.messages += recalled.messages
        speakers = Speakers(self._turn, self._state, (found.message for found in self._effects.messages))
        return "\n\n".join(describe(recalled, speakers, first)) or "Nothing more was found."

    async def _remember(self, given: _Remember, _room: int) -> str:
        if not self._turn.source_of(text := given.text):
            read = [
                found.message for found in self._state["evidence"].recalled.messages + self._effects.messages
            ]
            # Such a fact would have no source for their erase to follow.
            if any(m.author_id not in self._turn.asker.accounts for m in borrowed_among(self._turn, read)):
                return "Not kept: only their own words can be. They can use /remember."
            self._effects.proposal = Command("remember", text)
            return _AWAITS_CONFIRMATION
        self._effects.notes.append(requested_note(text))
        return "It will be kept, and a line below your reply will say so."

    async def _forget(self, given: _Forget, _room: int) -> str:
        self._effects.proposal = Command("forget", given.text)
        return _AWAITS_CONFIRMATION

    async def _set_zone(self, given: _SetZone, _room: int) -> str:
        asker = self._turn.asker
        if not (zone := zone_named(given.zone)):
            return "No zone has that name. Give that of the nearest large city with the same time."
        if asker.chose_zone and zone == asker.zone and asker.private:
            return "That is their zone already."
        self._effects.proposal = Command("timezone", zone)
        return _AWAITS_CONFIRMATION
