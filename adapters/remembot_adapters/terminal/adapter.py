"""The conversation itself, whatever it is shown on: a line in, its answer out, then the next line."""

import asyncio
import itertools
import os
import re
import uuid
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from remembot.base.contract import (
    Attachment,
    Button,
    Chat,
    Command,
    CommandInfo,
    Delivery,
    File,
    Incoming,
    Intake,
    Outlet,
    Person,
    Press,
    Reply,
    Sender,
    Text,
    parse_command,
)
from remembot.base.errors import Undeliverable
from remembot.base.text import clean
from remembot.base.wording import Words
from remembot_adapters.terminal import files


class Screen(Protocol):
    def in_use(self, commands: Sequence[CommandInfo]) -> AbstractContextManager[None]: ...

    async def read(self) -> str:
        """Raises `EOFError` when the person has left."""

    async def wait_for(self, answer: Awaitable[None]) -> None:
        """Raises `EOFError` if the person leaves first."""

    def draft(self, markdown: str) -> None: ...

    def show(self, markdown: str, notes: Sequence[str] = ()) -> None:
        """Notes are lines of plain text."""

    def forget_history(self) -> None: ...


class TerminalAdapter:
    def __init__(self, name: str, screen: Screen) -> None:
        self.lane = f"terminal:{name}"
        self._person = Person(self.lane, "User" if name == "local" else name, language())
        self._say = Words(self._person.language)
        self._screen = screen
        self._buttons: Sequence[Button] = ()
        self._awaited: str | None = None
        self._answered = asyncio.Event()
        self._output_closed = False

    @property
    def sender(self) -> Sender:
        return self

    async def listen(self, intake: Intake) -> None:
        with self._screen.in_use(intake.commands), suppress(EOFError, Undeliverable):
            while not self._output_closed:
                content = self._interpret(clean(await self._screen.read()).strip(), intake.commands)
                if isinstance(content, Command) and content.name in ("quit", "exit"):
                    return
                if isinstance(content, Command) and content.name == "forget":
                    self._screen.forget_history()
                if content:
                    await self._screen.wait_for(self._ask(intake, content))

    def _interpret(self, line: str, commands: Sequence[CommandInfo]) -> Text | Command | Press | None:
        if not (choice := re.fullmatch(r"/([0-9]{1,3})", line)):
            if not (command := parse_command(line)):
                return files.with_mentioned_files(line) if line else None
            takes_file = any(info.takes_file and info.name == command.name for info in commands)
            return files.with_argument_files(command) if takes_file else command
        if 1 <= (number := int(choice[1])) <= len(self._buttons):
            return Press(self._buttons[number - 1].data)
        self._print("", [self._say("terminal.no_such_choice", choice=line)])
        return None

    async def _ask(self, intake: Intake, content: Text | Command | Press) -> None:
        self._awaited = line = uuid.uuid4().hex
        self._answered.clear()
        chat = Chat(self.lane, private=True)
        incoming = Incoming(
            chat, self._person, line, datetime.now(UTC), content, pending=True, route={"line": line}
        )
        if (notice := await intake.accept(incoming)) is None:
            await self._answered.wait()
            while await intake.owes_reply(chat.key):  # noqa: ASYNC110 (the queue sets no event)
                await asyncio.sleep(0.05)
        else:
            self._print(notice)

    @asynccontextmanager
    async def open(self, delivery: Delivery) -> AsyncIterator[Outlet]:
        # A reply left over from a killed run is shown, but answers no line of this one.
        awaited = self._awaited is not None and delivery.route.get("line") == self._awaited
        outlet = _Outlet(self, delivery.key, self._screen if awaited else None)
        try:
            yield outlet
        finally:
            outlet.update("")
            if outlet.settled and awaited and delivery.route["line"] == self._awaited:
                self._answered.set()

    async def download(self, attachment: Attachment, to: Path, limit: int) -> None:
        await asyncio.to_thread(files.copy, attachment, to, limit)

    def link(self, chat: Chat, id: str) -> None:
        """Its messages have no address."""

    def show(self, reply: Reply) -> None:
        self._buttons = [button for row in reply.buttons for button in row]
        notes = [f"/{number}  {button.label}" for number, button in enumerate(self._buttons, 1)]
        if reply.file:
            notes.append(_save(reply.file, self._say))
        self._print(reply.markdown, notes)

    def _print(self, markdown: str, notes: Sequence[str] = ()) -> None:
        try:
            self._screen.show(markdown, notes)
        except OSError as error:
            self._output_closed = True
            raise Undeliverable("the output is closed") from error


class _Outlet:
    def __init__(self, adapter: TerminalAdapter, key: str, drafts: Screen | None) -> None:
        self._adapter = adapter
        self._key = key
        self._drafts = drafts
        self.settled = False

    def update(self, markdown: str) -> None:
        if self._drafts and not self.settled:
            self._drafts.draft(markdown)

    async def finish(self, reply: Reply) -> Sequence[str]:
        await self.withdraw()
        self._adapter.show(reply)
        return [self._key]

    async def withdraw(self) -> None:
        self.update("")
        self.settled = True


def _save(file: File, say: Words) -> str:
    """Writes a new file in the working folder, and says what came of it."""
    name = Path(re.sub(r"[^\w. -]", "_", file.name).lstrip(".-") or "file")
    for copy in itertools.count(1):
        path = name if copy == 1 else name.with_stem(f"{name.stem}-{copy}")
        try:
            with open(path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
                output.write(file.content)
            break
        except FileExistsError:
            continue
        except OSError as error:
            return say("terminal.not_saved", path=path, reason=error.strerror)
    return say("terminal.saved", path=path.absolute())


def language() -> str | None:
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    found = re.match(r"([a-z]{2,3})_([A-Z]{2})", locale)
    return f"{found[1]}-{found[2]}" if found else None
