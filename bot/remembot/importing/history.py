"""What a reader of exported history hands over, and what can become of it."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from remembot.contract import Chat, Person, Text

# Starts an id made of author and time, for an export that lacks the ids under which the bot hears messages.
MADE_UP = "~"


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
    SERVICE = "service notices"
    EMPTY = "without text"
