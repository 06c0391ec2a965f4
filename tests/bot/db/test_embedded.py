import asyncio
import os
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg
import pytest

from remembot.base.errors import SetupError
from remembot.db.embedded import account, binaries, embedded_database, postgres_bin, running_database_url
from remembot.db.embedded.server import LOG_BYTES, Server
from tests.waiting import until

HOLDER = """
import asyncio, pathlib, sys
from remembot.db.embedded import embedded_database

async def main():
    async with embedded_database(pathlib.Path(sys.argv[1])) as url:
        print(url, flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def data_dir():
    """One cluster for the tests that leave it sound. Not in tmp_path, which `nobody` cannot enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        yield Path(folder, "mes données")


@pytest.fixture
def new_dir(data_dir):
    folder = data_dir.with_name('a "long", name ' + "é" * 60)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def query(url, sql, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, parameters or None)
        return cursor.fetchone()[0] if cursor.description else None


def server_pid(data_dir):
    return int((data_dir / "postgres/cluster/postmaster.pid").read_text().split()[0])


@asynccontextmanager
async def another_process(data_dir):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOLDER, data_dir, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    try:
        yield process
    finally:
        process.stdin.close()
        await process.communicate()


async def url_of(process):
    return (await process.stdout.readline()).decode().strip()


async def test_it_is_private_durable_and_stops_with_its_only_user(data_dir, monkeypatch):
    assert running_database_url(data_dir) is None
    monkeypatch.setenv("PGPORT", "1")
    async with embedded_database(data_dir) as url:
        assert running_database_url(data_dir) == url
        query(url, "create extension if not exists vector")
        assert query(url, "select lower('ПРИВЕТ É')") == "привет é"
        assert query(url, "show listen_addresses") == ""
        assert query(url, "show fsync") == query(url, "show synchronous_commit") == "on"
        assert (data_dir / "postgres/socket").stat().st_mode & 0o077 == 0
        assert os.getsid(server_pid(data_dir)) != os.getsid(0)
    assert running_database_url(data_dir) is None
    assert not Server(data_dir).is_alive()


async def test_racing_processes_share_one_server_until_the_last_leaves(new_dir):
    async with another_process(new_dir) as first, another_process(new_dir) as second:
        url = await url_of(first)
        assert await url_of(second) == url
        pid = server_pid(new_dir)
        first.stdin.close()
        assert await first.wait() == 0
        psql = await asyncio.create_subprocess_exec(
            await postgres_bin() / "psql", url, "-XAtc", "select 42", stdout=asyncio.subprocess.PIPE
        )
        assert (await psql.communicate())[0] == b"42\n"
        assert server_pid(new_dir) == pid
    assert not Server(new_dir).is_alive()


async def test_the_server_of_a_killed_process_is_taken_over(data_dir):
    async with another_process(data_dir) as process:
        url = await url_of(process)
        pid = server_pid(data_dir)
        process.kill()
    # Getting here shows that the server, which still runs, holds neither of the process's pipes.
    assert running_database_url(data_dir) == url
    async with embedded_database(data_dir):
        assert server_pid(data_dir) == pid
    assert not Server(data_dir).is_alive()


async def test_a_killed_server_comes_back_with_what_was_committed(data_dir):
    async with embedded_database(data_dir) as url:
        query(url, "create table survivor as select 7 as n")
        pid = server_pid(data_dir)
        os.kill(pid, signal.SIGKILL)
        await until(lambda: running_database_url(data_dir) and server_pid(data_dir) != pid, "a new server")
        assert query(url, "select n from survivor") == 7


async def test_a_stale_process_id_that_was_reused_does_no_harm(data_dir):
    pid_file = data_dir / "postgres/cluster/postmaster.pid"
    async with embedded_database(data_dir):
        _, rest = pid_file.read_text().split("\n", 1)
    bystander = await asyncio.create_subprocess_exec("cat", stdin=asyncio.subprocess.PIPE)
    pid_file.write_text(f"{bystander.pid}\n{rest}")
    assert running_database_url(data_dir) is None
    async with embedded_database(data_dir) as url:
        assert query(url, "select 1") == 1
    bystander.stdin.close()
    assert await bystander.wait() == 0


async def test_an_interrupted_initdb_is_done_again(new_dir):
    async def start():
        async with embedded_database(new_dir):
            pytest.fail("started before it could be interrupted")

    starting = asyncio.create_task(start())
    await until((new_dir / "postgres/cluster.partial/PG_VERSION").exists, "initdb to begin")
    starting.cancel()
    await asyncio.wait([starting])
    assert not (new_dir / "postgres/cluster").exists()
    async with embedded_database(new_dir) as url:
        assert query(url, "select 1") == 1


