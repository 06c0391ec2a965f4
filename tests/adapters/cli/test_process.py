"""The `remembot` command, as separate processes."""

import asyncio
import logging
import re
import signal
import socket

import pytest

from remembot.base.logs import DiscreetFormatter
from tests.harness import ANA, BEN, Gate
from tests.scripts import diligent
from tests.standins.telegram import TOKEN
from tests.waiting import until

EMBEDDED = {"REMEMBOT_DATABASE_URL": ""}


async def test_with_no_token_it_chats_in_the_terminal_and_remembers_across_runs(shell, model):
    model.background = diligent("zorblak")
    first = await shell.run(lines=["My doctor is zorblak"], **EMBEDDED)
    assert (first.status, first.err) == (0, "") and "Fine." in first.out
    assert (await shell.run("consolidate", **EMBEDDED)).out == "Segments summarised: 1\n"
    second = await shell.run("chat", lines=["/memories"], **EMBEDDED)
    assert "My doctor is zorblak" in second.out and "Fine." not in second.out
    assert not list(shell.folder.rglob("postmaster.pid"))


async def test_a_kill_loses_no_turn_and_sigterm_stops_the_database_too(shell, model, telegram):
    env = EMBEDDED | telegram.environment | {"REMEMBOT_LOG_LEVEL": "DEBUG"}
    model.answer = gate = Gate()
    process = await shell.start("run", **env)
    chats = [telegram.private(person) for person in (ANA, BEN)]
    for chat, person in zip(chats, (ANA, BEN), strict=True):
        chat.say(person, "My doctor is zorblak")
    await gate.reached(2)
    await telegram.all_confirmed()
    assert "host=" in (await shell.run("db", "url", **EMBEDDED)).out
    process.kill()
    await process.wait()

    gate.open()
    process = await shell.start("run", **env)
    await until(lambda: all(chat.texts for chat in chats))
    code = re.findall(r"owner-\w+", shell.log.read_text())[-1]
    assert "now my owner" in (await chats[0].ask(ANA, code)).text
    process.send_signal(signal.SIGTERM)
    assert await process.wait() == 0
    assert len(chats[1].texts) == 1
    assert not list(shell.folder.rglob("postmaster.pid"))
    log = shell.log.read_text()
    assert not any(word in log for word in ("zorblak", TOKEN, "Traceback", "ERROR"))


async def test_each_fault_of_set_up_is_one_line(shell, telegram):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        unreachable = f"postgresql://me:hunter2secret@127.0.0.1:{unused.getsockname()[1]}/db"
        (shell.folder / "a file").touch()
        faults = {
            "REMEMBOT_DATABASE_URL": ("chat", {"REMEMBOT_DATABASE_URL": unreachable}),
            "REMEMBOT_DATA_DIR": ("chat", EMBEDDED | {"REMEMBOT_DATA_DIR": "a file/data"}),
            "REMEMBOT_HTTP_PORT": ("run", {"REMEMBOT_HTTP_PORT": "eighty"}),
            "TELEGRAM_BOT_TOKEN": ("run", telegram.environment | {"TELEGRAM_BOT_TOKEN": "1:hunter2secret"}),
            "DISCORD_BOT_TOKEN": ("run", {}),
        }
        results = await asyncio.gather(*(shell.run(command, **env) for command, env in faults.values()))
    for name, result in zip(faults, results, strict=True):
        assert result.status == 1 and name in result.err and "hunter2" not in result.err
        assert len(result.err.splitlines()) == 1, result.err


def test_a_logged_exception_shows_where_but_not_what():
    said = "zorblak"
    with pytest.raises(ValueError) as caught:
        int(said)
    record = logging.LogRecord(
        "x", 40, "", 0, "with key %s", ("sk-12345678",), (caught.type, caught.value, caught.tb)
    )
    line = DiscreetFormatter(["sk-12345678"]).format(record)
    assert "ValueError" in line and "int(said)" in line
    assert "zorblak" not in line and "sk-12345678" not in line
