"""A real PostgreSQL for the whole run, and a fresh database on it for each test that asks."""

import asyncio
import gc
import itertools
import threading
from contextlib import AsyncExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from remembot.db.embedded import embedded_database
from remembot.db.migrate import migrate
from tests.harness import Bot, Shell
from tests.standins.discord import Discord
from tests.standins.model import Model
from tests.standins.telegram import Telegram

_numbers = itertools.count()


def pytest_collection_finish():
    """As `remembot run` does. The collector would walk every imported module again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The server's address. It is kept by a loop of its own, since each test's loop ends with the test."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    url = run(stack.enter_async_context(embedded_database(tmp_path_factory.mktemp("postgres"))))
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute("alter system set fsync = off")
        conn.execute("select pg_reload_conf()")
        conn.execute("create database migrated")
    run(migrate(make_conninfo(url, dbname="migrated")))
    yield url
    run(stack.aclose())
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture
def new_database(postgres):
    """Makes a database and returns its address: migrated, or empty with `template="template0"`."""
    names = []
    with psycopg.connect(postgres, autocommit=True) as conn:

        def create(template="migrated"):
            names.append(f"test_{next(_numbers)}")
            conn.execute(f"create database {names[-1]} template {template} strategy file_copy")
            return make_conninfo(postgres, dbname=names[-1])

        yield create
        for name in names:
            conn.execute(f"drop database {name} with (force)")


@pytest.fixture
def database_url(new_database):
    return new_database()


@pytest.fixture
async def model():
    async with Model() as server:
        yield server


@pytest.fixture
async def telegram():
    async with Telegram() as server:
        yield server


@pytest.fixture
async def discord():
    async with Discord() as server:
        yield server


@pytest.fixture
async def stopped_bot(database_url, model, telegram, discord, tmp_path):
    """For tests that choose their own settings: `await stopped_bot.start(allow="")`."""
    bot = await Bot.create(database_url, model, telegram, discord, tmp_path)
    yield bot
    await bot.close()


@pytest.fixture
async def bot(stopped_bot):
    """The whole bot, in this process, on Telegram."""
    await stopped_bot.start()
    return stopped_bot


@pytest.fixture
async def discord_bot(stopped_bot):
    await stopped_bot.start(platforms=["discord"])
    return stopped_bot


@pytest.fixture
async def shell(tmp_path, database_url, model):
    """The `remembot` command in separate processes, on the same database as `bot`."""
    shell = Shell(tmp_path, database_url, model)
    yield shell
    await shell.close()
