"""What the graph's nodes are given, and pass to each other."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from langgraph.channels import UntrackedValue

from remembot.agent.recall import Recalled
from remembot.contract import Attachment, Command, Reply, Sender
from remembot.knowledge.documents import Document, Passage
from remembot.memory.records import Note
from remembot.memory.search import FoundMemory
from remembot.memory.window import Entry
from remembot.people import Asker
from remembot.search.query import LazyQuery
from remembot.transcript.messages import Message
from remembot.transcript.search import FoundMessage


@dataclass(frozen=True)
class Turn:
    """The run's context. It is not state, so neither a checkpoint nor the model can change who is asking."""

    asker: Asker
    question: Message
    request_id: int
    persona: str
    attachments: Sequence[Attachment]
    sender: Sender
    on_text: Callable[[str], None]


@dataclass
class Files:
    """What came of a question's attachments."""

    images: list[str] = field(default_factory=list)
    """As data URLs."""
    documents: list[Document] = field(default_factory=list)
    unread: list[tuple[str, str]] = field(default_factory=list)
    """Each file's name, and a line of Markdown on why not."""

    def leave_nothing_to_answer(self, question: Message) -> bool:
        only_names = re.fullmatch(r"\[[^\n]*\]", question.text)
        return bool(self.unread and only_names and not (self.images or self.documents))


@dataclass(frozen=True)
class Survey:
    window_is_behind: bool
    memories: bool
    messages: bool
    """Beyond those in the window."""
    documents: bool
    spent_budget: str | None


@dataclass(frozen=True)
class Evidence:
    """What one turn has gathered for the model."""

    query: LazyQuery
    recalled: Recalled
    segments: list[int]
    survey: Survey
    replied_to: Message | None = None
    files: Files = field(default_factory=Files)

    @property
    def has_documents(self) -> bool:
        return self.survey.documents or bool(self.files.documents)


@dataclass
class Effects:
    """What the model's tool calls came to. Nothing is written until the turn is saved."""

    passages: list[Passage] = field(default_factory=list)
    """All that it was given, tools or not, in the order of their numbers."""
    memories: list[FoundMemory] = field(default_factory=list)
    messages: list[FoundMessage] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    proposal: Command | None = None
    """A write or an erase that needs the person's yes."""


@dataclass(frozen=True)
class Answer:
    shown: str
    for_transcript: str | None = None
    """None for a notice, which is not the model's words."""
    footer: list[str] = field(default_factory=list)
    effects: Effects = field(default_factory=Effects)


class State(TypedDict, total=False):
    window: list[Entry]
    summary: str
    overflowed: bool
    # These serve one turn. The checkpoint is the whole chat's, so they must never enter it.
    evidence: Annotated[Evidence, UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]
    reply: Annotated[Reply, UntrackedValue]
