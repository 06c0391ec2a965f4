"""Decides whether something that arrives is answered, merely kept, ignored or turned away."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from remembot.chat_options import Manners, manners_in
from remembot.commands.registry import Commands
from remembot.contract import Command, Incoming, Text
from remembot.db.pool import Connection, fetch_value
from remembot.privacy import access as grants
from remembot.privacy.access import Access
from remembot.usage.limits import Limits
from remembot.wording import Words

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 100_000


@dataclass(frozen=True)
class Verdict:
    store: bool = False
    answer: bool = False
    notice: str | None = None


_ANSWER = Verdict(store=True, answer=True)


class Admission:
    def __init__(self, access: Access, limits: Limits, commands: Commands) -> None:
        self.access = access
        self._limits = limits
        self._commands = commands

    async def judge(self, conn: Connection, incoming: Incoming, content: Text | Command) -> Verdict:
        author, chat, say = incoming.author, incoming.chat, Words(incoming.author.language)
        text = content.text if isinstance(content, Text) else content.argument
        overheard = isinstance(content, Text) and not content.addressed
        if isinstance(content, Text) or content.name == "retry":
            manners = Manners() if chat.private else await manners_in(conn, chat.key, chat.parent)
            if manners.mode == "off":
                return Verdict(notice=None if isinstance(incoming.content, Text) else say("channel.is_off"))
            if overheard and (manners.mode == "mention" or not text.strip()):
                keep = manners.listening and 0 < len(text.strip()) <= LONGEST_MESSAGE
                return Verdict(store=keep and await self.access.allows(conn, author.key, chat))
        if (code := grants.find_claim_code(text)) and not author.anonymous:
            return Verdict(notice=say(await _claim(conn, author.key, code)))
        if not await self._may(conn, incoming, content):
            return Verdict(notice=await _stranger_notice(conn, incoming, say))
        if len(text) > LONGEST_MESSAGE:
            return Verdict(notice=say("too_long", limit=LONGEST_MESSAGE))
        if isinstance(content, Text) and not (text.strip() or content.quote):
            return Verdict(notice=say("empty"))
        if content != Command("stop") and (
            excess := await self._limits.excess(conn, author.key, incoming.time)
        ):
            told = excess > 1 and not incoming.pending
            return Verdict(notice=None if told else say("usage.too_fast", limit=self._limits.per_minute))
        return _ANSWER

    async def may_edit(self, conn: Connection, incoming: Incoming) -> bool:
        """An edit restarts the turn under way in its chat, so it counts towards the rate like a message."""
        author = incoming.author.key
        return await self.access.allows(conn, author, incoming.chat) and not await self._limits.excess(
            conn, author, datetime.now(UTC)
        )

    async def _may(self, conn: Connection, incoming: Incoming, content: Text | Command) -> bool:
        if await self.access.allows(conn, incoming.author.key, incoming.chat):
            return True
        return (
            isinstance(content, Command)
            and self._commands.is_a_right(content.name)
            and bool(await fetch_value(conn, "select true from people where key = %s", [incoming.author.key]))
        )


async def _claim(conn: Connection, person_key: str, code: str) -> str:
    if not await grants.claim(conn, person_key, code):
        return "access.bad_code"
    log.info("%s is now the owner", person_key)
    return "access.claimed"


async def _stranger_notice(conn: Connection, incoming: Incoming, say: Words) -> str | None:
    """One for each stranger, unless the platform is waiting for one."""
    if not await grants.first_refusal(conn, incoming.author.key) and not incoming.pending:
        return None
    chat = incoming.chat
    if chat.private:
        return say("access.stranger", person=incoming.author.key)
    place = chat.server or chat.parent or chat.key
    if incoming.author.anonymous:
        return say("access.stranger", person=place)
    return say("access.stranger_in_group", person=incoming.author.key, place=place)
