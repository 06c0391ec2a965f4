"""The core's front door: checks who is asking, then stores the message and its job in one transaction."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from remembot import people
from remembot.commands.buttons import read_press
from remembot.commands.registry import Commands
from remembot.contract import Chat, Command, CommandInfo, Incoming, Person, Press, Text
from remembot.db.pool import Connection, Pool, fetch_value, patiently
from remembot.people import Asker
from remembot.privacy import access as grants
from remembot.privacy.access import Access
from remembot.privacy.masking import mask_secrets
from remembot.text import clean, shorten
from remembot.transcript import messages as transcript
from remembot.transcript import revisions
from remembot.transcript.moving import move_chat
from remembot.wording import Words
from remembot.work import requests
from remembot.work.queue import Queue

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 100_000


class StoringIntake:
    """Implements `contract.Intake` for the adapter whose replies go through `lane`."""

    def __init__(self, pool: Pool, queue: Queue, access: Access, commands: Commands, lane: str) -> None:
        self._pool = pool
        self._queue = queue
        self._access = access
        self._commands = commands
        self._lane = lane

    @property
    def commands(self) -> Sequence[CommandInfo]:
        return self._commands.listed()

    async def accept(self, incoming: Incoming) -> str | None:
        if isinstance(incoming.content, Text) and not incoming.content.addressed:
            return None
        incoming = _storable(incoming)
        return await patiently(self._pool, lambda conn: self._accept(conn, incoming))

    async def _accept(self, conn: Connection, incoming: Incoming) -> str | None:
        author, content, say = incoming.author, incoming.content, Words(incoming.author.language)
        if isinstance(content, Press):
            if not (command := await read_press(conn, author, content)):
                return say("not_your_button")
            content = command
        text = content.text if isinstance(content, Text) else content.argument
        if (code := grants.find_claim_code(text)) and not author.anonymous:
            if await grants.claim(conn, author.key, code):
                log.info("%s is now the owner", author.key)
                return say("access.claimed")
            return say("access.bad_code")
        if not await self._may(conn, author, incoming.chat, content):
            return await _refusal(conn, incoming, say)
        if len(text) > LONGEST_MESSAGE:
            return say("too_long", limit=LONGEST_MESSAGE)
        if isinstance(content, Text) and not text.strip():
            return say("empty")
        async with conn.transaction():
            asker = await people.meet(conn, author, incoming.chat, self._lane)
            if isinstance(content, Command):
                await self._enqueue(conn, asker, await requests.add_command(conn, asker, incoming, content))
            elif message_id := await transcript.add(conn, asker, incoming, content):
                await self._enqueue(conn, asker, await requests.add_turn(conn, asker, incoming, message_id))
        return None

    async def _may(self, conn: Connection, author: Person, chat: Chat, content: Text | Command) -> bool:
        if await self._access.allows(conn, author.key, chat):
            return True
        return (
            isinstance(content, Command)
            and self._commands.is_a_right(content.name)
            and bool(await fetch_value(conn, "select true from people where key = %s", [author.key]))
        )

    async def _enqueue(self, conn: Connection, asker: Asker, request_id: int | None) -> None:
        if request_id:
            await self._queue.enqueue_reply(conn, request_id, chat_id=asker.chat_id, lane=self._lane)

    async def edit(self, incoming: Incoming) -> None:
        incoming = _storable(incoming)

        async def apply(conn: Connection) -> None:
            allowed = await self._access.allows(conn, incoming.author.key, incoming.chat)
            async with conn.transaction():
                if again := await revisions.edit(conn, incoming, keep_new_text=allowed):
                    await self._enqueue(conn, *again)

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

    async def move_chat(self, old: str, new: str) -> None:
        await patiently(self._pool, lambda conn: move_chat(conn, old, new))
        if old in self._access.configured:
            await patiently(self._pool, lambda conn: grants.grant(conn, new))
            log.warning("%s is now %s, and stays allowed. Put the new key in REMEMBOT_ALLOW", old, new)


async def _refusal(conn: Connection, incoming: Incoming, say: Words) -> str | None:
    """One notice for each stranger. An ephemeral one bothers nobody, and the platform expects an answer."""
    if not await grants.first_refusal(conn, incoming.author.key) and not incoming.ephemeral:
        return None
    chat = incoming.chat
    if chat.private:
        return say("access.stranger", person=incoming.author.key)
    place = chat.server or chat.parent or chat.key
    if incoming.author.anonymous:
        return say("access.stranger", person=place)
    return say("access.stranger_in_group", person=incoming.author.key, place=place)


def _storable(incoming: Incoming) -> Incoming:
    """Text is cleaned and masked once, here, on the way in."""
    content = incoming.content
    if isinstance(content, Text):
        content = replace(content, text=mask_secrets(clean(content.text)))
    elif isinstance(content, Command):
        content = Command(shorten(content.name, 64), mask_secrets(clean(content.argument)).strip())
    else:
        content = Press(clean(content.data))
    author = replace(incoming.author, name=shorten(clean(incoming.author.name), 100))
    return replace(incoming, content=content, author=author)
