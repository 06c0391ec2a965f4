import asyncio
import os
import sys
from pathlib import Path

import pytest

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot_adapters.terminal.markup import plain_text
from remembot_adapters.terminal.session import connect

BOT = Path(__file__).with_name("echo_bot.py")
PIPE = asyncio.subprocess.PIPE


async def start(folder, stdout=PIPE):
    return await asyncio.create_subprocess_exec(
        sys.executable, BOT, cwd=folder, stdin=PIPE, stdout=stdout, stderr=PIPE
    )


async def chat(folder, lines):
    process = await start(folder)
    output, errors = await process.communicate(lines)
    assert (process.returncode, errors) == (0, b"")
    return output.decode().splitlines()


async def test_odd_input_is_harmless(tmp_path):
    huge = "x" * 200_000
    lines = f"\ufeff/Remember 猫\r\n\r\n \0 \n/etc/hosts\n{huge}\n".encode() + b"a\xff\0b"
    assert await chat(tmp_path, lines) == ["did remember", "echo: /etc/hosts", f"echo: {huge}", "echo: a�b"]
    assert (
        (tmp_path / "received.txt")
        .read_text()
        .startswith(
            "Command(name='remember', argument='猫', attachments=(), quote=None)\nText(text='/etc/hosts'"
        )
    )


async def test_each_line_waits_for_its_own_answer(tmp_path):
    output = await chat(tmp_path, b"/late\n/notice\n/withdraw\nlast\n/quit\nnever\n")
    assert output == ["left over", "did late", "A notice", "echo: last"]


async def test_buttons_are_chosen_by_number_and_once(tmp_path):
    assert await chat(tmp_path, b"/choose\n/0\n/2\n/2\n") == [
        "Which?",
        "/1  Tea",
        "/2  [2JPie",
        "The last reply has no choice /0.",
        "pressed p",
        "The last reply has no choice /2.",
    ]


async def test_a_file_overwrites_nothing_and_stays_in_the_folder(tmp_path):
    (tmp_path / "me.json").write_text("old")
    output = await chat(tmp_path, f"/export me.json\n/export ../up\n/export {'n' * 300}".encode())
    assert output[1] == f"Saved {tmp_path / 'me-2.json'}"
    assert [(tmp_path / name).read_text() for name in ("me.json", "me-2.json", "_up")] == [
        "old",
        "new",
        "new",
    ]
    assert output[-1].startswith("Could not save")


async def test_a_second_chat_waits_and_sigterm_interrupts_a_read(tmp_path):
    first = await start(tmp_path)
    first.stdin.write(b"one\n")
    assert await first.stdout.readline() == b"echo: one\n"
    second = await start(tmp_path)
    second.stdin.write(b"two\n")
    assert b"open in another terminal" in await second.stderr.readline()
    assert "two" not in (tmp_path / "received.txt").read_text()
    first.terminate()
    assert (await first.stderr.read(), await first.wait()) == (b"", 0)
    assert await second.communicate(b"three\n") == (b"echo: two\necho: three\n", b"")


async def test_a_closed_output_ends_the_chat_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    process = await start(tmp_path, stdout=writer)
    os.close(writer)
    assert await process.communicate(b"one\ntwo\n") == (None, b"")
    assert "two" not in (tmp_path / "received.txt").read_text()


@pytest.mark.parametrize(("name", "expected"), [("", "name"), ("a\nb", "name"), ("ok", "REMEMBOT_DATA_DIR")])
async def test_a_bad_name_or_folder_is_explained(tmp_path, name, expected):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match=expected):
        async with connect(Settings(data_dir=tmp_path / "file"), name):
            pass


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Title\n**a\\_b** `c`\nList<String> &amp;", "Title\n\na_b c\nList<String> &"),
        ("3. a\n   - b\n4. [c](https://c.example)", "3. a\n   - b\n4. c (https://c.example)"),
        ("> q\n\n```py\nif x:\n    y\n```", "> q\n\nif x:\n    y"),
        ("See [a][1].\n\n[1]: https://c.example", "See [a][1].\n\n[1]: https://c.example"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a | b\n1 | 2"),
        (
            "a\x1b]0;t\x07\x9b2J&#13;\x08b <https://c.example/%1b>",
            "a]0;t2Jb https://c.example/ (https://c.example/%1b)",
        ),
    ],
)
def test_plain_text(markdown, expected):
    assert plain_text(markdown) == expected
