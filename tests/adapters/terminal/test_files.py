import os
from contextlib import nullcontext

import pytest

from remembot.base.contract import Attachment, CommandInfo
from remembot.base.errors import AttachmentGone, AttachmentTooLarge
from remembot_adapters.terminal.adapter import TerminalAdapter


class OneLine:
    """Both the screen and the intake."""

    commands = (CommandInfo("learn", {"en": "Learn"}, takes_file=True),)

    def __init__(self, line):
        self.lines = ["/quit", line]

    def in_use(self, commands):
        return nullcontext()

    async def read(self):
        return self.lines.pop()

    async def wait_for(self, answer):
        await answer

    def show(self, markdown, notes):
        pass

    async def accept(self, incoming):
        self.content = incoming.content
        return "Heard"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.txt").write_text("12345")
    (tmp_path / "my résumé.pdf").write_text("pdf")
    os.mkfifo(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("line", "words", "names"),
    [
        ("/learn ~/a.txt", "", ["a.txt"]),
        ("/learn my résumé.pdf", "", ["my résumé.pdf"]),
        ("/learn 'my résumé.pdf' a.txt --encoding big5", "--encoding big5", ["my résumé.pdf", "a.txt"]),
        (r"/learn my\ résumé.pdf", "", ["my résumé.pdf"]),
        ("/learn https://example.test/a.txt", "https://example.test/a.txt", []),
        ("/learn pipe . ~nobody-at-all " + "x" * 5000, "pipe . ~nobody-at-all " + "x" * 5000, []),
        ("/remember a.txt", "a.txt", []),
        ('Is @./a.txt, like @"my résumé.pdf"?', "Is a.txt, like my résumé.pdf?", ["a.txt", "my résumé.pdf"]),
        ("a.txt me@a.txt @ben @.", "a.txt me@a.txt @ben @.", []),
    ],
    ids=lambda value: ascii(value)[:30],
)
async def test_paths_become_attachments(line, words, names):
    person = OneLine(line)
    await TerminalAdapter("local", person).listen(person)
    said = person.content
    assert (said.argument if line.startswith("/") else said.text) == words
    assert [file.name for file in said.attachments] == names


async def test_a_file_is_copied_within_the_limit(tmp_path):
    sender, copy = TerminalAdapter("local", None).sender, tmp_path / "copy"
    file = Attachment("a.txt", "text/plain", 1, str(tmp_path / "a.txt"))
    await sender.download(file, copy, 5)
    assert copy.read_text() == "12345"
    with pytest.raises(AttachmentTooLarge):
        await sender.download(file, copy, 4)
    (tmp_path / "a.txt").unlink()
    with pytest.raises(AttachmentGone):
        await sender.download(file, copy, 5)
