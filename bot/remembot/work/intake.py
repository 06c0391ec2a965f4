"""The core's front door: checks who is asking, then stores the message and its job in one transaction."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime

from remembot import people
from remembot.commands.buttons import read_press
from remembot.commands.registry import Commands
from remembot.contract import Chat, Command, CommandInfo, Incoming, LastHeard, Person, Press, Reply, Text
from remembot.db.pool import Connection, Pool, patiently
from remembot.db.steps import run_steps
from remembot.people import Asker
from remembot.privacy import access as grants
from remembot.text import clean
from remembot.transcript import messages as transcript
from remembot.transcript import revisions
from remembot.transcript.moving import move_chat
from remembot.transcript.quotes import resolve_quote
from remembot.wording import Words
from remembot.work import hearing, requests
from remembot.work.admission import Admission, Verdict
from remembot.work.cleaning import as_turn, storable
from remembot.work.queue import enqueuing_reply, interrupt_reply

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
_TRIES = 3


class StoringIntake:
    """Implements `contract.Intake` for the adapter whose replies go through `lane`."""

    def __init__(self, pool: Pool, admission: Admission, commands: Commands, lane: str) -> None:
        self._pool = pool
        self._admission = admission
        self._access = admission.access
        self._commands = commands
        self._lane = lane

    @property
    def commands(self) -> Sequence[CommandInfo]:
        return self._commands.listed()

    async def accept(self, incoming: Incoming) -> str | None:
        """Waits out an outage. What fails for any other reason must not silence the chats behind it."""
        verdict: Verdict | None = None

        async def attempt(conn: Connection) -> str | None:
            nonlocal verdict
            cleaned = storable(incoming)
            sent = cleaned.content
            read = await read_press(conn, cleaned.author, sent) if isinstance(sent, Press) else sent
            if read is None:
                return Words(incoming.author.language)("not_your_button")
            content = as_turn(read)
            verdict = verdict or await self._admission.judge(conn, cleaned, content)  # counted only once
            if not verdict.store:
                return verdict.notice
            if isinstance(content, Command):
                return await self._accept_command(conn, cleaned, content)
            await self._accept_text(conn, cleaned, content, answer=verdict.answer)
            return None

        for tried in range(_TRIES):
            if tried:
                await asyncio.sleep(RETRY_SECONDS)
            try:
                return await patiently(self._pool, attempt)
            except Exception:
                if self._pool.closed:
                    raise
                log.exception("Could not store a message from %s", incoming.chat.key)
        owed = verdict.answer if verdict else getattr(incoming.content, "addressed", True)
        return Words(incoming.author.language)("set_aside") if owed else None

    async def _accept_text(self, conn: Connection, incoming: Incoming, text: Text, *, answer: bool) -> None:
        if answer:
            text = await resolve_quote(conn, incoming, replace(text, addressed=True))
        steps = [
            people.meeting(incoming.author, incoming.chat, self._lane),
            transcript.adding(incoming, text),
        ]
        if answer:
            steps += [requests.adding_turn(incoming, text.attachments), enqueuing_reply(self._lane)]
        async with conn.transaction() if text.reply_to else nullcontext():
            if text.reply_to:  # the locks come first, so that it sees the outcome of an edit that holds them
                await run_steps(conn, steps[0])
            await run_steps(conn, *steps)

    async def _accept_command(self, conn: Connection, incoming: Incoming, command: Command) -> str | None:
        async with conn.transaction():
            asker = await people.meet(conn, incoming.author, incoming.chat, self._lane)
            if not await requests.first_sight(conn, asker, incoming):
                return None
            if command.name == "stop":
                return await self._stop(conn, asker, incoming)
            job = enqueuing_reply(self._lane, aside=self._commands.is_slow(command.name))
            await run_steps(conn, requests.adding_command(asker, incoming, command), job)
        return None

    async def _stop(self, conn: Connection, asker: Asker, incoming: Incoming) -> str | None:
        """Bypasses the queue. The stopped request gets its reply now, and its job starts over to deliver that."""
        say = Words(asker.language)
        if not (
            id := await requests.settle_oldest(
                conn, asker, Reply(say("stop.stopped")), anyones=incoming.admin
            )
        ):
            return say("stop.nothing")
        await interrupt_reply(conn, id)
        return say("stop.stopped") if incoming.pending else None

    async def edit(self, incoming: Incoming) -> None:
        incoming = storable(incoming)

        async def apply(conn: Connection) -> None:
            if isinstance(incoming.content, Press) or not await revisions.is_held(conn, incoming):
                return
            welcome = await self._admission.may_edit(conn, incoming)
            await revisions.edit(conn, incoming, as_turn(incoming.content) if welcome else None)

        await patiently(self._pool, apply)

    async def delete(self, chat: str, ids: Collection[str]) -> None:
        await patiently(self._pool, lambda conn: revisions.delete(conn, chat, ids))

    async def suggest(self, chat: Chat, author: Person, command: Command) -> Sequence[tuple[str, str]]:
        async with self._pool.connection() as conn:
            asker = await people.look_up(conn, author.key, chat.key)
            return await self._commands.suggest(
                conn, asker, replace(command, argument=clean(command.argument))
            )

    async def set_open_channels(self, server: str, keys: Collection[str]) -> None:
        await patiently(self._pool, lambda conn: people.set_open_channels(conn, server, list(keys)))

    async def mark_heard(self, latest: Mapping[str, tuple[str, datetime]]) -> None:
        await patiently(self._pool, lambda conn: hearing.mark(conn, latest))

    async def last_heard(self, most: int) -> Sequence[LastHeard]:
        return await patiently(self._pool, lambda conn: hearing.recent_chats(conn, self._lane, most))

    async def move_chat(self, old: str, new: str) -> None:
        await patiently(self._pool, lambda conn: move_chat(conn, old, new))
        if old in self._access.configured:
            await patiently(self._pool, lambda conn: grants.grant(conn, new))
            log.warning("%s is now %s, and stays allowed. Put the new key in REMEMBOT_ALLOW", old, new)
