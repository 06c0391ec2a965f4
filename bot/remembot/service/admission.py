"""Decides whether something that arrives is answered, merely kept, ignored or turned away."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from remembot.base.contract import Command, Incoming, Text
from remembot.commands.registry import Commands
from remembot.db.pool import Connection, fetch_value
from remembot.jobs import requests
from remembot.people import access as grants
from remembot.people.access import Access
from remembot.people.asker import words_for
from remembot.people.chat_options import Manners, manners_in
from remembot.people.limits import Limits
from remembot.service.helping import calls_for_an_answer

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 100_000


@dataclass(frozen=True)
class Verdict:
    store: bool = False
    answer: bool = False
    notice: str | None = None
    new_owner: bool = False
    in_a_thread: bool = False


class Admission:
    def __init__(self, access: Access, limits: Limits, commands: Commands) -> None:
        self.access = access
        self._limits = limits
        self._commands = commands

    async def judge(self, conn: Connection, incoming: Incoming, content: Text | Command) -> Verdict:
        author, chat = incoming.author, incoming.chat

        async def say(key: str, **values: object) -> str:
            return (await words_for(conn, author))(key, **values)

        text = content.text if isinstance(content, Text) else content.argument
        manners = Manners()
        if not chat.private and (isinstance(content, Text) or content.name == "retry"):
            manners = await manners_in(conn, chat.key, chat.parent)
        if manners.mode == "off":
            return Verdict(notice=None if isinstance(incoming.content, Text) else await say("channel.is_off"))
        if isinstance(content, Text) and not (
            content.addressed or await calls_for_an_answer(conn, incoming, content, manners)
        ):
            keep = manners.listening and 0 < len(text.strip()) <= LONGEST_MESSAGE
            return Verdict(store=keep and await self.access.allows(conn, author.key, chat))
        if (code := grants.find_claim_code(text)) and not author.anonymous:
            won = await _claim(conn, author.key, code)
            return Verdict(notice=await say("access.claimed" if won else "access.bad_code"), new_owner=won)
        if not await self._may(conn, incoming, content):
            return Verdict(notice=await _stranger_notice(conn, incoming))
        if len(text) > LONGEST_MESSAGE:
            return Verdict(notice=await say("too_long", limit=LONGEST_MESSAGE))
        if isinstance(content, Text) and not (text.strip() or content.quote):
            return Verdict(notice=await say("empty"))
        if content != Command("stop") and (
            excess := await self._limits.excess(conn, author.key, incoming.time)
        ):
            told = excess > 1 and not incoming.pending
            return Verdict(
                notice=None if told else await say("usage.too_fast", limit=self._limits.per_minute)
            )
        return Verdict(store=True, answer=True, in_a_thread=manners.mode == "threads")

    async def may_edit(self, conn: Connection, incoming: Incoming) -> bool:
        """Whether an edit may add words. One that restarts a turn counts towards the rate like a message."""
        author = incoming.author.key
        return await self.access.allows(conn, author, incoming.chat) and not (
            await requests.any_unanswered(conn, incoming.chat.key)
            and await self._limits.excess(conn, author, datetime.now(UTC))
        )

    async def may_ask_anew(self, conn: Connection, incoming: Incoming, content: Text) -> bool:
        """Whether an edit that may add words gets a new answer too. That counts towards the rate like a message."""
        chat = incoming.chat
        return (
            len(content.text) <= LONGEST_MESSAGE
            and (chat.private or (await manners_in(conn, chat.key, chat.parent)).mode != "off")
            and not await self._limits.excess(conn, incoming.author.key, datetime.now(UTC))
        )

    async def _may(self, conn: Connection, incoming: Incoming, content: Text | Command) -> bool:
        if await self.access.allows(conn, incoming.author.key, incoming.chat):
            return True
        return (
            isinstance(content, Command)
            and self._commands.is_a_right(content.name)
            and bool(await fetch_value(conn, "select true from people where key = %s", [incoming.author.key]))
        )


async def _claim(conn: Connection, person_key: str, code: str) -> bool:
    if not await grants.claim(conn, person_key, code):
        return False
    log.info("%s is now the owner", person_key)
    return True


async def _stranger_notice(conn: Connection, incoming: Incoming) -> str | None:
    """One for each stranger, unless the platform is waiting for one."""
    if not await grants.first_refusal(conn, incoming.author.key) and not incoming.pending:
        return None
    chat, say = incoming.chat, await words_for(conn, incoming.author)
    if chat.private:
        return say("access.stranger", person=incoming.author.key)
    place = chat.server or chat.parent or chat.key
    if incoming.author.anonymous:
        return say("access.stranger", person=place)
    return say("access.stranger_in_group", person=incoming.author.key, place=place)
