"""Who runs PostgreSQL, which refuses to run as root."""

import functools
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from remembot.base.errors import SetupError

# The server outlives the process that starts it, so it gets none of that one's tokens or PG* variables.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Account:
    wrapper: Sequence[str] = ()
    other: tuple[int, int] | None = None
    """The user and group ids, when they are not this process's."""

    def spawn(self, command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
        """Starts a program in its own session, beyond the reach of Ctrl-C in the terminal."""
        if self.other:
            options |= {"user": self.other[0], "group": self.other[1], "extra_groups": []}
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        return subprocess.Popen(
            [*self.wrapper, *command],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            cwd="/",
            env=environment | {"LC_ALL": "C", "TZ": "UTC"},
            start_new_session=True,
            **options,
        )

    def make_private_folder(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        owner = folder.lstat().st_uid
        if folder.is_symlink() or owner not in (os.geteuid(), self.other and self.other[0]):
            raise SetupError(f"{folder} belongs to another user, so the database cannot use it. Remove it.")
        folder.chmod(0o700)
        if self.other:
            os.chown(folder, *self.other)

    def require_access(self, *folders: Path) -> None:
        if not self.other:
            return
        for folder in folders:
            if self.spawn(["test", "-x", folder], stdout=subprocess.DEVNULL).wait():
                raise SetupError(
                    f"PostgreSQL cannot run as root, and as user {self.other[0]} it cannot reach {folder}. "
                    "Run Remembot as an ordinary user, or set REMEMBOT_DATA_DIR and XDG_CACHE_HOME "
                    "to folders outside root's home, such as /var/lib/remembot and /var/cache."
                )


def account_for(cluster: Path) -> Account:
    if os.geteuid() != 0:
        return Account()
    if cluster.exists() and (status := cluster.stat()).st_uid != 0:
        return Account(other=(status.st_uid, status.st_gid))
    return _stand_in_for_root()


@functools.cache
def _stand_in_for_root() -> Account:
    """A user namespace changes no permissions. Containers may refuse one, which leaves `nobody`."""
    import pwd

    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise SetupError("PostgreSQL cannot run as root. Run Remembot as an ordinary user.") from None
    script = str(Path(__file__).with_name("unshare.py"))
    namespace = Account([sys.executable, "-I", "-S", script, str(nobody.pw_uid), str(nobody.pw_gid)])
    if namespace.spawn(["true"], stdout=subprocess.DEVNULL).wait() == 0:
        return namespace
    return Account(other=(nobody.pw_uid, nobody.pw_gid))
