import asyncio
import os
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.reading import LARGEST_FILE, open_reader
from tests.bot.knowledge.files import pdf, word, workbook
from tests.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")
ENDLESS = "until(false; .)"


def workers(parent=None):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"reading.worker\0{parent or os.getpid()}\0".encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "données 文件.json"
    path.write_text('{"a": "b"}')
    return path


async def texts(reader, path, **options):
    return [chunk.text async for chunk in reader.read(path, path.name, ReadOptions(**options))]


async def test_one_niced_process_serves_every_format_and_outlasts_a_refusal(file):
    async with open_reader() as reader:
        assert workers() == []
        assert await texts(reader, file) == ["a: b"]
        [worker] = workers()
        assert os.getpriority(os.PRIO_PROCESS, worker) >= 10
        with pytest.raises(DocumentRefused, match="bad_jq"):
            await texts(reader, file, jq="(")
        for content in (pdf("Text."), word("Text."), workbook(A=[["Text."]]), b"<html>Text."):
            file.write_bytes(content)
            assert await texts(reader, file) == ["Text."]
        assert workers() == [worker]
    assert workers() == []


async def test_jq_sees_no_secrets(file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    async with open_reader() as reader:
        environment = "".join(await texts(reader, file, jq="env"))
    assert "OPENBLAS" in environment and "sk-secret" not in environment


async def test_the_time_limit_ends_the_process(file):
    async with open_reader(seconds=1) as reader:
        with pytest.raises(DocumentRefused, match="parsing_too_slow"):
            await texts(reader, file, jq=ENDLESS)
        assert workers() == []


async def test_a_slow_consumer_is_not_timed(file, monkeypatch):
    clock = type("Clock", (), {"now": 0, "monotonic": lambda self: self.now})()
    monkeypatch.setattr("remembot.knowledge.reading.reader.time", clock)
    file.write_text("Some words. " * 50_000)
    async with open_reader() as reader:
        async for _ in reader.read(file, "a.txt", ReadOptions()):
            clock.now += 1000
    assert clock.now > 600_000


async def test_the_process_is_replaced_after_the_memory_limit(file):
    async with open_reader(memory=300 * 2**20) as reader:
        with pytest.raises(DocumentRefused, match="parser_stopped"):
            await texts(reader, file, jq='"x" * 500000000 | length')
        assert await texts(reader, file) == ["a: b"]


async def test_stopping_early_ends_the_process(file):
    async with open_reader() as reader:
        async with aclosing(reader.read(file, file.name, ReadOptions(jq='repeat("x" * 900)'))) as chunks:
            await anext(chunks)
        assert workers() == []
        reading = asyncio.create_task(texts(reader, file, jq=ENDLESS))
        await until(workers)
        reading.cancel()
        await asyncio.wait([reading])
        assert workers() == []


async def test_a_busy_process_dies_with_its_parent_which_imported_no_parser(file):
    script = f"""
import asyncio, sys
from pathlib import Path
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.reading import open_reader

async def main():
    options = ReadOptions(jq='"x " * 2000, {ENDLESS}')
    async with open_reader() as reader:
        async for _ in reader.read(Path(sys.argv[1]), "a.json", options):
            print(sorted({{"chardet", "jq", "lxml", "openpyxl", "pypdfium2"}} & set(sys.modules)), flush=True)

asyncio.run(main())
"""
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", script, file, stdout=subprocess.PIPE)
    try:
        assert await parent.stdout.readline() == b"[]\n"
        assert workers(parent.pid)
    finally:
        parent.kill()
        await parent.communicate()
    await until(lambda: not workers(parent.pid))


async def test_some_refusals_need_no_process(file, tmp_path):
    os.truncate(file, LARGEST_FILE + 1)
    os.mkfifo(tmp_path / "pipe")
    async with open_reader() as reader:
        for path, reason in {
            file: "too_large",
            tmp_path / "pipe": "cannot_open",
            tmp_path / "no": "cannot_open",
        }.items():
            with pytest.raises(DocumentRefused, match=reason):
                await texts(reader, path)
        assert workers() == []
