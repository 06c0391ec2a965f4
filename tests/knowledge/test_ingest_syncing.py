"""The operator's folders and sites."""

import os
import shutil

import pytest

from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.syncing import Removed, Sources
from tests.standins.website import Website, html, redirect

PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


class Operator:
    """Each command returns what became of everything but the unchanged, by the last part of its name."""

    def __init__(self, bot):
        self.bot = bot

    async def add(self, target, site=False, **options):
        return await self._told(lambda sources: sources.add(str(target), ReadOptions(**options), site=site))

    async def sync(self):
        return await self._told(Sources.sync)

    async def names(self):
        return sorted(name for (name,) in await self.bot.rows("select name from documents"))

    async def _told(self, changes):
        it, told = self.bot.installation, {}
        async for change in changes(
            await Sources.load(it.pool, it.ingester, it.settings.data_dir, lambda *_: None)
        ):
            name = change.name.rpartition("/")[2]
            if isinstance(change, Removed):
                told[name] = "removed"
            elif isinstance(change.result, Refused):
                told[name] = "noted" if change.minor else change.result.reason
            elif change.result.outcome != "unchanged":
                told[name] = change.result.outcome
        return told


@pytest.fixture
def operator(bot):
    return Operator(bot)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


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
    assert await operator.add("") == {"": "path_missing"}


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
        await operator.add(site.url("/docs/"), site=True)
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
