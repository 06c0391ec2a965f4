"""What the core and an adapter say to each other. Nothing here knows a platform."""

from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from remembot.base.health import Pulse


@dataclass(frozen=True)
class Chat:
    key: str
    """`discord:<channel or thread id>`, `telegram:<chat id>[:<topic id>]` or `terminal:<name>`."""
    private: bool
    """Only one person and the bot are here."""
    parent: str | None = None
    """The key of the channel or group that holds this thread or topic."""
    server: str | None = None
    """`discord:<guild id>`."""
    open: bool = False
    """Everyone on the server can view it. False when unknown."""
    restricted: bool = False
    """A thread that only some of its channel's viewers can read."""


Obstacle = Literal["hidden", "age_restricted", "history_denied"]


@dataclass(frozen=True)
class Room:
    """A server's channel, with its threads."""

    key: str
    name: str
    forum: bool
    """All its talk is in threads."""
    open: bool
    viewers: str | None
    """The same for two rooms only if the same people can see both."""
    obstacle: Obstacle | None
    """Why what is said there must not be shared with other rooms."""
    route: Mapping[str, str] | None
    """For a message that the bot posts there by itself. None if it may not."""


@dataclass(frozen=True)
class Person:
    key: str
    """`<platform>:<user id>`, from the platform and never from text."""
    name: str
    language: str | None = None
    """An IETF tag such as `zh-CN`, if the platform gives one."""
    anonymous: bool = False
    """An identity that several people may share. It gets answers but no personal memory."""


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    """Such as `image/jpeg`, `audio/ogg` or `application/pdf`. Empty when unknown."""
    size: int | None
    reference: str
    """What `Sender.download` needs in order to fetch it."""
    id: str = ""
    """The same whenever the platform reports this file, and another for a file that replaces it."""
    sent_as: str = ""
    """The platform's id of the message that carries it. The core fills it in, unless it is another than the one it comes with."""
    seconds: float = 0
    """How long a recording is, if the platform says."""
    sticker: bool = False
    """The message's text stands for it, so nothing is amiss if it cannot be seen."""


@dataclass(frozen=True)
class Origin:
    """Who first wrote a forward, and when."""

    name: str
    """Empty if the platform does not say."""
    time: datetime


@dataclass(frozen=True)
class Quote:
    """Something shown with a message, and not its author's own words: the message replied to, or failing that
    its embeds or its thread's first message."""

    id: str
    """As `Incoming.id` would be for that message, and never that of the message it comes with."""
    author: Person | None
    """None for this bot."""
    time: datetime
    text: str
    attachments: Sequence[Attachment] = ()
    forwarded: bool = False
    origin: Origin | None = None
    """Both are as in `Text`. The `author` is then whoever forwarded it."""
    selected: str = ""
    """The part of it that the person picked out, as they saw it."""


BARE_MENTION = "@Remembot"
"""The text of a message that has nothing but the bot's mention."""

Stance = Literal["opens", "aside", "follows"]
"""It opens a thread; is a reply to another person or mentions one; or comes right after a message of the bot's."""


@dataclass(frozen=True)
class Text:
    """An ordinary message, with the bot's own mention taken out."""

    text: str
    reply_to: str | None = None
    """The platform's id of the message replied to, in the same chat."""
    forwarded: bool = False
    """The words are someone else's."""
    attachments: Sequence[Attachment] = ()
    quote: Quote | None = None
    addressed: bool = True
    """False for talk in a shared chat that the bot merely overhears."""
    parts: Mapping[str, str] = field(default_factory=dict)
    """For an album or a split paste, or the edit of an album's member: each member's own words, by its id."""
    stance: Stance | None = None
    """For what is overheard on a server."""
    origin: Origin | None = None
    """For a forward."""
    running_on: Sequence[str] = ()
    """The ids of the `parts` that were cut at a limit, perhaps in the middle of a word."""


@dataclass(frozen=True)
class Command:
    name: str
    """Lower case, without the slash."""
    argument: str = ""
    attachments: Sequence[Attachment] = ()
    quote: Quote | None = None
    """The message that it was sent as a reply to."""


APART = "+"


@dataclass(frozen=True)
class Press:
    data: str
    """The `Button.data` of the button pressed."""

    @property
    def apart(self) -> bool:
        """The message pressed stays. The reply is one of its own, and ephemeral where the platform can do that."""
        return self.data.startswith(APART)


@dataclass(frozen=True)
class NewThread:
    """One that would start from a message. The first reply by this route creates it."""

    chat: Chat
    route: Mapping[str, str]


