"""Reads a room's past from its platform, a page at a time, as the command that `/channel backfill` queues."""

import asyncio
from functools import partial

from remembot.base.contract import Archive, Chat, Page, Text
from remembot.base.errors import Undeliverable
from remembot.base.wording import Words
from remembot.commands.definition import Definition, Errand, Slow
from remembot.db.pool import patiently
from remembot.people import backfills, rooms
from remembot.people.backfills import Backfill
from remembot.people.chat_options import kept_out
from remembot.people.guard import ErasedMeanwhile
from remembot.service.history.entry import Fetched, lock_chat
from remembot.service.history.importer import Importer
from remembot.service.history.past_messages import PastMessage, Skip

_POLL_SECONDS = 0.2
_BY_THEIR_CHOICE = (Skip.MEMORY_OFF, Skip.FORGOTTEN)


async def read_the_past(errand: Errand) -> str:
    say, pool = Words(errand.asker.language), errand.services.pool
    while True:
        async with pool.connection() as conn:
            backfill = await backfills.load(conn, errand.request_id)
            # Read again, since a failed announcement takes the backfill with it just before it goes itself.
            if not backfill or await backfills.is_announced(conn, backfill):
                backfill = await backfills.load(conn, errand.request_id)
                break
        await asyncio.sleep(_POLL_SECONDS)
    if not (backfill and isinstance(errand.sender, Archive)):
        return say("backfill.none")
    finished = await _Reading(errand, errand.sender, backfill).run()
    lines = [say("backfill.done" if finished else "backfill.stopped", count=backfill.kept)]
    lines += [say("backfill.skipped", count=backfill.skipped)] * bool(backfill.skipped)
    return " ".join(lines + [say("backfill.refused")] * bool(backfill.refused))


class _Reading:
    def __init__(self, errand: Errand, archive: Archive, backfill: Backfill) -> None:
        self._errand = errand
        self._archive = archive
        self._backfill = backfill
        self._pool = errand.services.pool

    async def run(self) -> bool:
        """False if it was stopped."""
        backfill = self._backfill
        if backfill.chats is None:
            backfill.chats = await self._list_chats()
        while backfill.chats:
            importer = Importer(self._pool, summarise=False)
            try:
                if not await self._read(self._chat(backfill.chats[0]), importer):
                    return False
            finally:
                await importer.finish()
            del backfill.chats[0]
        return True

    async def _list_chats(self) -> list[str]:
        backfill, threads = self._backfill, list[str]()
        try:
            threads += await self._archive.threads(self._chat(backfill.room), backfill.since)
        except Undeliverable:
            backfill.refused += 1
        async with self._pool.connection() as conn:
            forum = (await rooms.of_server(conn, self._errand.asker.server))[backfill.room].forum
            unwanted = await kept_out(conn, threads)
        return [backfill.room] * (not forum) + [key for key in threads if key not in unwanted]

    def _chat(self, key: str) -> Chat:
        room = self._backfill.room
        return Chat(key, False, None if key == room else room, self._errand.asker.server)

    async def _read(self, chat: Chat, importer: Importer) -> bool:
        backfill, say = self._backfill, Words(self._errand.asker.language)
        while True:
            *_, erasures = await patiently(self._pool, partial(lock_chat, chat=chat))
            if not await patiently(self._pool, partial(backfills.save, backfill=backfill)):
                return False
            try:
                page = await self._archive.past(chat, backfill.since, backfill.reached or backfill.until)
                await self._store(page, importer, Fetched(erasures, backfill.shared_in))
            except ErasedMeanwhile:
                continue
            except Undeliverable:
                backfill.refused += 1
                page = Page([], None)
            backfill.reached = page.before
            self._errand.on_progress(
                say("backfill.reading", count=backfill.kept, left=len(backfill.chats or ()))
            )
            if not page.before:
                return True

    async def _store(self, page: Page, importer: Importer, fetched: Fetched) -> None:
        """As when listening, only from those who may use the bot."""
        access = self._errand.services.access
        async with self._pool.connection() as conn:
            speakers = {(said.author.key, said.chat) for said in page.messages}
            allowed = {key for key, chat in speakers if await access.allows(conn, key, chat)}
        before = _counts(importer)
        past = [
            PastMessage(said.chat, said.author, said.id, said.time, said.content, 0)
            for said in page.messages
            if said.author.key in allowed and isinstance(said.content, Text)
        ]
        async for _ in importer.take(past, fetched):
            pass
        kept, skipped = _counts(importer)
        self._backfill.kept += kept - before[0]
        self._backfill.skipped += skipped - before[1]


def _counts(importer: Importer) -> tuple[int, int]:
    kept = importer.added.total() + importer.skipped[Skip.KNOWN]
    return kept, sum(importer.skipped[reason] for reason in _BY_THEIR_CHOICE)


DEFINITION = Definition("backfill", Slow(read_the_past), listed=False, personal=False)
