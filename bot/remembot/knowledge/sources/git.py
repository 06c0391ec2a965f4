"""What git knows of a folder: which files it ignores, and where the others can be seen on the web. It all blocks."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlsplit

from remembot.knowledge.chunks import DocumentRefused

_SECONDS = 300
_SCP_STYLE = re.compile(r"(?:[^/]*@)?([^/:@]+):(?!//)/?(.*)")
# GitHub's layout is the usual one: GitLab answers to it too.
_FILE_PAGES = {"bitbucket.org": "src", "codeberg.org": "src", "gitea.com": "src"}


class Checkout:
    """The part of a checkout that lies under `folder`."""

    def __init__(self, folder: Path, top: Path) -> None:
        self._folder = folder
        self._top = top
        self.ignored: set[Path] = set()
        self._tracked: set[Path] = set()
        self._link: Callable[[str], str] | None = None

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """None outside a checkout, and for a folder that is itself ignored: whoever names that one means it."""
        real = Path(os.path.realpath(folder))
        if not (top := next(filter(is_top, (real, *real.parents)), None)):
            return None
        checkout = cls(folder, top)
        if real != top and checkout._text("check-ignore", "."):
            return None
        checkout.ignored = checkout._paths("--others", "--ignored", "--exclude-standard", "--directory")
        checkout._tracked = checkout._paths("--cached")
        checkout._link = checkout._links(real.relative_to(top))
        return checkout

    def url_of(self, path: Path) -> str | None:
        if not self._link or path not in self._tracked:
            return None
        return self._link(path.relative_to(self._folder).as_posix())

    def _links(self, prefix: Path) -> Callable[[str], str] | None:
        remotes, branch = self._text("remote").split(), self._text("symbolic-ref", "-q", "--short", "HEAD")
        wanted = (self._text("config", f"branch.{branch}.remote"), "origin", *remotes)
        remote = next((name for name in wanted if name in remotes), None)
        if not remote or not (site := web_address(self._text("remote", "get-url", "--", remote))):
            return None
        upstream = self._text("config", f"branch.{branch}.merge").removeprefix("refs/heads/")
        revision = upstream or branch or self._text("rev-parse", "HEAD")

        def link(name: str) -> str:
            file = quote(os.fsencode((prefix / name).as_posix()))
            if "/_git/" in site:  # Azure DevOps
                return f"{site}?path=/{file}&version={'GB' if branch else 'GC'}{quote(revision)}"
            return f"{site}/{_FILE_PAGES.get(urlsplit(site).netloc, 'blob')}/{quote(revision)}/{file}"

        return link

    def _paths(self, *options: str) -> set[Path]:
        listed = self._run("ls-files", "-z", *options)
        return {self._folder / os.fsdecode(name) for name in listed.split(b"\0") if name}

    def _text(self, *arguments: str) -> str:
        return self._run(*arguments).decode(errors="replace").strip()

    def _run(self, *arguments: str) -> bytes:
        # The checkout may be another user's. Of its settings, only this one has these commands run a program.
        settings = ("-c", f"safe.directory={self._top.as_posix()}", "-c", "core.fsmonitor=false")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(
                ("git", *settings, "-C", self._folder, *arguments),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=environment,
                timeout=_SECONDS,
            )
        except FileNotFoundError:
            raise DocumentRefused("git_missing") from None
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DocumentRefused("git_failed", cause=type(error).__name__) from None
        if done.returncode not in (0, 1):  # 1 is its "no"
            raise DocumentRefused("git_failed", cause=done.stderr.decode(errors="replace").partition("\n")[0])
        return done.stdout


def is_top(folder: Path) -> bool:
    """In a submodule or a second work tree, `.git` is a file."""
    return any(map(os.path.isfile, (folder / ".git", folder / ".git" / "HEAD")))


def web_address(remote: str) -> str | None:
    """Without the user and password that a remote's address may hold. None for one that has no site."""
    if short := _SCP_STYLE.fullmatch(remote):
        remote = f"ssh://{short[1]}/{short[2]}"
    try:
        parts = urlsplit(remote)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    path = quote(parts.path.rstrip("/").removesuffix(".git"), safe="/%~")
    if "@" in parts.path + parts.query + parts.fragment:  # a password with a slash in it
        return None
    if parts.scheme in ("http", "https") and host:
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2] if port else host}{path}"
    if host == "ssh.dev.azure.com":
        project, _, repository = path.removeprefix("/v3").rpartition("/")
        return f"https://dev.azure.com{project}/_git/{repository}"
    # A name without a dot is an alias in someone's SSH settings.
    if parts.scheme in ("ssh", "git", "git+ssh") and "." in host:
        return f"https://{re.sub(r'^(alt)?ssh[.]', '', host)}{path}"
    return None
