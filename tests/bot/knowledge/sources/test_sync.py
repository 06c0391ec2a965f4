"""The operator's folders and sites."""

import os
import shutil
from datetime import timedelta

import pytest

from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources import table
from remembot.knowledge.sources.kinds import source_meant
from tests.bot.knowledge.sources.operating import Operator, write
from tests.harness import ANA
from tests.standins.website import Website, html, redirect
from tests.waiting import until

PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


async def test_a_folder_gives_its_documents_once_and_nothing_else(operator, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    write(outside, {"diary.txt": "Private."})
    write(tmp_path, dict.fromkeys(["a/notes.md", "b/notes.md", ".env", ".git/config", "data/x.txt"], "Text."))
    write(tmp_path, {"logo.png": PNG, "empty.txt": ""})
    links = {
        "a/loop": "..",
        "self": "self",
        "0.md": "a/notes.md",
        "out": outside,
        "env": ".env",
        "x": "data/x.txt",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe")
    assert await operator.add(tmp_path) == {
        "notes.md": "added",
        "empty.txt": "no_text",
        **dict.fromkeys(["logo.png", "out", "env"], "noted"),
    }
    assert await operator.names() == ["a/notes.md", "b/notes.md"]
    assert await operator.add(tmp_path / "logo.png") == {"logo.png": "is_image"}
    assert await operator.add(tmp_path / "pipe") == {"pipe": "cannot_open"}
    with pytest.raises(DocumentRefused, match="path_missing"):
        await operator.add("")
    assert await operator.sources() == [("folder", 2)]


async def test_stylesheets_and_scripts_are_passed_over_only_beside_web_pages(operator, tmp_path):
    code = {"app.js": "let price = 40;", "look.css": "p { margin: 0 }"}
    write(tmp_path / "code", code)
    write(
        tmp_path / "manual", {"index.html": "<p>Tea.", "page_files/b.js.download": "f()", "a/s.CSS": "p {}"}
    )
    assert (await operator.add(tmp_path / "code")).keys() == code.keys()
    assert await operator.add(tmp_path / "manual") == {"index.html": "added"}
    assert await operator.add(tmp_path / "manual/a/s.CSS") == {"s.CSS": "added"}
    write(tmp_path / "code", {"about.html": "<p>Our code."})
    await operator.sync()
    assert (await operator.links()).keys() == {*code, "about.html", "index.html", "s.CSS"}


async def test_two_files_of_one_name_stay_apart(operator, tmp_path):
    write(tmp_path, {"a/notes.md": "One.", "b/notes.md": "Two."})
    for name in ["a/notes.md", "b/notes.md", "a/../b/notes.md", "a"]:
        await operator.add(tmp_path / name)
    assert await operator.names() == ["b/notes.md", "notes.md"]


async def test_sync_follows_a_folder_and_remembers_its_options(operator, tmp_path):
    folder, odd_name = tmp_path / "docs", os.fsdecode(b"caf\xe9.txt")
    write(folder, dict.fromkeys(["same.txt", "edited.txt", "broken.txt", "gone.txt", odd_name], "Text."))
    await operator.add(folder, encoding="koi8-r")
    write(folder, {"edited.txt": "Other.", "broken.txt": "", "sub/new.txt": "Да".encode("koi8-r")})
    (folder / "gone.txt").unlink()
    assert await operator.sync() == {
        "edited.txt": "replaced",
        "broken.txt": "no_text",
        "new.txt": "added",
        "gone.txt": "removed",
    }
    assert await operator.names() == ["broken.txt", "caf.txt", "edited.txt", "same.txt", "sub/new.txt"]
    assert await operator.bot.tables_holding("Да") == ["passages"]
    (source,) = await operator.library.sources()
    assert source.error.startswith("broken.txt: The file is empty") and source.synced_at == source.tried_at


async def test_sync_keeps_what_is_merely_unreachable(operator, tmp_path):
    write(tmp_path, dict.fromkeys(["mount/a.txt", "drive/b.txt", "c.txt"], "Text."))
    for name in ["mount", "drive/b.txt", "c.txt"]:
        await operator.add(tmp_path / name)
    shutil.rmtree(tmp_path / "drive")
    (tmp_path / "mount/a.txt").unlink()
    (tmp_path / "c.txt").unlink()
    kept = {"mount": "folder_unreachable", "b.txt": "folder_unreachable"}
    assert await operator.sync() == kept | {"c.txt": "removed"}
    (tmp_path / "mount").rmdir()
    assert await operator.sync() == kept
    assert await operator.names() == ["a.txt", "b.txt"]


async def test_sync_follows_a_site_unless_it_is_down(operator):
    async with Website() as site:
        names = ["edited", "gone", "moved", "unlinked", "failing"]
        site.pages = {"/docs/": html("Front.", *names)} | {f"/docs/{name}": html(name) for name in names}
        await operator.add(site.url("/docs/"), "site")
        held = await operator.names()
        assert len(held) == 6

        for site.down in (503, 404):
            assert "removed" not in (await operator.sync()).values()
        assert await operator.names() == held

        site.down = None
        site.pages |= {
            "/docs/": html("Front.", "edited", "gone", "moved", "failing"),
            "/docs/edited": html("Edited."),
            "/docs/gone": 404,
            "/docs/moved": redirect("new"),
            "/docs/new": html("New."),
            "/docs/failing": 500,
        }
        assert await operator.sync() == {
            **dict.fromkeys(["docs", "edited"], "replaced"),
            **dict.fromkeys(["gone", "moved"], "removed"),
            "new": "added",
            "failing": "page_failed",
        }


async def test_sync_removes_a_single_page_only_when_its_server_says_it_is_gone(operator):
    async with Website() as site:
        site.pages["/faq"] = html("Questions.")
        await operator.add(site.url("/faq"))
        site.down = 502
        assert await operator.sync() == {"faq": "page_failed"}
        site.down = 410
        assert await operator.sync() == {"faq": "removed"}


async def test_what_a_sync_removes_is_erased_and_what_the_operator_removed_stays_out(operator, bot, tmp_path):
    folder = tmp_path / "docs"
    write(folder, {"gate.txt": "The garden gate code is zorblak.", "shed.txt": "Shed.", "pond.txt": "Pond."})
    await operator.add(folder)
    await bot.exchange(ANA, "What is the garden gate code?", "It is zorblak, I believe.")
    (folder / "gate.txt").unlink()
    await bot.installation.global_library.remove(
        await bot.value("select id from documents where name = 'shed.txt'")
    )
    assert await operator.sync() == {"gate.txt": "removed"}
    assert await operator.add(folder) == {"shed.txt": "noted"}
    assert await operator.names() == ["pond.txt"] and await bot.tables_holding("zorblak") == []
    assert await operator.add(folder / "shed.txt") == {"shed.txt": "added"}


async def test_a_document_has_one_source_and_a_source_goes_with_its_last_document(operator, tmp_path):
    write(tmp_path, dict.fromkeys(["docs/a.txt", "docs/sub/b.txt", "c.txt"], "Text."))
    for name in ["docs/a.txt", "docs", "docs/a.txt", "docs/sub", "c.txt"]:
        await operator.add(tmp_path / name)
    assert await operator.sync() == {}
    assert await operator.sources() == [("folder", 1), ("folder", 1), ("file", 1)]
    await operator.library.remove(await operator.bot.value("select id from documents where name = 'c.txt'"))
    assert await operator.sync() == {} and await operator.sources() == [("folder", 1), ("folder", 1)]


async def test_a_subfolder_that_cannot_be_listed_keeps_its_documents(operator, tmp_path, monkeypatch):
    write(tmp_path, dict.fromkeys(["docs/a.txt", "docs/sub/b.txt"], "Text."))
    await operator.add(tmp_path / "docs")
    listing = type(tmp_path).iterdir

    def iterdir(path):  # the tests may run as root, whom no permission stops
        if path.name == "sub":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(type(tmp_path), "iterdir", iterdir)
    assert await operator.sync() == dict.fromkeys(["sub", "b.txt"], "cannot_open")
    assert await operator.names() == ["a.txt", "sub/b.txt"]


async def test_a_source_that_is_removed_during_its_sync_stays_removed(operator, tmp_path):
    write(tmp_path, dict.fromkeys(["docs/a.txt", "docs/z.txt"], "Text."))
    await operator.add(tmp_path / "docs")
    write(tmp_path, dict.fromkeys(["docs/b.txt", "docs/z.txt"], "Other."))
    (source,) = await operator.library.sources()
    async for _ in (await operator.library.syncer()).sync(source.id):
        await operator.library.remove_source(source.id)
    assert await operator.names() == await operator.sources() == []


async def test_the_schedule_adds_and_removes_and_notes_what_failed(stopped_bot, tmp_path, caplog):
    await stopped_bot.start(consolidate_every=0.1)
    operator, folder = Operator(stopped_bot), tmp_path / "docs"
    write(folder, {"old.txt": "Old.", "kept.txt": "Kept."})
    async with Website() as site:
        site.pages = {"/": html("Front.", "old"), "/old": html("Old."), "/faq": html("Questions.")}
        await operator.add(folder)
        await operator.add(site.url(), "site")
        await operator.add(site.url("/faq"))
        assert not await stopped_bot.installation.sync_schedule.is_due(stopped_bot.conn)

        (folder / "old.txt").rename(folder / "new.txt")
        site.pages = {"/": html("Front.", "new"), "/new": html("New."), "/faq": 500}
        await stopped_bot.conn.execute("update sources set tried_at = tried_at - interval '25 hours'")
        await until(lambda: "page_failed" in caplog.text)  # the last source's, written once it is marked
    assert await operator.names() == [
        site.address,
        f"{site.address}/faq",
        f"{site.address}/new",
        "kept.txt",
        "new.txt",
    ]
    *synced, failed = await operator.library.sources()
    assert all(not each.error and each.synced_at == each.tried_at for each in synced)
    assert "HTTP 500" in failed.error and failed.synced_at < failed.tried_at
    assert "/faq" not in caplog.text


async def test_the_schedule_removes_a_single_file_only_from_the_folder_that_it_was_seen_in(
    operator, tmp_path
):
    write(tmp_path, dict.fromkeys(["here/a.txt", "elsewhere/b.txt"], "Text."))
    for name in ["here/a.txt", "elsewhere/b.txt"]:
        await operator.add(tmp_path / name)
    (tmp_path / "here/a.txt").unlink()
    (tmp_path / "elsewhere").rename(tmp_path / "unmounted")
    (tmp_path / "elsewhere").mkdir()
    assert await operator.sync("schedule") == {"a.txt": "removed", "b.txt": "file_not_here"}
    write(tmp_path, {"here/a.txt": "Back."})
    assert await operator.sync() == {"a.txt": "added", "b.txt": "removed"}
    assert await operator.sources() == [("file", 1)]


async def test_an_addition_that_was_interrupted_is_not_finished_by_the_schedule(operator, bot, tmp_path):
    write(tmp_path, dict.fromkeys(["home/a.txt", "home/diary.txt"], "Text."))
    await anext((await operator.library.syncer()).add(source_meant(str(tmp_path / "home"))[0]))
    (source,) = await operator.library.sources()
    assert "interrupted" in source.note and await table.due(bot.conn, timedelta(0)) == []
