"""The core's front door: checks who is asking, then stores the message and its job in one transaction."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime

from remembot.base.contract import (
    Chat,
    Command,
    CommandInfo,
    Incoming,
    LastHeard,
    Person,
    Press,
    Reply,
    Room,
    Text,
)
from remembot.base.text import clean
from remembot.base.wording import Words
from remembot.commands.catchup import plainly_asked
from remembot.commands.definition import MESSAGE_REFERENCE, only_points, read_press
from remembot.commands.registry import Commands
from remembot.db.pool import Connection, Pool, patiently
from remembot.db.steps import run_steps
from remembot.erase import edits, places
from remembot.erase.departure import drop_buried
from remembot.jobs import requests
from remembot.jobs.queue import enqueuing_reply, interrupt_reply
from remembot.people import access as grants
from remembot.people import asker as people
from remembot.people.asker import Asker
from remembot.people.rooms import describe
from remembot.service import last_heard
from remembot.service.admission import Admission, Verdict
from remembot.service.chat_moves import move_chat
from remembot.service.editing import apply_edit, newly_addressed
from remembot.service.storable import as_turn, storable
from remembot.transcript import messages as transcript
from remembot.transcript.parts import Parts, adding_parts
from remembot.transcript.quotes import place_of_selection, resolve_quote, stored_id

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
                return (await people.words_for(conn, cleaned.author))("not_your_button")
            content = as_turn(read)
            verdict = verdict or await self._admission.judge(conn, cleaned, content)  # counted only once
            if verdict.new_owner:  # so that an alert can reach them, though they never write again
                await people.meet(conn, cleaned.author, cleaned.chat, self._lane)
            if not verdict.store:
                return verdict.notice
            if verdict.answer and isinstance(content, Text) and not cleaned.chat.private:
                content = plainly_asked(content.text) or content
            if isinstance(content, Command):
                return await self._accept_command(conn, cleaned, content)
            if verdict.in_a_thread and (thread := cleaned.thread):
                if await requests.seen_before(conn, cleaned):
                    return None
                cleaned = replace(cleaned, chat=thread.chat, route=thread.route)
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
        selected = None
        if answer:
            text = await resolve_quote(conn, incoming, replace(text, addressed=True))
            selected = await place_of_selection(conn, incoming, text)
        met = people.meeting(incoming.author, incoming.chat, self._lane)
        steps = [met, message := transcript.adding(met, incoming, text, selected)]
        if text.parts:
            steps.append(adding_parts(message, Parts(text.parts, text.running_on)))
        if answer:
            request = requests.adding_turn(message, incoming, text.attachments)
            steps += [request, enqueuing_reply(request, self._lane)]
        async with conn.transaction() if text.reply_to else nullcontext():
            if text.reply_to:  # the locks come first, so that it sees the outcome of an edit that holds them
                await run_steps(conn, met)
            ((chat_id,),) = await run_steps(conn, *steps, select=f"chat_id from {met.gives}")
        if not answer:
            await drop_buried(conn, chat_id)

    async def _accept_command(self, conn: Connection, incoming: Incoming, command: Command) -> str | None:
        points = only_points(command.argument) and not command.attachments
        if command.quote and points and self._commands.takes_reply(command.name):
            id = await stored_id(conn, incoming, command.quote)
            command = replace(command, argument=f"{MESSAGE_REFERENCE}{id or 0}")
        async with conn.transaction():
            asker = await people.meet(conn, incoming.author, incoming.chat, self._lane)
            if not await requests.first_sight(conn, asker, incoming):
                return None
            if command.name == "stop":
                return await self._stop(conn, asker, incoming)
            if instant := self._commands.instant(command.name):
                return await instant.run(conn, asker, command.argument)
            request = requests.adding_command(asker, incoming, command)
            await run_steps(
                conn,
                request,
                enqueuing_reply(
                    request, self._lane, line="aside" if self._commands.is_slow(command.name) else "chat"
                ),
            )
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
        await patiently(self._pool, lambda conn: apply_edit(conn, self._admission, storable(incoming)))
        if await patiently(self._pool, lambda conn: newly_addressed(conn, incoming)):
            await self.accept(incoming)

    async def delete(self, chat: str, ids: Collection[str]) -> None:
        await patiently(self._pool, lambda conn: edits.delete(conn, chat, ids))

    async def delete_chat(self, chat: str) -> None:
        await patiently(
            self._pool, lambda conn: places.erase_place(conn, chat, or_server=False, retracted=True)
        )

    async def held(self, chat: str, since: datetime, most: int) -> Mapping[str, bool]:
        return await patiently(self._pool, lambda conn: edits.latest_held(conn, chat, since, most))

    async def set_present(self, place: str, present: bool) -> None:
        await patiently(self._pool, lambda conn: places.set_present(conn, place, present))

    async def owes_reply(self, chat: str) -> bool:
        return await patiently(self._pool, lambda conn: requests.any_owed(conn, chat))

    async def servers(self) -> Collection[str]:
        return await patiently(self._pool, lambda conn: places.servers(conn, self._lane))

    async def screen(self, incoming: Incoming) -> Incoming | None:
        allowed = await patiently(
            self._pool, lambda conn: self._access.allows(conn, incoming.author.key, incoming.chat)
        )
        return storable(incoming) if allowed else None

    async def suggest(self, chat: Chat, author: Person, command: Command) -> Sequence[tuple[str, str]]:
        async with self._pool.connection() as conn:
            asker = await people.look_up(conn, author.key, chat.key)
            return await self._commands.suggest(
                conn, asker, replace(command, argument=clean(command.argument))
            )

    async def describe_rooms(self, server: str, rooms: Sequence[Room]) -> None:
        async def store(conn: Connection) -> None:
            await describe(conn, server, rooms)
            await people.set_open_channels(conn, server, [room.key for room in rooms if room.open])

        await patiently(self._pool, store)

    async def mark_heard(self, latest: Mapping[str, tuple[str, datetime]]) -> None:
        await patiently(self._pool, lambda conn: last_heard.mark(conn, latest))

    async def last_heard(self, most: int) -> Sequence[LastHeard]:
        return await patiently(self._pool, lambda conn: last_heard.recent_chats(conn, self._lane, most))

    async def move_chat(self, old: str, new: str) -> None:
        await patiently(self._pool, lambda conn: move_chat(conn, old, new))
        if old in self._access.configured:
            await patiently(self._pool, lambda conn: grants.grant(conn, new))
            log.warning("%s is now %s, and stays allowed. Put the new key in REMEMBOT_ALLOW", old, new)
