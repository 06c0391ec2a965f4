"""The real command in a pseudo-terminal, read through a terminal emulator."""

import asyncio
import os
import re
import sys
import termios
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from remembot_adapters.setup.providers import PROVIDERS
from tests.adapters.terminal.test_interactive import CTRL_C, Terminal
from tests.harness import ANA
from tests.standins.telegram import TOKEN
from tests.waiting import until


class Session(Terminal):
    def __init__(self):
        super().__init__()
        self.screen.resize(200, 80)
        termios.tcsetwinsize(self.device, (200, 80))

    @property
    def text(self):
        return "\n".join(self.lines)

    async def answer(self, question, keys):
        def asked():
            line = self.screen.display[self.screen.cursor.y].rstrip()
            return line.startswith(question) and line.endswith((":", "]"))

        await until(asked, question, 90)
        row = self.screen.cursor.y
        self.type(keys if keys == CTRL_C else f"{keys}\r")
        await until(lambda: self.screen.cursor.y > row, "the answer to be taken")


@pytest.fixture
def remembot(environment, tmp_path):
    @asynccontextmanager
    async def start(*arguments):
        session = Session()
        session.process = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name("remembot"),
            *arguments,
            cwd=tmp_path,
            env=environment | {"TERM": "xterm", "LC_ALL": "C.UTF-8"},
            start_new_session=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], session.device),
        )
        try:
            yield session
        finally:
            if session.process.returncode is None:
                session.process.terminate()
            await session.process.wait()
            print(*(line.rstrip() for line in session.screen.display[: session.screen.cursor.y]), sep="\n")
            asyncio.get_running_loop().remove_reader(session.keyboard)
            os.close(session.keyboard)
            os.close(session.device)

    return start


async def test_a_first_run_goes_from_a_wrong_token_to_an_owner_with_an_answer(
    remembot, model, keyed, telegram, discord, tmp_path
):
    async with remembot() as session:
        for question, keys in [
            ("Set it up now?", ""),
            ("Number", str(len(PROVIDERS))),
            ("Address", model.url),
            ("API key", "sk-right"),
            ("Number or name", ""),
            ("Context size", ""),
            ("Number", ""),
            ("Number", ""),
            ("Token", "4242:mistaken"),
            ("Token", TOKEN),
            ("Token", discord.TOKEN),
            *(
                (question, "") for question in ("Back it up", "", "How many", "Public key")
            ),  # the folder wraps
        ]:
            await session.answer(question, keys)
        await discord.ready()
        link = await until(
            lambda: re.search(r"t\.me/remembot_test_bot\?start=(\S+)", session.text), "the link"
        )
        await until(lambda: "No owner yet" in session.text)
        assert set(re.findall(r"owner-[0-9a-f]{20}", session.text)) == {link[1]}
        chat = telegram.private(ANA)
        assert "now my owner" in (await chat.ask(ANA, f"/start {link[1]}")).text
        assert (await chat.ask(ANA, "Count for me")).text.startswith("One, two")
        assert "Telegram rejected" in session.text
        assert not any(secret in session.text for secret in ("sk-right", "mistaken", TOKEN, discord.TOKEN))
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600


async def test_ctrl_c_saves_nothing_and_restores_the_terminal(remembot, tmp_path):
    (tmp_path / ".env").write_text(before := "REMEMBOT_CHUNK_SIZE=big\n")
    async with remembot("setup") as session:
        await session.answer("REMEMBOT_CHUNK_SIZE", "500")
        await session.answer("Number", CTRL_C)
        assert await session.process.wait() == 130
        await session.shows("Stopped. Your answers were not saved.")
        assert termios.tcgetattr(session.device)[3] & termios.ECHO
    assert [file.read_text() for file in tmp_path.iterdir()] == [before]


async def test_declining_is_remembered(remembot, tmp_path):
    async with remembot() as session:
        await session.answer("Set it up now?", "n")
        await until((tmp_path / "data" / "setup-offered").exists, "the refusal to be noted")
    assert not (tmp_path / ".env").exists()


async def test_without_a_terminal_setup_says_what_to_do_instead(shell):
    result = await shell.run("setup", lines=["1"])
    assert result.status == 1
    assert "needs a terminal" in result.err