@dataclass(frozen=True)
class Incoming:
    chat: Chat
    author: Person
    id: str
    """Unique in the chat, even across a `move_chat`, and the same on redelivery."""
    time: datetime
    content: Text | Command | Press
    ephemeral: bool = False
    """Only the author will see the reply, even in a shared chat."""
    pending: bool = False
    """The platform shows it as unanswered until it gets a reply or a notice."""
    admin: bool = False
    """For a command or a press in a shared chat: the platform says, just now, that the author manages it."""
    route: Mapping[str, str] = field(default_factory=dict)
    """Whatever the sending half needs in order to answer. Kept until then, and never holds message text."""
    readable: Sequence[str] = ()
    """For an ephemeral command that `reads_the_server`, and any press: the keys of the rooms that its author may read."""
    above: Sequence[str] = ()
    """The ids of what its author said here just before, without addressing the bot. An `Archive` has the words."""
    thread: NewThread | None = None
    """Where it could be answered instead."""


@dataclass(frozen=True)
class CommandInfo:
    """What a platform needs in order to register a command."""

    name: str
    descriptions: Mapping[str, str]
    """By language code. `en` is always there."""
    argument: str | None = None
    """The name of its one free-text option, if it takes one."""
    argument_required: bool = False
    personal: bool = True
    """Its reply should be ephemeral where the platform can do that."""
    suggests: bool = False
    """`Intake.suggest` completes its argument."""
    takes_file: bool = False
    reads_the_server: bool = False


@dataclass(frozen=True)
class LastHeard:
    chat: Chat
    """As it was then."""
    time: datetime
    id: str | None
    """The platform's id of what was heard at that time, if known."""


class Intake(Protocol):
    """The core, as an adapter's receiving half sees it. Calls wait out a database outage."""

    @property
    def commands(self) -> Sequence[CommandInfo]: ...

    async def accept(self, incoming: Incoming) -> str | None:
        """Takes in something that a person sent. Once this returns it may be acknowledged; repeats are harmless.

        Await the calls for one chat in the order of arrival. The answer comes later, through the `Sender`,
        unless a notice is returned: that is Markdown for the adapter to show the author, once, if it can.
        """

    async def edit(self, incoming: Incoming) -> None:
        """Reports the new content of an earlier message. Unknown and unchanged messages are ignored."""

    async def delete(self, chat: str, ids: Collection[str]) -> None:
        """Reports messages deleted on the platform. Unknown ones are ignored."""

    async def delete_chat(self, chat: str) -> None:
        """Reports a channel or thread deleted on the platform. A channel takes its threads along."""

    async def held(self, chat: str, since: datetime, most: int) -> Mapping[str, bool]:
        """The ids of the latest messages stored from a chat, each with whether the platform's history must list it."""

    async def set_present(self, place: str, present: bool) -> None:
        """Reports that the bot was removed from a server or group, or is in it."""

    async def owes_reply(self, chat: str) -> bool:
        """Whether anything is still to be sent there. One message can lead to several replies."""

    async def servers(self) -> Collection[str]:
        """Those that the bot was in when it last heard."""

    async def screen(self, incoming: Incoming) -> Incoming | None:
        """As it may be stored, with secrets masked. None if its author may not use the bot."""

    async def suggest(self, chat: Chat, author: Person, command: Command) -> Sequence[tuple[str, str]]:
        """Completions for a half-typed argument, as (label, value), for the author's eyes only."""

    async def describe_rooms(self, server: str, rooms: Sequence[Room]) -> None:
        """Reports a server's channels as they are now. Threads follow their channel."""

    async def move_chat(self, old: str, new: str) -> None:
        """Reports that the platform gave a chat a new key."""

    async def mark_heard(self, latest: Mapping[str, tuple[str, datetime]]) -> None:
        """Reports, by chat, the id and time up to which everything has been handed over."""

    async def last_heard(self, most: int) -> Sequence[LastHeard]:
        """Where to read on after downtime, in the chats most recently active, the latest first."""


@dataclass(frozen=True)
class Button:
    label: str
    data: str
    """At most 64 bytes. Comes back as a `Press`."""


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True)
class Reply:
    markdown: str
    """CommonMark with tables, of any length."""
    buttons: Sequence[Sequence[Button]] = ()
    """At most five rows of five, shown under the last part."""
    file: File | None = None


async def _nothing(*_: object) -> None:
    """For a notice, which is tried once."""


