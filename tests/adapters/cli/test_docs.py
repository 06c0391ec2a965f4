"""`remembot docs`. Each process takes seconds to start, so most commands are run in this one."""

import json
import sqlite3
from contextlib import closing

import pytest

from remembot.base.errors import SetupError
from remembot.knowledge.documents import Home
from remembot_adapters.cli import _parser, docs
from tests.bot.knowledge.files import pdf
from tests.harness import ANA, Result


@pytest.fixture
def run(bot, capsys):
    async def run(*words):
        arguments = _parser().parse_args(["docs", *map(str, words)])
        status = await getattr(docs, arguments.handler.partition(":")[2])(
            bot.installation.settings, arguments
        )
        return Result(status or 0, *capsys.readouterr())

    return run


async def test_a_refused_file_is_named_and_the_rest_is_searchable(shell, run):
    (folder := shell.folder / "hand book").mkdir()
    (folder / "Congés.md").write_text("# Leave\n\nStaff get 28 days of paid holiday a year.")
    (folder / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    added = await shell.run("docs", "add", "hand book", "missing.txt")
    assert added.status == 1 and "1 added, 2 refused." in added.out
    assert "cut.pdf: The file is corrupt" in added.err and "missing.txt: There is no such file" in added.err

    best = json.loads((await run("search", "How much paid holiday do staff get?", "--json")).out)[0]
    assert best["source"] == "Congés.md" and "28 days" in best["text"]

    (folder / "cut.pdf").rename(folder / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(50))
    again = await run("add", folder)
    assert (again.status, again.out) == (0, "1 unchanged, 1 skipped.\n") and "logo.png" in again.err


async def test_options_are_used_and_kept_for_sync(run, tmp_path):
    (table := tmp_path / "stock.csv").write_text("bolts|12\nnuts|30\n")
    await run("add", table, "--delimiter", "|", "--columns", "part, count", "--chunk-overlap", "0")
    table.write_text("bolts|12\nwashers|44\n")
    assert "1 replaced." in (await run("sync")).out
    assert "count: 44" in (await run("search", "washers")).out
    (listed,) = json.loads((await run("list", "--json")).out)
    assert (listed["origin"], listed["options"]["chunk_overlap"]) == (str(table), 0)


async def test_remove_takes_a_name_an_id_or_a_folder_and_never_guesses(run, tmp_path):
    for name in ["a/notes.md", "a/plan.md", "b/notes.md", "b/rules.md"]:
        (path := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Text.")
    await run("add", tmp_path / "docs")
    ids = {each["name"]: each["id"] for each in json.loads((await run("list", "--json")).out)}
    removed = await run("remove", "notes.md", "plan.md", ids["b/rules.md"], "", "/")
    assert (removed.status, removed.out) == (1, "Removed a/plan.md\nRemoved b/rules.md\n")
    assert "several documents match" in removed.err
    assert (await run("remove", tmp_path / "docs")).status == 0
    assert "No documents" in (await run("list")).out


async def test_private_documents_are_out_of_reach(bot, run, tmp_path):
    await bot.tell(ANA, "/remember I like tea")
    home = Home(await bot.value("select id from chats"), await bot.value("select id from people"))
    (path := tmp_path / "upload").write_text("The safe's code is written behind the piano.")
    added = await bot.installation.ingester.add_file(home, path, "diary.txt")
    for words in (["list"], ["sync"], ["search", "safe code piano"], ["remove", added.document.id]):
        result = await run(*words)
        assert "diary" not in result.out + result.err
    assert await bot.value("select count(*) from documents") == 1


@pytest.mark.parametrize("option", ["--chunk-size=0", "--chunk-overlap=x", "--columns=a,,b", "--login=a:b"])
def test_a_bad_option_is_named(option, capsys):
    with pytest.raises(SystemExit):
        _parser().parse_args(["docs", "add", "a.csv", option])
    assert f"argument {option.partition('=')[0]}" in capsys.readouterr().err


async def test_sources_are_listed_synced_and_removed(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("team.db", isolation_level=None)) as db:
        db.executescript("create table doors (office, code); insert into doors values ('Lisbon', 4817)")
        for column in ("office", "code"):
            assert (
                await run("add", "sqlite:///team.db", "--query", f"select {column} from doors")
            ).status == 0
        db.execute("alter table doors drop column code")
    assert (await run("sync", "s1")).status == 0 and (await run("sync")).status == 1
    assert "Failed: The database could not be read: no such column: code." in (await run("list")).out
    sound, failed = json.loads((await run("list", "--sources", "--json")).out)
    assert (sound["id"], sound["kind"], sound["documents"], sound["error"]) == ("s1", "database", 1, None)
    assert failed["address"] == f"sqlite:///{tmp_path}/team.db" and failed["synced_at"] < failed["tried_at"]

    assert "several sources match" in (await run("remove", "sqlite:///team.db")).err
    assert (await run("remove", "s2")).out == "Removed doors: 4817\n"
    assert (await run("remove", "sqlite:///team.db")).status == 0
    assert "No sources" in (await run("list", "--sources")).out
    with pytest.raises(SetupError, match="no such source"):
        await run("sync", "s1")


async def test_what_was_not_read_is_named(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (path := tmp_path / "lease.pdf").write_bytes(pdf("Lease.", None, None))
    said = "Scanned pages were not read, because tesseract is not installed: 2–3."
    assert said in (await run("add", path)).out
    assert json.loads((await run("list", "--json")).out)[0]["unread"] == [said]
