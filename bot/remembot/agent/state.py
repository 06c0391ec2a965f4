"""What the graph's nodes are given, and pass to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from langgraph.channels import UntrackedValue

from remembot.agent.recall import Recalled
from remembot.contract import Command, Reply
from remembot.memory.records import Note
from remembot.memory.window import Entry
from remembot.people import Asker
from remembot.search.query import Query
from remembot.transcript.messages import Message


@dataclass(frozen=True)
class Turn:
    """The run's context. It is not state, so neither a checkpoint nor the model can change who is asking."""

    asker: Asker
    question: Message
    on_text: Callable[[str], None]


@dataclass(frozen=True)
class Evidence:
    """What one turn has gathered for the model."""

    query: Query
    recalled: Recalled
    segments: list[int]
    replied_to: Message | None = None


@dataclass
class Effects:
    """What the model's tool calls came to. Nothing is written until the turn is saved."""

    looked_up: Recalled = field(default_factory=Recalled)
    notes: list[Note] = field(default_factory=list)
    proposal: Command | None = None
    """A write or an erase that needs the person's yes."""


@dataclass(frozen=True)
class Answer:
    text: str
    from_model: bool
    """Otherwise it is a notice, which stays out of the transcript."""
    effects: Effects = field(default_factory=Effects)


class State(TypedDict, total=False):
    window: list[Entry]
    summary: str
    overflowed: bool
    # These serve one turn. The checkpoint is the whole chat's, so they must never enter it.
    evidence: Annotated[Evidence, UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]
    reply: Annotated[Reply, UntrackedValue]
