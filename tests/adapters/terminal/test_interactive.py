"""The adapter in a real pseudo-terminal, read through a terminal emulator."""

import asyncio
import os
import signal
import sys
import termios
from pathlib import Path

import pyte
import pytest

from tests.waiting import until

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


class Terminal:
    def __init__(self):
        self.keyboard, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (24, 80))
        self.screen = pyte.Screen(80, 24)
        self.screen.write_process_input = self.type
        stream = pyte.ByteStream(self.screen)
        asyncio.get_running_loop().add_reader(
            self.keyboard, lambda: stream.feed(os.read(self.keyboard, 65536))
        )

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display if line.strip()]

    async def shows(self, *last_lines):
        try:
            await until(lambda: tuple(self.lines[-len(last_lines) :]) == last_lines, last_lines)
        except AssertionError:
            print(*self.screen.display, sep="\n")
            raise

    async def start_slow_answer(self):
        self.type("/slow\r")
        await until(lambda: "draft's end" in self.lines, "the draft")


@pytest.fixture
async def terminal(tmp_path):
    terminal = Terminal()
    terminal.process = await asyncio.create_subprocess_exec(
        sys.executable,
        Path(__file__).with_name("echo_bot.py"),
        cwd=tmp_path,
        env={"TERM": "xterm", "LC_ALL": "C.UTF-8"},
        start_new_session=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], terminal.device),
    )
    try:
        await terminal.shows(">")
        yield terminal
    finally:
        if terminal.process.returncode is None:
            terminal.process.kill()
        await terminal.process.wait()
        asyncio.get_running_loop().remove_reader(terminal.keyboard)
        os.close(terminal.keyboard)
        os.close(terminal.device)


async def test_a_draft_gives_way_to_the_answer_and_typing_ahead_is_kept(terminal, tmp_path):
    await terminal.start_slow_answer()
    terminal.type("next")
    (tmp_path / "go").touch()
    await terminal.shows("both halves of List<String>", "> next")
    assert "filler" not in terminal.lines


async def test_a_log_line_goes_above_the_prompt(terminal):
    terminal.type("half a tho")
    await terminal.shows("> half a tho")
    terminal.process.send_signal(signal.SIGUSR1)
    await terminal.shows("a log line", "> half a tho")


async def test_completion_buttons_and_a_history_that_forgets(terminal):
    terminal.type("/rem")
    await until(lambda: "Keep something" in terminal.lines[-1], "the menu")
    terminal.type("\t quindrel\r")
    await terminal.shows("> /remember quindrel", "did remember", ">")
    terminal.type(UP)
    await terminal.shows("did remember", "> /remember quindrel")
    terminal.type("\x15/choose\r")
    await terminal.shows("> /choose", "Which?", "/1  Tea", "/2  [2JPie", ">")
    terminal.type("/1\r/forget quindrel\r")
    await terminal.shows("pressed t", "> /forget quindrel", "did forget", ">")
    terminal.type(UP + UP + "end\r")
    await terminal.shows("> end", "echo: end", ">")


@pytest.mark.parametrize(
    ("keys", "busy"), [(CTRL_C, False), (CTRL_D, False), (CTRL_C, True), (None, False), (None, True)]
)
async def test_leaving_or_sigterm_restores_the_terminal(terminal, keys, busy):
    if busy:
        await terminal.start_slow_answer()
    if keys:
        terminal.type(keys)
    else:
        terminal.process.terminate()
    assert await terminal.process.wait() == 0
    await until(lambda: not terminal.screen.cursor.hidden, "the cursor")
    assert termios.tcgetattr(terminal.device)[3] & termios.ECHO
    assert not any("Error" in line for line in terminal.lines)