async def test_the_log_holds_no_text_and_is_bounded(data_dir):
    log = data_dir / "postgres/server.log"
    async with embedded_database(data_dir) as url:
        query(url, "create table said as select 'quindrel' as t; create unique index on said (t)")
        for sql in ("select 'quindrel'::int", "insert into said values ('quindrel')", "quindrel"):
            with pytest.raises(psycopg.Error, match="quindrel"):
                query(url, sql)
        with pytest.raises(psycopg.Error):
            query(url, "select pg_terminate_backend(pg_backend_pid()), pg_sleep(9), %s", "quindrel")
        assert "terminating connection" in log.read_text()
        assert "quindrel" not in log.read_text()

        query(url, f"do $$ begin raise log '%', repeat('x', {LOG_BYTES}); end $$")
        await until(lambda: log.stat().st_size < LOG_BYTES, "the log to be trimmed")
    assert log.stat().st_size < LOG_BYTES


async def refusal(*arguments):
    with pytest.raises(SetupError) as caught:
        async with embedded_database(*arguments):
            pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


async def test_another_major_version_is_refused_untouched(new_dir):
    version = new_dir / "postgres/cluster/PG_VERSION"
    version.parent.mkdir(parents=True)
    version.write_text("16\n")
    assert "REMEMBOT_POSTGRES_BIN to the bin folder of PostgreSQL 16" in await refusal(new_dir)
    assert list(version.parent.iterdir()) == [version]


async def test_a_failed_start_gives_the_reason(data_dir):
    async with embedded_database(data_dir):
        pass
    configuration = data_dir / "postgres/cluster/postgresql.auto.conf"
    configuration.write_text("shared_preload_libraries = 'missing_library'\n")
    try:
        assert "missing_library" in await refusal(data_dir)
    finally:
        configuration.write_text("")


async def test_unusable_folders_name_their_setting(tmp_path, data_dir, monkeypatch):
    (tmp_path / "file").touch()
    assert "REMEMBOT_DATA_DIR" in await refusal(tmp_path / "file/data")
    assert "REMEMBOT_POSTGRES_BIN" in await refusal(data_dir, tmp_path)
    monkeypatch.setattr("remembot.db.embedded.binaries.cache_dir", lambda: tmp_path / "file/cache")
    assert "Cannot install PostgreSQL" in await refusal(data_dir)


async def test_a_failed_download_leaves_nothing_installed(tmp_path, data_dir, monkeypatch):
    monkeypatch.setattr("remembot.db.embedded.binaries.cache_dir", lambda: tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert "Could not download PostgreSQL" in await refusal(data_dir)
    assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]


async def test_windows_is_told_what_to_do_instead(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        message = await refusal(tmp_path)
    assert "WSL" in message and "REMEMBOT_DATABASE_URL" in message


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run PostgreSQL as someone else")
async def test_root_without_namespaces_is_told_which_folder_is_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(account, "_stand_in_for_root", lambda: account.Account(other=(65534, 65534)))
    tmp_path.chmod(0o700)
    assert f"cannot reach {tmp_path}" in await refusal(tmp_path / "data")
    assert tmp_path.stat().st_mode & 0o777 == 0o700


async def test_downloads_deleted_under_a_running_server_are_fetched_again(data_dir, monkeypatch, caplog):
    original, offline = (await postgres_bin()).parent, False

    async def download(scratch, _prefix, _lock):
        if offline:
            raise SetupError("Could not download PostgreSQL.")
        (scratch / "prefix" / "bin").mkdir(parents=True)
        for program in ("postgres", "initdb"):
            shutil.copy(original / "bin" / program, scratch / "prefix" / "bin")
        for folder in ("lib", "share"):
            (scratch / "prefix" / folder).symlink_to(original / folder)

    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := data_dir.with_name("cache")))
    monkeypatch.setattr(binaries, "_download", download)
    monkeypatch.setattr("remembot.db.embedded._RETRY_SECONDS", 0)
    async with embedded_database(data_dir) as url:
        first, offline = server_pid(data_dir), True
        shutil.rmtree(cache)
        await until(lambda: "were deleted, and nothing is answered without them" in caplog.text)
        offline = False
        await until(lambda: running_database_url(data_dir) and server_pid(data_dir) != first, "a restart")
        assert binaries.is_whole(binaries.download_folder()) and query(url, "select 1") == 1
