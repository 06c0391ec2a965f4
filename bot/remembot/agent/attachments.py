"""Reads the files that came with a question, and says which it could not."""

import asyncio
import base64
from functools import partial

from remembot.agent.state import Files, Turn
from remembot.contract import Attachment
from remembot.knowledge.chunks import Refused
from remembot.knowledge.documents import Home
from remembot.knowledge.ingest import Ingester
from remembot.knowledge.uploads import downloaded
from remembot.text import inline
from remembot.wording import Words
from remembot.work.requests import ensure_open

PATIENCE_SECONDS: float = 60  # for all of a message's files, since its chat is waiting
LARGEST_IMAGE = 10 << 20
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif")


class AttachmentReader:
    def __init__(self, ingester: Ingester, *, can_see: bool) -> None:
        self._ingester = ingester
        self._can_see = can_see

    async def read(self, turn: Turn) -> Files:
        files, say = Files(), Words(turn.asker.language)
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
        for attachment in turn.attachments:
            try:
                try:
                    async with asyncio.timeout_at(deadline):
                        await self._read(turn, attachment, files)
                except TimeoutError:
                    raise Refused("too_slow_for_a_question") from None
            except Refused as refused:
                line = say(
                    "files.unread", name=inline(attachment.name), reason=inline(refused.explain(say), 500)
                )
                files.unread.append((attachment.name, line))
        return files

    async def _read(self, turn: Turn, attachment: Attachment, files: Files) -> None:
        media_type = attachment.media_type.partition(";")[0].strip().lower()
        if media_type.startswith(("audio/", "video/")):
            raise Refused("cannot_hear")
        if media_type in _IMAGE_TYPES:
            if not self._can_see:
                raise Refused("cannot_see")
            async with downloaded(turn.sender, attachment, LARGEST_IMAGE) as path:
                content = await asyncio.to_thread(path.read_bytes)
            files.images.append(f"data:{media_type};base64,{base64.b64encode(content).decode()}")
            return
        asker = turn.asker
        home = Home(asker.chat_id, asker.person_id, message_id=turn.question.id)
        async with downloaded(turn.sender, attachment) as path:
            added = await self._ingester.add_file(
                home,
                path,
                attachment.name,
                media_type=attachment.media_type,
                before_commit=partial(ensure_open, id=turn.request_id),
            )
        files.documents.append(added.document)
