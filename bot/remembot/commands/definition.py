"""What a command is, and what it is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from remembot.contract import Attachment, Reply, Sender
from remembot.db.pool import Connection
from remembot.people import Asker
from remembot.privacy.audience import Audience
from remembot.wording import Words


@dataclass(frozen=True)
class Call:
    """One use of a command. It runs in the transaction that stores its reply, with the person locked."""

    conn: Connection
    asker: Asker
    argument: str
    request_id: int
    platform_id: str
    sent_at: datetime
    ephemeral: bool
    manages_chat: bool = False
    """The chat is their own, they are one of its admins, or they own the bot."""

    @property
    def say(self) -> Words:
        return Words(self.asker.language)

    @property
    def audience(self) -> Audience:
        """Whoever will see the reply."""
        return Audience.only(self.asker) if self.ephemeral else Audience.of(self.asker)

    def pointing_to_private(self, markdown: str) -> str:
        """For a reply that shows stored data, of which a group sees only its share."""
        return markdown if self.audience.private else f"{markdown}\n\n{self.say('more_in_private')}"


@dataclass(frozen=True)
class Errand:
    """One use of a slow command. It holds no connection, and runs beside the chat's turns."""

    asker: Asker
    argument: str
    request_id: int
    attachments: Sequence[Attachment]
    sender: Sender
    on_progress: Callable[[str], None]


Handler = Callable[[Call], Awaitable[Reply | str | None]]
"""None means that the request has become a turn."""
Suggester = Callable[[Connection, Asker, str], Awaitable[Sequence[tuple[str, str]]]]


@dataclass(frozen=True)
class Slow:
    run: Callable[[Errand], Awaitable[str]]


class Who(Enum):
    ANYONE_KNOWN = auto()
    """A right over one's own data, which outlasts being allowed."""
    ALLOWED = auto()
    ADMINS = auto()
    """Whoever manages the chat."""
    OWNERS = auto()


@dataclass(frozen=True)
class Definition:
    name: str
    run: Handler | Slow
    who: Who = Who.ALLOWED
    argument: str | None = None
    argument_required: bool = False
    takes_file: bool = False
    personal: bool = True
    """Its reply is ephemeral where the platform can do that."""
    needs_identity: bool = False
    """Refused to anonymous senders."""
    listed: bool = True
    """False for those that only buttons send."""
    confirmed: Handler | None = None
    """Runs on /yes, after `confirmations.ask`."""
    propose: Callable[[Call], Awaitable[Reply | str]] | None = None
    """Asks for that /yes when it is the model that suggests the command."""
    suggest: Suggester | None = None
