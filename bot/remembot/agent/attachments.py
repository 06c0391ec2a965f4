"""Reads the files that came with a question, and says which it could not."""

import asyncio
import base64
from itertools import filterfalse

from remembot.agent.state import Files, Turn
from remembot.base.contract import Attachment
from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.db.pool import Connection, Pool, fetch_value
from remembot.erase.marks import sender_unless_erased
from remembot.jobs.requests import ensure_open
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Home
from remembot.knowledge.names import unread_lines
from remembot.knowledge.sources.ingester import Ingester, Sent
from remembot.knowledge.sources.uploads import downloaded
from remembot.people.guard import ensure_unerased
from remembot.transcript.recordings import is_recording

PATIENCE_SECONDS: float = 60  # for all of a message's files, since its chat is waiting
LARGEST_IMAGE = 10 << 20
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif")


class AttachmentReader:
    def __init__(self, pool: Pool, ingester: Ingester, *, can_see: bool) -> None:
        self._pool = pool
        self._ingester = ingester
        self._can_see = can_see

    async def read(self, turn: Turn) -> Files:
        files, say = Files(unread=list(turn.heard.unheard)), Words(turn.asker.language)
        refusals = []
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
        for attachment in filterfalse(is_recording, turn.attachments):
            try:
                try:
                    async with asyncio.timeout_at(deadline):
                        await self._read(turn, attachment, files)
                except TimeoutError:
                    raise DocumentRefused("too_slow_for_a_question") from None
            except DocumentRefused as refused:
                if not attachment.sticker:
                    refusals.append((attachment.name, inline(refused.explain(say), 500)))
        files.unread += unread_lines(say, refusals)
        return files

    async def _read(self, turn: Turn, attachment: Attachment, files: Files) -> None:
        async with self._pool.connection() as conn:
            if not (sender_id := await sender_unless_erased(conn, turn.asker, attachment)):
                raise DocumentRefused("erased")
            message_id = await _carrier(conn, turn, attachment)
        media_type = attachment.media_type.partition(";")[0].strip().lower()
        if media_type.startswith("video/"):
            raise DocumentRefused("cannot_watch")
        if media_type in _IMAGE_TYPES:
            if not self._can_see:
                raise DocumentRefused("cannot_see")
            async with downloaded(turn.sender, attachment, LARGEST_IMAGE) as path:
                content = await asyncio.to_thread(path.read_bytes)
            files.images.append(f"data:{media_type};base64,{base64.b64encode(content).decode()}")
            files.pictures.append(attachment)
            return
        asker = turn.asker

        async def still_wanted(conn: Connection) -> None:
            await ensure_unerased(conn, asker)
            await ensure_open(conn, turn.request_id)

        home = Home(asker.chat_id, asker.person_id, message_id=message_id, request_id=turn.request_id)
        async with downloaded(turn.sender, attachment) as path:
            added = await self._ingester.add_file(
                home,
                path,
                attachment.name,
                media_type=attachment.media_type,
                before_commit=still_wanted,
                origin=f"{attachment.id} {attachment.name}",  # an album's files may share a name
                sent=Sent(attachment, sender_id),
            )
        files.documents.append(added.document)
        say = Words(asker.language)
        if unread := added.document.explain_unread(say):
            files.partly_read.append(
                say("files.partly_read", name=inline(attachment.name), parts=inline(unread, 1000))
            )


async def _carrier(conn: Connection, turn: Turn, file: Attachment) -> int:
    """The turn's message that the file came with, and goes with: as its own, or as that of the message quoted."""
    query = "select message_id from platform_ids where chat_id = %s and platform_id = %s"
    sent = turn.fragments and await fetch_value(conn, query, [turn.asker.chat_id, file.sent_as])
    return next((message.id for message in turn.said if message.id == sent), (turn.reply or turn.question).id)
