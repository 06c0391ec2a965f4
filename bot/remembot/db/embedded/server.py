"""One data folder's server. Three locks let any number of processes share it, whichever of them is killed.

- `control.lock` is held while joining, starting or stopping.
- `users.lock` is held, shared, by every process that needs the server.
- `server.lock` is inherited by all of PostgreSQL's processes. Unlike a process id, which may be a zombie's
  or have been reused, it tells for certain whether any of them is alive.
"""

import asyncio
import hashlib
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from remembot.base.errors import SetupError
from remembot.db.embedded.account import Account, account_for
from remembot.db.embedded.binaries import download_folder, is_whole, postgres_bin, require_unix
from remembot.db.embedded.locks import POLL_SECONDS, is_free, locked

log = logging.getLogger(__name__)

LOG_BYTES = 1_000_000
_SUPERUSER = "remembot"
_PORT = 5432  # only names the socket
_SOCKET_NAME = f".s.PGSQL.{_PORT}"
_SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107
_START_SECONDS = 300  # recovery after a crash replays up to a gigabyte
_STOP_SECONDS = 30

# Given on the command line, where no configuration file overrides them.
_OPTIONS = {
    "listen_addresses": "",
    "port": _PORT,
    # An ERROR quotes the offending value, and details quote rows and statements. LOG ranks above ERROR.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_min_duration_statement": -1,
    "log_checkpoints": "off",
    "logging_collector": "off",
}

# Written once to postgresql.conf, where the operator may change them.
_DEFAULTS = """
max_connections = 200
jit = off  # compiling takes longer than Remembot's queries do
"""


class _PidFile(NamedTuple):
    pid: int
    cluster: Path
    socket: Path
    ready: bool