@dataclass(frozen=True)
class Delivery:
    """Where one reply goes, and how far it has come. The reply to a `Press` replaces the message pressed."""

    chat: str
    private: bool
    key: str
    """At most 16 characters, and the same on every attempt: the stem of any idempotency key."""
    route: Mapping[str, str]
    posted: Sequence[str]
    """The ids of the messages that earlier attempts posted. Finish those; do not repeat them."""
    record: Callable[[Sequence[str]], Awaitable[None]] = _nothing
    """Saves the ids posted so far. Call it after every post but the one that completes the reply."""
    check: Callable[[], Awaitable[None]] = _nothing
    """Call it right before each write, after any wait. It raises if the reply has been erased or is another worker's."""
    notifies: Person | None = None
    """The reply begins by mentioning this person. Nothing else in any reply may notify anyone."""


class Outlet(Protocol):
    def update(self, markdown: str) -> None:
        """Offers the whole answer so far, which may replace an earlier start. Cheap, and never raises."""

    async def finish(self, reply: Reply) -> Sequence[str]:
        """Posts the final reply and returns its parts' ids. Raises `PlatformUnavailable` or `Undeliverable`.

        After `Moderated` it may be called again, and that reply replaces whatever was shown.
        """

    async def withdraw(self) -> None:
        """There will be no reply after all: takes down whatever was shown."""


class Sender(Protocol):
    """An adapter's sending half. It needs no connection to the receiving half."""

    def open(self, delivery: Delivery) -> AbstractAsyncContextManager[Outlet]:
        """Entered when work on the reply begins; the adapter may show typing or drafts until it is left."""

    async def download(self, attachment: Attachment, to: Path, limit: int) -> None:
        """Raises `PlatformUnavailable`, `AttachmentGone`, or past `limit` bytes `AttachmentTooLarge`."""

    def link(self, chat: Chat, id: str) -> str | None:
        """The address of the message with that `Incoming.id`, where the platform has one."""


@dataclass(frozen=True)
class Page:
    messages: Sequence[Incoming]
    """People's own, oldest first, as `Text` without files or quotes."""
    before: str | None
    """Where the next page ends. None if there is none."""


@runtime_checkable
class Archive(Protocol):
    """A `Sender` whose platform lets a bot read the past. Calls raise `PlatformUnavailable`, or `Undeliverable` if refused."""

    async def past(self, chat: Chat, since: datetime, before: str | None) -> Page:
        """The latest messages, or those before that id."""

    async def threads(self, room: Chat, since: datetime) -> Sequence[str]:
        """The keys of its threads that may have been written in since then. Never a restricted one."""


class Adapter(Protocol):
    @property
    def lane(self) -> str:
        """Names the queue of this adapter's replies, so that only a process able to send them takes them."""

    @property
    def sender(self) -> Sender: ...

    async def listen(self, intake: Intake) -> None:
        """Receives until cancelled or until input ends. Rides out outages; raises `SetupError` if it cannot."""


@dataclass(frozen=True)
class Limit:
    """At most `calls`, up to 64, in any `seconds`. Limits with the same key count the same calls."""

    key: str
    calls: int
    seconds: float
    queues: bool = False
    """When it is full, book the next free moment instead of refusing."""


class Peers(Protocol):
    """What an adapter shares with its copies in other processes."""

    async def lead(
        self, office: str, work: Callable[[], Coroutine[None, None, None]], on_standby: Callable[[], None]
    ) -> None:
        """Runs `work` whenever this process holds the office, and cancels it when that is lost."""

    async def book(self, limits: Sequence[Limit]) -> tuple[bool, float]:
        """Whether a call is booked, and the seconds to wait before making it, or else before asking again."""

    async def number_of(self, account: str) -> int:
        """0 for the first bot account that this installation has run as, 1 for the second, and so on."""

    async def keep_piece(self, chat: str, id: int, author: str, payload: str) -> None:
        """Stores part of a message whose other parts may come to any process. It must have been screened."""

    async def pieces(self, chat: str) -> Sequence[str]:
        """In the order of their ids."""

    async def chats_with_pieces(self, quiet_seconds: float) -> Sequence[str]: ...

    async def drop_pieces(self, chat: str, ids: Collection[int]) -> None: ...


@runtime_checkable
class SharedAdapter(Adapter, Protocol):
    """An adapter that any number of processes may run at once."""

    @property
    def pulses(self) -> Mapping[str, Pulse]:
        """Of its receiving half, by name."""

    def join(self, peers: Peers) -> None:
        """Called before it listens or sends."""


def parse_command(text: str) -> Command | None:
    """Reads `/name argument`. A path such as `/etc/hosts` is not a command."""
    head, *rest = text.split(maxsplit=1) or [""]
    name = head[1:]
    if head.startswith("/") and name.isascii() and name.isidentifier():
        return Command(name.lower(), "".join(rest).strip())
    return None
