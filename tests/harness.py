"""The whole bot between the stand-ins: `Bot` runs it in the test's process, and `Shell` in processes of its own."""

import asyncio
import os
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import psycopg
from psycopg import sql

from remembot.jobs.scheduler import run_scheduler
from remembot.models.local_embedder import LocalEmbedder
from remembot.people.access import Access
from remembot_adapters.app.installation import open_installation
from remembot_adapters.app.platforms import SERVICES, AllSettings
from remembot_adapters.app.roles import ROLES, WORKER
from remembot_adapters.app.server import serve
from remembot_adapters.web.site import serve_http
from tests.standins.model import prompt_of
from tests.standins.telegram import MENTION, TOKEN, user
from tests.waiting import until

_CONNECT = {platform.name: service.connect for platform, service in SERVICES.items()}
ANA, BEN, CAI = user(1, "Ana"), user(2, "Ben"), user(3, "Cai")

_fetch_embedder = LocalEmbedder._fetch


@cache
def _loaded_once(name):
    return _fetch_embedder(LocalEmbedder(name))


def parrot(*secrets):
    """The worst model for privacy: it repeats every secret that it is shown."""
    return lambda body: " ".join(["Heard:", *(secret for secret in secrets if secret in prompt_of(body))])


class Gate:
    """A model script that holds each call until `open()`."""

    def __init__(self, script=lambda body: "Fine."):
        self.script, self.waiting, self._opened = script, 0, asyncio.Event()

    async def __call__(self, body):
        self.waiting += 1
        await self._opened.wait()
        return self.script(body)

    async def reached(self, calls=1):
        await until(lambda: self.waiting >= calls, f"{calls} calls to the model")

    def open(self):
        self._opened.set()


async def tables_holding(conn, word):
    """The tables in which `word` occurs, as text or inside binary values."""
    tables = await (
        await conn.execute("select tablename from pg_tables where schemaname = 'public'")
    ).fetchall()
    probe = sql.SQL("(select {} from {} t where t::text ilike %(text)s or t::text like %(hex)s limit 1)")
    query = sql.SQL(" union all ").join(probe.format(name, sql.Identifier(name)) for (name,) in tables)
    rows = await conn.execute(query, {"text": f"%{word}%", "hex": f"%{word.encode().hex()}%"})
    return sorted(name for (name,) in await rows.fetchall())


class FirstTicks:
    """Runs the scheduler, and knows when each tick has had the run that it gets at the start."""

    def __init__(self):
        self._waiting = None

    @property
    def over(self):
        return self._waiting == set()

    def run_scheduler(self, pool, ticks):
        async def noted(tick, conn):
            try:
                await tick(conn)
            finally:
                self._waiting.discard(tick)

        self._waiting = set(ticks)
        return run_scheduler(pool, {partial(noted, tick): seconds for tick, seconds in ticks.items()})


