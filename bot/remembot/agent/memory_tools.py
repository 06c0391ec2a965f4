"""Tools to search memory again, to remember and to forget."""

from remembot.agent.budget import Budget
from remembot.agent.prompt import describe
from remembot.agent.recall import Recalled, recall_memories, recall_messages
from remembot.agent.state import Effects, Turn
from remembot.agent.tools import Tool
from remembot.contract import Command
from remembot.db.pool import Pool
from remembot.memory.explicit import requested_note
from remembot.privacy.phrase import Phrase
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors

_AWAITS_CONFIRMATION = "Not done yet. Below your reply the person will be asked to confirm it."


class MemoryTools:
    def __init__(
        self, pool: Pool, vectors: Vectors, turn: Turn, shown_messages: set[int], effects: Effects
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._turn = turn
        self._shown = shown_messages
        self._effects = effects

    @property
    def tools(self) -> dict[str, Tool]:
        tools = {}
        if self._turn.asker.memory_on:
            tools["search_memory"] = Tool(
                "Search past messages and notes again, when what was recalled is not enough.",
                {"query": "What to look for, with any names or dates"},
                self._search,
            )
        if self._turn.asker.remembered:
            tools["remember"] = Tool(
                "Keep something about this person for good. Only when they ask you to remember it.",
                {"text": "The exact words to keep, copied from their last message"},
                self._remember,
            )
        tools["forget"] = Tool(
            "Erase something from your memory of this person. Only when they ask you to.",
            {"text": "The few words that identify it, as they appear in the notes or messages"},
            self._forget,
        )
        return tools

    async def _search(self, room: int, text: str) -> str:
        asker, question = self._turn.asker, self._turn.question
        query = await prepare_query(self._vectors, text)
        budget = Budget(memories=room // 3, messages=room * 2 // 3)
        async with self._pool.connection() as conn:
            memories = [
                found for found in await recall_memories(conn, asker, query, budget) if found.relevant
            ]
            messages = await recall_messages(conn, asker, query, budget, before=question.id, skip=self._shown)
        self._shown |= {found.message.id for found in messages}
        self._effects.memories += memories
        self._effects.messages += messages
        return (
            "\n\n".join(describe(Recalled(memories, messages), question.author_name))
            or "Nothing more was found."
        )

    async def _remember(self, _room: int, text: str) -> str:
        question = self._turn.question
        if question.forwarded or not Phrase(text).occurs_in(question.text):
            self._effects.proposal = Command("remember", text)
            return _AWAITS_CONFIRMATION
        self._effects.notes.append(requested_note(text))
        return "It will be kept, and a line below your reply will say so."

    async def _forget(self, _room: int, text: str) -> str:
        self._effects.proposal = Command("forget", text)
        return _AWAITS_CONFIRMATION
