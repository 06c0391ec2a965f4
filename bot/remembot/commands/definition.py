"""What a command is, and what it is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from remembot.base.contract import APART, Attachment, Button, Command, Person, Press, Reply, Sender
from remembot.base.settings import Settings
from remembot.base.wording import Words, in_any_language
from remembot.db.pool import Connection, Pool, fetch_value
from remembot.knowledge.library import Library
from remembot.knowledge.sources.ingester import Ingester
from remembot.models.chat import Models
from remembot.outside.reach import Outside
from remembot.people.access import Access
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.people.limits import Limits
from remembot.search.vectors import Vectors

# With an id, each names one thing. Buttons, completions and replies send them.
MESSAGE_REFERENCE, MEMORY_REFERENCE = "message:", "memory:"


@dataclass(frozen=True)
class Services:
    """What commands share for the life of the process."""

    settings: Settings
    pool: Pool
    models: Models
    access: Access
    limits: Limits
    vectors: Vectors
    library: Library
    ingester: Ingester
    outside: Outside


@dataclass(frozen=True)
class Call:
    """One use of a command. It runs in the transaction that stores its reply, with the person locked."""

    services: Services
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
    """One use of a slow command. It holds no connection."""

    services: Services
    asker: Asker
    argument: str
    request_id: int
    attachments: Sequence[Attachment]
    sender: Sender
    on_progress: Callable[[str], None]
    sent_at: datetime
    ephemeral: bool
    author_name: str
    readable: Sequence[str]
    """As in `Incoming`."""


LastStep = Callable[[Connection], Awaitable[Reply | str | None]]
"""Runs in the transaction that stores what it returns. None ends the request with no reply."""


Suggester = Callable[[Services, Connection, Asker, str], Awaitable[Sequence[tuple[str, str]]]]


@dataclass(frozen=True)
class Slow:
    run: Callable[[Errand], Awaitable[Reply | str | LastStep]]


@dataclass(frozen=True)
class Instant:
    """Runs as it arrives, and gives a notice. A button that sends it leaves its message as it is."""

    run: Callable[[Connection, Asker, str], Awaitable[str]]


CommandHandler = Callable[[Call], Awaitable[Reply | str | Slow | None]]
"""`Slow` goes on after the transaction, still in its chat's line. None means that the request has become a turn."""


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
    run: CommandHandler | Slow | Instant
    """One that is `Slow` throughout runs beside the chat's turns."""
    who: Who = Who.ALLOWED
    argument: str | None = None
    argument_required: bool = False
    takes_file: bool = False
    takes_reply: bool = False
    """Sent as a reply with no words of its own, it gets `MESSAGE_REFERENCE` and that message's id, or 0 if that is not held."""
    reads_the_server: bool = False
    personal: bool = True
    """Its reply is ephemeral where the platform can do that."""
    needs_identity: bool = False
    """Refused to anonymous senders."""
    listed: bool = True
    """False for those that only buttons send."""
    confirmed: CommandHandler | None = None
    """Runs on /yes, after `confirmations.ask`."""
    propose: Callable[[Call], Awaitable[Reply | str]] | None = None
    """Asks for that /yes when it is the model that suggests the command."""
    suggest: Suggester | None = None


def button(asker: Asker, label: str, command: str, *arguments: object) -> Button:
    """A command that only the person it is shown to can send."""
    return Button(label, " ".join(map(str, (asker.person_id, command, *arguments))))


def apart(button: Button) -> Button:
    """See `Press.apart`."""
    return Button(button.label, APART + button.data)


async def read_press(conn: Connection, presser: Person, press: Press) -> Command | None:
    """None if the button was shown to someone else."""
    shown_to, _, line = press.data.removeprefix(APART).partition(" ")
    if shown_to != str(await fetch_value(conn, "select id from people where key = %s", [presser.key])):
        return None
    name, _, argument = line.partition(" ")
    return Command(name, argument)


def only_points(argument: str) -> bool:
    """Whether it is no more than "this"."""
    bare = argument.casefold().strip(" .!。！:：")
    return not bare or bare in in_any_language("pointing")