class Bot:
    @classmethod
    async def create(cls, database_url, model, telegram, discord, folder):
        bot = cls()
        bot.model, bot.telegram, bot.discord = model, telegram, discord
        bot.conn = await psycopg.AsyncConnection.connect(database_url, autocommit=True)
        bot.settings = {
            "database_url": database_url,
            "data_dir": folder / "data",
            "openai_url": model.url,
            "model": "chat",
            "memory_model": "memory",
            "allow": "*",
            "rate_limits": False,
            "read_links": False,  # or an address in a test's message would be looked up
            "consolidate_every": 3600,
            "http_port": 0,
            "telegram_token": TOKEN,
            "telegram_api_url": telegram.url,
            **discord.settings,
        }
        bot._platforms, bot._stack, bot._task = ["telegram"], AsyncExitStack(), None
        return bot

    async def start(self, platforms=None, roles=ROLES, **settings):
        """Settings given here stay for later starts."""
        self.settings |= settings
        self._platforms = platforms or self._platforms
        chosen, enter = AllSettings(**self.settings), self._stack.enter_async_context
        self._stack.enter_context(
            patch.object(LocalEmbedder, "_fetch", lambda embedder: _loaded_once(embedder.name))
        )
        adapters = [await enter(_CONNECT[name](chosen)) for name in self._platforms]
        self.installation = await enter(open_installation(chosen))
        await self.installation.embedder.ready()
        self.access = Access(chosen)
        first_ticks = FirstTicks()
        with patch("remembot_adapters.app.server.run_scheduler", first_ticks.run_scheduler):
            self._task = asyncio.create_task(
                serve(self.installation, adapters, self.access, roles=roles, http=serve_http)
            )
            # On a busy machine they would come late, and find work in what the test has said by then.
            await until(lambda: first_ticks.over or self._task.done(), "the first ticks")
        if WORKER in roles:
            await until(self._tidied, "the first tidying")
        if "discord" in self._platforms:
            await self.discord.ready()

    async def _tidied(self):
        query = "select count(*) = 0 from procrastinate_jobs where task_name = 'tidy'"
        return self._task.done() or await self.value(query)

    async def stop(self):
        try:
            if task := self._task:
                self._task = None
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
        finally:
            await self._stack.aclose()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    async def close(self):
        await self.stop()
        await self.conn.close()

    async def rows(self, query, *params):
        return await (await self.conn.execute(query, params or None)).fetchall()

    async def value(self, query, *params):
        return (await self.rows(query, *params))[0][0]

    async def tables_holding(self, word):
        return await tables_holding(self.conn, word)

    async def idle(self):
        """Waits until all that was said on Telegram, and all that is stored, has been answered."""

        async def settled():
            if self._task.done():
                self._task.result()
            return not self.telegram.unconfirmed and not await self.value("select count(*) from requests")

        await until(settled, "the bot to fall idle")

    def address(self, chat, person, text, **fields):
        """Says it on Telegram, with a mention where one is needed, and does not wait."""
        needs_mention = chat.id < 0 and not text.startswith("/")
        return chat.say(person, f"{MENTION} {text}" if needs_mention else text, **fields)

    async def tell(self, person, text, chat=None, **fields):
        """Returns all that the bot wrote in answer. With no chat, it is the person's private one."""
        chat = chat or self.telegram.private(person)
        return await self._written(chat, lambda: self.address(chat, person, text, **fields))

    async def press(self, person, label, chat=None):
        chat = chat or self.telegram.private(person)
        return await self._written(chat, lambda: chat.press(person, label))

    async def _written(self, chat, act):
        before = {post.id: post.text for post in chat.posts}
        act()
        await self.idle()
        return "\n".join(post.text for post in chat.posts if before.get(post.id) != post.text)

    def prompts(self, model="chat"):
        return [prompt_of(body) for body in self.model.calls if body["model"] == model]

    async def prompt(self, person, text, chat=None, **fields):
        """One Telegram turn. Returns what the model was given."""
        calls = len(self.prompts())
        await self.tell(person, text, chat, **fields)
        assert len(self.prompts()) > calls, "the model was not asked"
        return "\n".join(self.prompts()[calls:])

    async def discord_prompt(self, person, text, channel=None):
        calls = len(self.prompts())
        await person.ask(text, channel)
        await until(lambda: len(self.prompts()) > calls, "the model to be asked")
        await self.idle()
        return self.prompts()[-1]

    async def slash(self, person, name, argument=None, channel=None):
        reply = await (await person.slash(name, argument, channel)).answer()
        await self.idle()
        return reply

    async def forget(self, person, text, chat=None):
        """Returns the preview."""
        preview = await self.tell(person, f"/forget {text}", chat)
        await self.tell(person, "/yes", chat)
        return preview

    async def exchange(self, person, question, answer, chat=None, **fields):
        """One Telegram turn with this answer. Returns the person's message."""
        usual, self.model.answer = self.model.answer, lambda body: answer
        message = self.address(chat or self.telegram.private(person), person, question, **fields)
        await self.idle()
        self.model.answer = usual
        return message

    async def replies(self):
        return [
            text for (text,) in await self.rows("select text from messages where answers > 0 order by id")
        ]

    async def facts(self):
        query = "select value ->> 'text' from store where value ->> 'kind' <> 'summary' order by key::bigint"
        return [text for (text,) in await self.rows(query)]

    async def consolidate(self):
        return await self.installation.consolidator.consolidate_all()


@dataclass
class Result:
    status: int
    out: str
    err: str


class Shell:
    def __init__(self, folder, database_url, model):
        own = ("REMEMBOT_", "OPENAI_", "TELEGRAM_", "DISCORD_")
        self.folder, self._processes = folder, []
        self.log = folder / "log.txt"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(own)} | {
            "REMEMBOT_DATABASE_URL": database_url,
            "REMEMBOT_DATA_DIR": str(folder / "data"),
            "REMEMBOT_ALLOW": "*",
            "REMEMBOT_RATE_LIMITS": "off",
            "REMEMBOT_READ_LINKS": "off",
            "REMEMBOT_HTTP_PORT": "0",
            "REMEMBOT_MODEL": "chat",
            "REMEMBOT_MEMORY_MODEL": "memory",
            "OPENAI_BASE_URL": model.url,
        }

    async def _spawn(self, arguments, env, **streams):
        program = Path(sys.executable).with_name("remembot")
        process = await asyncio.create_subprocess_exec(
            program, *arguments, cwd=self.folder, env=self.env | env, **streams
        )
        self._processes.append(process)
        return process

    async def run(self, *arguments, lines=(), **env):
        pipe = asyncio.subprocess.PIPE
        process = await self._spawn(arguments, env, stdin=pipe, stdout=pipe, stderr=pipe)
        out, err = await process.communicate("".join(f"{line}\n" for line in lines).encode())
        return Result(process.returncode, out.decode(), err.decode())

    async def start(self, *arguments, **env):
        """Leaves it running, with its output in `log`."""
        with self.log.open("a") as log:
            return await self._spawn(arguments, env, stdin=asyncio.subprocess.DEVNULL, stdout=log, stderr=log)

    async def close(self):
        for process in self._processes:
            if process.returncode is None:
                process.terminate()
                try:
                    await asyncio.wait_for(process.wait(), 15)
                except TimeoutError:
                    process.kill()
