"""A person at a terminal: line editing, completion, and answers that appear as they are written."""

import asyncio
import io
import logging
import sys
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.keys import Keys
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from remembot.base.contract import CommandInfo
from remembot.base.wording import Words
from remembot_adapters.terminal.adapter import language
from remembot_adapters.terminal.markup import harmless, parse

_DRAFT_CHARACTERS = 20_000  # bounds the cost of drawing a draft again


class InteractiveScreen:
    def __init__(self) -> None:
        self._console = Console()
        self._draft = _Draft()
        self._completer: WordCompleter | None = None
        self._session = _new_session()

    @contextmanager
    def in_use(self, commands: Sequence[CommandInfo]) -> Iterator[None]:
        meanings = {f"/{command.name}": command.descriptions["en"] for command in commands}
        meanings["/quit"] = Words(language())("terminal.quit")
        # The whole line must begin a command, so that ordinary text opens no menu.
        self._completer = WordCompleter(
            lambda: list(meanings) if self._session.default_buffer.text.startswith("/") else [],
            meta_dict=meanings,
            ignore_case=True,
            sentence=True,
        )
        self._console.print("/help lists the commands. /quit or Ctrl-D leaves.", style="dim", highlight=False)
        with _logging_above_the_prompt():
            yield

    async def read(self) -> str:
        with patch_stdout(raw=True):
            return await self._session.prompt_async(
                completer=self._completer, handle_sigint=False, set_exception_handler=False
            )

    async def wait_for(self, answer: Awaitable[None]) -> None:
        waiting = asyncio.ensure_future(answer)
        keyboard = self._session.input

        def on_keys() -> None:
            """Keeps what is typed meanwhile for the next prompt. Echoed now, it would break the draft."""
            keys = keyboard.read_keys()
            store_typeahead(keyboard, keys)
            if keyboard.closed or any(press.key in (Keys.ControlC, Keys.ControlD) for press in keys):
                waiting.cancel()

        live = Live(
            self._draft,
            console=self._console,
            transient=True,
            refresh_per_second=10,
            redirect_stderr=sys.stderr.isatty(),
        )
        try:
            with keyboard.raw_mode(), keyboard.attach(on_keys), live:
                await asyncio.wait([waiting])
        finally:
            waiting.cancel()
        if waiting.cancelled():
            raise EOFError
        waiting.result()

    def draft(self, markdown: str) -> None:
        self._draft.markdown = markdown

    def show(self, markdown: str, notes: Sequence[str] = ()) -> None:
        parts = [_rendered(markdown), *(Text(harmless(note), "cyan") for note in notes)]
        self._console.print(*parts, Text(), sep="\n")

    def forget_history(self) -> None:
        self._session = _new_session()


def _new_session() -> PromptSession[str]:
    """Its history is in memory only, since a file would outlive /forget."""
    return PromptSession([("bold", "> ")], interrupt_exception=EOFError, reserve_space_for_menu=4)


def _rendered(markdown: str) -> Markdown:
    rendered = Markdown("", hyperlinks=False)  # a link shows where it leads
    rendered.parsed = parse(markdown)
    return rendered


class _Draft:
    """A spinner under as much of the answer's end as fits: what scrolls off the screen cannot be redrawn."""

    def __init__(self) -> None:
        self.markdown = ""
        self._spinner = Spinner("dots", style="dim")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(_rendered(self.markdown[-_DRAFT_CHARACTERS:]), options, pad=False)
        yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)
        yield self._spinner


class _CurrentStderr(io.TextIOBase):
    def write(self, text: str) -> int:
        return sys.stderr.write(text)


@contextmanager
def _logging_above_the_prompt() -> Iterator[None]:
    """The prompt and the draft make room for text by replacing `sys.stderr`; a handler keeps the old one."""
    with ExitStack() as stack:
        for handler in logging.getLogger().handlers:
            if (
                isinstance(handler, logging.StreamHandler)
                and handler.stream is sys.stderr
                and sys.stderr.isatty()
            ):
                stack.callback(handler.setStream, handler.setStream(_CurrentStderr()))
        yield