class Server:
    def __init__(self, data_dir: Path, bin_dir: Path | None = None) -> None:
        require_unix()
        self._bin_dir = bin_dir
        self._data_dir = data_dir.resolve()
        self._home = self._data_dir / "postgres"
        self._cluster = self._home / "cluster"
        self._log = self._home / "server.log"
        self._log_start = 0
        self._control_lock = self._home / "control.lock"
        self._users_lock = self._home / "users.lock"
        self._server_lock = self._home / "server.lock"
        self._socket_dir = _socket_dir(self._home)

    @property
    def url(self) -> str:
        return f"postgresql://{_SUPERUSER}@/postgres?host={quote(str(self._socket_dir))}&port={_PORT}"

    def is_alive(self) -> bool:
        return not is_free(self._server_lock, shared=True)

    def is_ready(self) -> bool:
        pid_file = self._pid_file()
        return pid_file is not None and pid_file.ready and _answers(self._socket_dir / _SOCKET_NAME)

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """Counts this process as a user. The last one to leave stops the server."""
        async with AsyncExitStack() as stack:
            with self._explaining_folder_errors():
                self._make_home()
                async with locked(self._control_lock):
                    stack.push_async_callback(self._stop_if_unused)
                    await stack.enter_async_context(locked(self._users_lock, shared=True))
            yield

    async def ensure_running(self) -> None:
        with self._explaining_folder_errors():
            async with locked(self._control_lock):
                # What a killed process left behind may be still starting, or still dying.
                if not await _wait(lambda: self.is_ready() or not self.is_alive(), _START_SECONDS):
                    raise SetupError(
                        f"PostgreSQL is running in {self._cluster} but does not answer. "
                        "End its processes and start Remembot again."
                    )
                if self.is_ready() and (folder := self.lost_programs()):
                    await self._replace_programs(folder)
                if not self.is_ready():
                    await self._start()

    def lost_programs(self) -> Path | None:
        """The folder that the server was started from, if its download has been deleted since."""
        prefix = download_folder()
        with suppress(OSError):
            started_as = (self._cluster / "postmaster.opts").read_bytes()
            if not is_whole(prefix) and started_as.startswith(os.fsencode(prefix.resolve() / "bin")):
                return prefix
        return None

    async def _replace_programs(self, folder: Path) -> None:
        log.warning("PostgreSQL's files in %s have been deleted; downloading them again.", folder)
        try:
            await postgres_bin()
        except SetupError as error:
            raise SetupError(
                f"PostgreSQL's files in {folder} were deleted, and nothing is answered without them. {error}"
            ) from None
        await self._stop()  # the new libraries may be of a later release than the running server

    def trim_log(self) -> None:
        with suppress(FileNotFoundError):
            if self._log.stat().st_size > LOG_BYTES:
                self._log.write_bytes(self._log.read_bytes()[-LOG_BYTES // 10 :])

    @contextmanager
    def _explaining_folder_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(
                f"Cannot use the data folder {self._data_dir}: {error}. "
                "Make it a writable folder, or set REMEMBOT_DATA_DIR to one."
            ) from error

    def _make_home(self) -> None:
        mode = 0o711 if account_for(self._cluster).other else 0o700
        self._data_dir.mkdir(mode, parents=True, exist_ok=True)
        self._home.mkdir(mode, exist_ok=True)

    async def _start(self) -> None:
        programs = await postgres_bin(self._bin_dir)
        account = account_for(self._cluster)
        account.require_access(self._home, programs)
        major = _major_version(programs)
        if not self._cluster.exists():
            await self._create_cluster(account, programs, major)
        self._require_version(major)
        account.make_private_folder(self._cluster)
        account.make_private_folder(self._socket_dir)
        self._remove_stale_files()
        options = _OPTIONS | {"unix_socket_directories": f'"{self._socket_dir}"'}
        flags = [f"--{name}={value}" for name, value in options.items()]
        process = await self._spawn(account, [programs / "postgres", "-D", self._cluster, *flags])
        await _wait(lambda: self.is_ready() or process.returncode is not None, _START_SECONDS)
        if not self.is_ready():
            raise self._failure("start")

    async def _create_cluster(self, account: Account, programs: Path, major: int) -> None:
        """Works in a folder beside the cluster's, so that an interruption leaves no half of one."""
        partial = self._cluster.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        account.make_private_folder(partial)
        # The C locale would not fold the case of anything but ASCII.
        if major >= 17:
            locale = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8", "--locale=C"]
        else:
            locale = []
        locale.append("--lc-ctype=" + ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"))
        # Whoever can enter the socket's folder can read the files too, so a password adds nothing.
        access = [f"--username={_SUPERUSER}", "--auth-local=trust", "--auth-host=reject"]
        process = await self._spawn(
            account, [programs / "initdb", "-D", partial, "-E", "UTF8", *locale, *access]
        )
        try:
            await _wait(lambda: process.returncode is not None, _START_SECONDS)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            raise self._failure("create its database")
        with (partial / "postgresql.conf").open("a") as configuration:
            configuration.write(_DEFAULTS)
        partial.rename(self._cluster)

    def _require_version(self, major: int) -> None:
        try:
            made_by = (self._cluster / "PG_VERSION").read_text().strip()
        except FileNotFoundError:
            raise SetupError(
                f"{self._cluster} is not a whole database: PG_VERSION is missing. "
                "Restore it from a backup, or move it away to start with an empty one."
            ) from None
        if made_by != str(major):
            raise SetupError(
                f"The database in {self._cluster} was made by PostgreSQL {made_by}, and this is PostgreSQL "
                f"{major}. Set REMEMBOT_POSTGRES_BIN to the bin folder of PostgreSQL {made_by}."
            )

    def _remove_stale_files(self) -> None:
        """PostgreSQL would trust the process id in them."""
        pid_file = self._pid_file()
        if pid_file and pid_file.cluster == self._cluster and _answers(pid_file.socket):
            raise SetupError(
                f"Another PostgreSQL (process {pid_file.pid}) is using {self._cluster}. Stop it first."
            )
        (self._cluster / "postmaster.pid").unlink(missing_ok=True)
        (self._socket_dir / f"{_SOCKET_NAME}.lock").unlink(missing_ok=True)

    async def _spawn(self, account: Account, command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        # Not asyncio's subprocess, which is killed when its event loop closes.
        async with locked(self._server_lock) as lock:
            self.trim_log()
            with self._log.open("ab") as output:
                self._log_start = output.tell()
                process = account.spawn(command, stdout=output, pass_fds=[lock])
        threading.Thread(target=process.wait, name="postgres reaper", daemon=True).start()
        return process

    def _failure(self, action: str) -> SetupError:
        lines = self._log.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
        errors = [found[1] for line in lines if (found := re.search(r"(?:FATAL|PANIC|error): +(.*)", line))]
        cause = (errors or lines[-1:] or ["it gave no reason"])[0]
        return SetupError(
            f"PostgreSQL could not {action}: {cause}. See {self._log} and mend that, "
            "or set REMEMBOT_DATABASE_URL to use another server."
        )

    async def _stop_if_unused(self) -> None:
        with suppress(FileNotFoundError):  # the folder was deleted, which stops PostgreSQL by itself
            async with locked(self._control_lock):
                if is_free(self._users_lock):
                    await self._stop()

    async def _stop(self) -> None:
        # A server that has only just been started has yet to write its process id.
        await _wait(lambda: not self.is_alive() or self._pid_file() is not None, _STOP_SECONDS)
        for request in (signal.SIGINT, signal.SIGQUIT):  # a fast shutdown, then an immediate one
            if self.is_alive() and (pid_file := self._pid_file()):
                with suppress(ProcessLookupError):
                    os.kill(pid_file.pid, request)
                await _wait(lambda: not self.is_alive(), _STOP_SECONDS)
        with suppress(OSError):
            self._socket_dir.rmdir()

    def _pid_file(self) -> _PidFile | None:
        try:
            lines = os.fsdecode((self._cluster / "postmaster.pid").read_bytes()).split("\n")
            pid, cluster, _, port, socket_dir, _, _, status = lines[:8]
            return _PidFile(int(pid), Path(cluster), Path(socket_dir, f".s.PGSQL.{port}"), "ready" in status)
        except (OSError, ValueError):  # missing, or not yet written in full
            return None


def _socket_dir(home: Path) -> Path:
    """Beside the data, unless the path is too long for a socket or would be misread as a list of hosts."""
    beside = home / "socket"
    path = str(beside / _SOCKET_NAME)
    if path.isprintable() and len(os.fsencode(path)) <= _SOCKET_PATH_BYTES and not re.search('[,"]', path):
        return beside
    # Not TMPDIR, which may differ between the processes that share the server.
    return Path("/tmp", f"remembot-{hashlib.sha256(os.fsencode(home)).hexdigest()[:20]}")


def _major_version(programs: Path) -> int:
    output, _ = Account().spawn([programs / "postgres", "--version"], stdout=subprocess.PIPE).communicate()
    if found := re.search(rb"\(PostgreSQL\) (\d+)", output):
        return int(found[1])
    cause = " ".join(output.decode(errors="replace").split())
    raise SetupError(
        f"{programs / 'postgres'} does not run ({cause}). "
        "Install it again, or set REMEMBOT_POSTGRES_BIN to a PostgreSQL that does."
    )


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except OSError:
            return False
        return True


async def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(POLL_SECONDS)
    return True
