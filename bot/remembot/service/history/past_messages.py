"""What a reader of exported history hands over, and what can become of it."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from remembot.base.contract import Chat, Person, Text

# Starts an id made of author and time, for an export that lacks the ids under which the bot hears messages.
MADE_UP = "~"


def own_history(service: str, person: Person) -> Chat:
    """For what a person told another assistant. Nobody can speak in it, so it has no window to fill, and only
    the rule that a private chat reads its person's own messages reaches it."""
    return Chat(f"{service}:{person.key}", private=True)


@dataclass(frozen=True)
class PastMessage:
    chat: Chat
    author: Person
    id: str
    time: datetime
    content: Text
    line: int
    """Where it starts in its file."""

    @property
    def made_up_id(self) -> bool:
        return self.id.startswith(MADE_UP)

    @property
    def service(self) -> str | None:
        """The one whose `own_history` it is in."""
        service = self.chat.key.partition(":")[0]
        return service if self.chat == own_history(service, self.author) else None


@dataclass(frozen=True)
class Problem:
    line: int | None
    cause: str
    """Never quotes a message."""


class Skip(Enum):
    """Why a sound message is left out. The values are printed in the closing count."""

    KNOWN = "already stored"
    FORGOTTEN = "forgotten or deleted"
    MAYBE_FORGOTTEN = "possibly erased by their author (this export's ids cannot tell)"
    MEMORY_OFF = "by people whose memory is off"
    COMMAND = "commands"
    BOT = "by bots"
    ASSISTANT = "the assistant's replies and reasoning"
    REPLACED = "replaced by an edit or a new answer"
    UNREMEMBERED = "in conversations marked not to be remembered"
    SERVICE = "service notices"
    EMPTY = "without text"
