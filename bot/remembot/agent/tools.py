"""The model's tools. None takes a person or a chat: code decides whose data is read or written."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from remembot.agent.budget import Budget
from remembot.agent.prompt import describe
from remembot.agent.recall import Recalled, recall_memories, recall_messages
from remembot.agent.state import Effects, Turn
from remembot.contract import Command
from remembot.db.pool import Pool
from remembot.memory.explicit import requested_note
from remembot.memory.records import LONGEST_FACT
from remembot.privacy.phrase import Phrase
from remembot.search.query import prepare_query
from remembot.search.vectors import Vectors

_AWAITS_CONFIRMATION = "Not done yet. Below your reply the person will be asked to confirm it."


@dataclass(frozen=True)
class Tool:
    description: str
    parameters: Mapping[str, str]
    """Descriptions by name. All are strings, and only the first is required."""
    run: Callable[..., Awaitable[str]]

    def schema(self, name: str) -> dict[str, Any]:
        properties = {key: {"type": "string", "description": text} for key, text in self.parameters.items()}
        parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
        return {
            "type": "function",
            "function": {"name": name, "description": self.description, "parameters": parameters},
        }


class Toolbox:
    """The tools of one turn."""

    def __init__(self, pool: Pool, vectors: Vectors, turn: Turn, shown: set[int]) -> None:
        self._pool = pool
        self._vectors = vectors
        self._turn = turn
        self._shown_messages = shown
        self.effects = Effects()
        self._tools = {
            "forget": Tool(
                "Erase something from your memory of this person. Only when they ask you to.",
                {"text": "The few words that identify it, as they appear in the notes or messages"},
                self._forget,
            )
        }
        if turn.asker.memory_on:
            self._tools["search_memory"] = Tool(
                "Search past messages and notes again, when what was recalled is not enough.",
                {"query": "What to look for, with any names or dates"},
                self._search_memory,
            )
        if turn.asker.remembered:
            self._tools["remember"] = Tool(
                "Keep something about this person for good. Only when they ask you to remember it.",
                {"text": "The exact words to keep, copied from their last message"},
                self._remember,
            )

    @property
    def schemas(self) -> list[dict[str, Any]]:
        return [tool.schema(name) for name, tool in self._tools.items()]

    async def call(self, name: str, arguments: Mapping[str, Any], room: int) -> str:
        """`room` is the tokens that the result may take."""
        if not (tool := self._tools.get(name)):
            return "There is no such tool."
        values = [str(arguments.get(key) or "").strip() for key in tool.parameters]
        if not 0 < len(values[0]) <= LONGEST_FACT:
            return f"`{next(iter(tool.parameters))}` must be from 1 to {LONGEST_FACT} characters."
        return await tool.run(room, *values)

    async def _search_memory(self, room: int, text: str) -> str:
        asker, question = self._turn.asker, self._turn.question
        query = await prepare_query(self._vectors, text)
        budget = Budget(memories=room // 3, messages=room * 2 // 3)
        async with self._pool.connection() as conn:
            memories = [
                found for found in await recall_memories(conn, asker, query, budget) if found.relevant
            ]
            messages = await recall_messages(
                conn, asker, query, budget, before=question.id, skip=self._shown_messages
            )
        self._shown_messages |= {found.message.id for found in messages}
        so_far = self.effects.looked_up
        self.effects.looked_up = replace(
            so_far, memories=so_far.memories + memories, messages=so_far.messages + messages
        )
        return (
            "\n\n".join(describe(Recalled(memories, messages), question.author_name))
            or "Nothing more was found."
        )

    async def _remember(self, _room: int, text: str) -> str:
        question = self._turn.question
        if question.forwarded or not Phrase(text).occurs_in(question.text):
            self.effects.proposal = Command("remember", text)
            return _AWAITS_CONFIRMATION
        self.effects.notes.append(requested_note(text))
        return "It will be kept, and a line below your reply will say so."

    async def _forget(self, _room: int, text: str) -> str:
        self.effects.proposal = Command("forget", text)
        return _AWAITS_CONFIRMATION
