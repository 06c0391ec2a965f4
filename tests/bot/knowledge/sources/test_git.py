"""A folder that is a git checkout, with the real git."""

import subprocess

import pytest

from remembot.knowledge.sources.git import Checkout, web_address
from tests.bot.knowledge.sources.operating import write


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def checkout(folder, files, remote=None):
    write(folder, files)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", ".")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


async def test_what_git_ignores_stays_out_and_the_rest_links_to_the_remote(operator, bot, tmp_path):
    files = dict.fromkeys(
        ["docs/a b.md", "docs/keep.log", "docs/x.log", "docs/build/out.md", "top.md"], "Text."
    )
    files |= {".gitignore": "*.log\nbuild/\n", "docs/.gitignore": "!keep.log", "docs/__init__.py": ""}
    repo = checkout(tmp_path / "repo", files, "https://ana:zorblak@github.com/acme/handbook.git")
    checkout(repo / "docs/lib", {".gitignore": "key.txt", "key.txt": "Key.", "lib.md": "Text."})
    write(repo, {"docs/draft.md": "Text."})
    (repo / "docs/link.md").symlink_to("build/out.md")
    await operator.add(repo / "docs")
    assert await operator.links() == {
        "a b.md": "https://github.com/acme/handbook/blob/main/docs/a%20b.md",
        "keep.log": "https://github.com/acme/handbook/blob/main/docs/keep.log",
        "draft.md": None,
        "lib/lib.md": None,
    }
    assert await bot.tables_holding("zorblak") == []

    write(repo, {".git/info/exclude": "draft.md"})
    git(repo, "remote", "set-url", "origin", "git@bitbucket.org:acme/book.git")
    assert await operator.sync() == {"draft.md": "removed"}
    assert (await operator.links())["keep.log"] == "https://bitbucket.org/acme/book/src/main/docs/keep.log"
    await bot.conn.execute("update documents set checked_at = '2020-01-01'")
    assert not await bot.installation.refresher.is_due(bot.conn)
    assert await operator.add(repo / "docs/build") == {"out.md": "added"}


async def test_a_web_projects_scripts_are_its_documents(operator, tmp_path):
    files = {"index.html": "<p>Shop.", "cart.js": "let total = 0;"}
    assert (await operator.add(checkout(tmp_path / "repo", files))).keys() == files.keys()


async def test_without_git_a_checkout_is_neither_read_nor_emptied(operator, tmp_path, monkeypatch):
    repo = checkout(tmp_path / "repo", {".gitignore": "key.txt", "key.txt": "Key.", "a.md": "Text."})
    await operator.add(repo)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await operator.sync() == {"repo": "git_missing"}
    assert await operator.names() == ["a.md"]


def test_a_link_names_the_branch_as_the_remote_knows_it(tmp_path):
    repo = checkout(tmp_path, {"a.md": "Text."}, "git@ssh.dev.azure.com:v3/acme/team/book")
    git(repo, "config", "branch.main.merge", "refs/heads/trunk")
    link = "https://dev.azure.com/acme/team/_git/book?path=/a.md&version=GBtrunk"
    assert Checkout.around(repo).url_of(repo / "a.md") == link


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("git@github.com:acme/book.git", "https://github.com/acme/book"),
        ("ssh://git@ssh.github.com:443/acme/book", "https://github.com/acme/book"),
        ("https://oauth2:s3cret@git.acme.test:8443/a/b/book.git/", "https://git.acme.test:8443/a/b/book"),
        ("https://ana:12/cret@git.acme.test/book", None),
        ("work:acme/book.git", None),
        ("/srv/git/book.git", None),
        ("file:///srv/git/book.git", None),
    ],
)
def test_a_remotes_site(remote, site):
    assert web_address(remote) == site
