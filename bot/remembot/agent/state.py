"""What the graph's nodes are given, and pass to each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from langgraph.channels import UntrackedValue

from remembot.agent.recall import Recalled
from remembot.base.contract import Attachment, Command, Reply, Sender
from remembot.base.zones import Calendar
from remembot.knowledge.documents import Document, Passage
from remembot.knowledge.overview import Overview
from remembot.memory.records import Note
from remembot.memory.search import FoundMemory
from remembot.memory.window import Entry
from remembot.outside.approvals import Approval, Proposal
from remembot.outside.calls import Excerpt, Outcome, OutsideTool
from remembot.people.asker import Asker
from remembot.reminders.records import Reminder, Wish
from remembot.search.filler import telling_words
from remembot.search.phrase import Phrase
from remembot.search.query import LazyQuery
from remembot.transcript.messages import Message
from remembot.transcript.recall import FoundMessage

_VAGUE_WORDS = 2


@dataclass(frozen=True)
class Heard:
    """What came of a question's recordings. Their words are in the transcript already."""

    shown: str = ""
    """Markdown, for the top of the reply."""
    unheard: Sequence[tuple[str, str]] = ()
    """As in `Files.unread`."""

    def __add__(self, later: "Heard") -> "Heard":
        return Heard("\n\n".join(filter(None, [self.shown, later.shown])), [*self.unheard, *later.unheard])

    def above(self, markdown: str) -> str:
        return f"{self.shown}\n\n{markdown}" if self.shown else markdown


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
    above: Mapping[str, str] = field(default_factory=dict)
    """What the asker said just before, by platform id. It is not stored, and serves this turn alone."""
    heard: Heard = field(default_factory=Heard)
    fragments: Sequence[Message] = ()
    """The asker's earlier messages that were waiting too, and share the answer."""

    @property
    def said(self) -> list[Message]:
        return [*self.fragments, self.question]

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.said)

    @property
    def reply(self) -> Message | None:
        """The last of them that replies to a message. No other replies to a different one."""
        return next((message for message in reversed(self.said) if message.reply_to), None)

    def source_of(self, words: str) -> Message | None:
        """The message in which the asker themselves wrote them."""
        phrase = Phrase(words)
        return next((m for m in self.said if not m.forwarded and phrase.occurs_in(m.text)), None)

    @property
    def typed(self) -> str:
        """The asker's own words, which are all that may go outside unasked."""
        return "\n".join(message.text for message in self.said if not message.forwarded)

    @property
    def sought(self) -> str:
        """What to search for. A question with hardly a subject of its own is about what came just before."""
        vague = self.above and len(telling_words(self.text)) <= _VAGUE_WORDS
        return "\n".join([*(self.above.values() if vague else ()), self.text])


@dataclass
class Files:
    """What came of a question's attachments."""

    images: list[str] = field(default_factory=list)
    """As data URLs."""
    pictures: list[Attachment] = field(default_factory=list)
    """The same, as they were sent."""
    documents: list[Document] = field(default_factory=list)
    unread: list[tuple[str, str]] = field(default_factory=list)
    """Each file's name, and a line of Markdown on why not, which several may share."""
    partly_read: list[str] = field(default_factory=list)
    """A line of Markdown for each."""

    def leave_nothing_to_answer(self, turn: Turn) -> bool:
        only_names = all(line[0] + line[-1] == "[]" for line in turn.text.splitlines() if line)
        return bool(self.unread and only_names and not (self.images or self.documents))


@dataclass(frozen=True)
class FromOutside:
    tools: list[OutsideTool] = field(default_factory=list)
    """Those that the asker may use."""
    links: list[Outcome] = field(default_factory=list)
    approved: list[Approval] = field(default_factory=list)
    """The calls that have been made for this question, each after a yes."""

    @property
    def remarks(self) -> list[str]:
        outcomes = [*self.links, *(done.outcome for done in self.approved)]
        return [outcome.remark for outcome in outcomes if outcome.remark]


@dataclass(frozen=True)
class Survey:
    window_is_behind: bool
    memories: bool
    messages: bool
    """Beyond those in the window."""
    documents: bool
    notes: bool
    reminders: bool
    spent_budget: str | None


@dataclass(frozen=True)
class Evidence:
    """What one turn has gathered for the model."""

    query: LazyQuery
    recalled: Recalled
    segments: list[int]
    survey: Survey
    replied_to: Message | None = None
    selected: str = ""
    """The part of that which the asker picked out."""
    files: Files = field(default_factory=Files)
    outside: FromOutside = field(default_factory=FromOutside)
    library: Overview = field(default_factory=Overview)
    calendars: dict[int, Calendar] = field(default_factory=dict)
    """Of the others whose messages are among it."""
    reminders: list[Reminder] = field(default_factory=list)
    """The asker's soonest."""
    more_reminders: bool = False

    @property
    def has_documents(self) -> bool:
        return self.survey.documents or bool(self.files.documents)


@dataclass
class Wishes:
    """The reminders that a turn is to set."""

    asked: list[Wish] = field(default_factory=list)
    offer: Wish | None = None
    refused: dict[str, str] = field(default_factory=dict)
    """The fault of each that could not be, by its text."""
    await_zone: bool = False

    def __bool__(self) -> bool:
        return bool(self.asked or self.offer or self.refused)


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
    sequel: Command | None = None
    """To be run once the turn is saved."""
    call: Proposal | None = None
    """An outside call that needs the person's yes."""
    reminders: Wishes = field(default_factory=Wishes)
    tools: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Lines of Markdown on what came of outside calls."""

    @property
    def swayed(self) -> bool:
        """The model has been given a page or a result."""
        return any(isinstance(passage, Excerpt) for passage in self.passages)

    @property
    def speak_for_themselves(self) -> bool:
        """Code adds a line about them, so the reply can do without the model's words."""
        return bool(self.notes or self.proposal or self.sequel or self.call or self.reminders)


@dataclass(frozen=True)
class Answer:
    shown: str
    for_transcript: str | None = None
    """None for a notice, which is not the model's words."""
    footer: list[str] = field(default_factory=list)
    effects: Effects = field(default_factory=Effects)
    cited: list[Passage] | None = None
    """None where there are neither documents nor shared channels."""


class State(TypedDict, total=False):
    window: list[Entry]
    summary: str
    overflowed: bool
    # These serve one turn. The checkpoint is the whole chat's, so they must never enter it.
    evidence: Annotated[Evidence, UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]
    reply: Annotated[Reply, UntrackedValue]
